"""Draws a moment of a clip as an array, and saves it with Pillow."""

from PIL import Image

import mimique

pixels = mimique.render(
    "builtin:macaque", "builtin:threat", time=1, size=(160, 120), yaw=25, fur=False, background=None
)

Image.fromarray(pixels).save("threat.png")
print(pixels.shape, pixels.dtype)

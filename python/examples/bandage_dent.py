"""Refills a dent in a smile from the surface round it."""

import numpy as np

import mimique

rig = mimique.load_rig("builtin:human")
smile = rig.pose({"mouthSmileLeft": 1})
moved = np.linalg.norm(smile - rig.points, axis=1)
cheek = rig.points[moved.argmax()] + [0.025, 0.02, -0.015]
mask = np.linalg.norm(rig.points - cheek, axis=1) < 0.012
dented = smile - mask[:, None] * [0, 0, 0.01]

mended = mimique.bandage(dented, rig.faces, mask, rest=rig.points)

print(f"a dent of 10 mm is now {np.abs(mended - smile).max() * 1000:.1f} mm")

"""Makes a rig and a clip from arrays, and saves them for other programs."""

import numpy as np

import mimique

macaque = mimique.load_rig("builtin:macaque")
# Any pose can be a shape: here, offsets from rest of vertices × 3, in metres.
gape = macaque.pose({"jawOpen": 1}) - macaque.points
rig = mimique.Rig(macaque.points, macaque.faces, {"gape": gape})

times = np.arange(31) / 30
clip = mimique.Clip({"gape": np.sin(np.pi * times) ** 2}, fps=30)
clip.save("gape.csv")
rig.save("gape.glb", clip)
mimique.bake(rig, clip).save("gape.pc2")

take = mimique.load_take("gape.pc2", rig, fps=30)
print(take, take[15].shape)

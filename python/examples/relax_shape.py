"""Relaxes a noisy shape towards the neutral's edge flow, and puts it back in the rig."""

import numpy as np

import mimique

rig = mimique.load_rig("builtin:human")
puff = rig.points + rig.shape("cheekPuff")
mask = np.linalg.norm(rig.shape("cheekPuff"), axis=1) > 0
noisy = puff + mask[:, None] * np.random.default_rng(0).normal(0, 5e-4, puff.shape)

relaxed = mimique.relax(noisy, rig.faces, rig.points, mask=mask, iterations=3)

rig = rig.with_shapes({"cheekPuff": relaxed - rig.points})
before, after = (np.linalg.norm(own - puff, axis=1)[mask].mean() for own in (noisy, relaxed))
print(f"the error went from {before * 1000:.2f} mm to {after * 1000:.2f} mm")

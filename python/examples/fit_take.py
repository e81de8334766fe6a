"""Solves a rig's controls from a synthetic take, which has tracking noise and a drifting head."""

import numpy as np

import mimique

rig = mimique.load_rig("builtin:human")
wave = np.sin(np.linspace(0, np.pi, 30)) ** 2
truth = mimique.Clip({"jawOpen": 0.6 * wave, "browInnerUp": 1 - wave}, fps=30)
frames = np.asarray(mimique.bake(rig, truth))
frames += np.random.default_rng(0).normal(0, 1e-4, frames.shape)
frames[:, :, 0] += np.linspace(0, 0.02, len(frames))[:, None]

clip = mimique.fit(rig, frames, fps=30)

error = np.linalg.norm(mimique.bake(rig, clip)[:] - frames, axis=2).mean()
print(f"{clip}: {error * 1000:.2f} mm from the take, jaw up to {clip['jawOpen'].max():.2f}")

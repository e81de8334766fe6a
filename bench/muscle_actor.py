"""The synthetic faces of the muscle benchmark, and the places of its markers."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import rigs
from rigs import Floats, Rig
from transfer import fade, sphere

COMBINATIONS = [
    ("jawOpen", "mouthPucker"),
    ("jawOpen", "mouthFunnel"),
    ("jawOpen", "mouthSmile_*"),
    ("jawOpen", "mouthStretch_*"),
    ("mouthSmile_*", "cheekSquint_*"),
    ("mouthSmile_*", "mouthUpperUp_*"),
    ("eyeBlink_*", "eyeSquint_*"),
    ("eyeBlink_*", "eyeLookDown_*"),
    ("browDown_*", "browInnerUp_*"),
]
SATURATION = 0.4


def nonlinear(ict: Rig, rng: np.random.Generator) -> Rig:
    """The ICT rig with its jaw on a hinge, each shape scaled by a smooth ±25% field, and
    pairs of shapes that lose 40% of the lesser one's motion when they act together."""
    hinged = rigs.with_joints(ict)
    actor = rigs.as_another_actor(replace(hinged, joints=hinged.joints[:1]), rng)
    names = {tuple(n.replace("*", side) for n in pair) for pair in COMBINATIONS for side in "LR"}
    pairs = [tuple(ict.controls.index(name) for name in pair) for pair in sorted(names)]
    effects = []
    for pair in pairs:
        both = ict.offsets[list(pair)]
        lesser, total = np.linalg.norm(both, axis=2).min(axis=0), both.sum(axis=0)
        share = lesser / (np.linalg.norm(total, axis=1) + lesser + 1e-9)
        effects.append(-SATURATION * share[:, None] * total)
    return replace(actor, offsets=np.concatenate([actor.offsets, effects]), correctives=pairs)


def younger(points: Floats, landmarks: NDArray[np.int64]) -> Floats:
    """A head an eighth smaller, with eyes that are a fifth larger and a shorter lower face."""
    result = points.copy()
    for ball in rigs.EYEBALLS.values():
        center, radius = sphere(points[ball])
        weight = fade(1.3 * radius, 3.2 * radius, np.linalg.norm(points - center, axis=1))
        result += 0.2 * weight[:, None] * (points - center)
    below = np.maximum(points[landmarks[36:48], 1].mean() - 1.5 - points[:, 1], 0)
    result[:, 1] += 0.18 * below**2 / (below + 1)
    result[:, 0] *= 1 - 0.1 * below / (below + 4)
    return np.asarray(0.875 * result)


def spread(points: Floats, count: int) -> list[int]:
    """Each next point is the furthest from those before it."""
    chosen, distances = [0], np.full(len(points), np.inf)
    while len(chosen) < count:
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(int(distances.argmax()))
    return chosen

"""A PCA model with as many components as a muscle rig has controls, solved from markers.

It is told the true head pose and the true noise, and so is the best that a linear model can do
frame by frame.
"""

import numpy as np

from rigs import Floats, Rig
from takes import Performance

COMPONENTS = 185
STRIDE = 3


def solve(
    actor: Rig,
    training: Performance,
    unseen: Performance,
    places: list[int],
    markers: Floats,
    noise: float,
) -> Floats:
    """The likeliest mesh in each frame of `markers`, which lie on the vertices `places`."""
    frames = actor.pose(training.controls[::STRIDE]).astype(np.float32)
    mean = frames.mean(axis=0)
    flat = (frames - mean).reshape(len(frames), -1)
    mixes = np.linalg.eigh((flat @ flat.T).astype(float))[1][:, -COMPONENTS:]
    # Each component is scaled to one deviation.
    components = (mixes.T @ flat / np.sqrt(len(flat))).reshape(COMPONENTS, -1, 3)
    at_markers = components[:, places].reshape(COMPONENTS, -1)
    still = (markers - unseen.translations[:, None]) @ unseen.rotations - mean[places]
    system = at_markers @ at_markers.T + noise**2 * np.eye(COMPONENTS)
    weights = np.linalg.solve(system, at_markers @ still.reshape(len(still), -1).T).T
    meshes = mean + np.tensordot(weights.astype(np.float32), components.astype(np.float32), axes=1)
    turned = meshes @ unseen.rotations.transpose(0, 2, 1).astype(np.float32)
    return np.asarray(turned + unseen.translations[:, None].astype(np.float32))

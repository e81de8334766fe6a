"""Counts the triangles of a posed mesh that are flipped, or that pass through another."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from rigs import Floats

Flags = NDArray[np.bool_]


def normals(corners: Floats) -> Floats:
    return np.asarray(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))


def pierces(edges_of: Floats, triangles: Floats) -> Flags:
    """For each pair, whether an edge of the first goes through the second."""
    hit = np.zeros(len(triangles), bool)
    heights = np.einsum("pcx,px->pc", edges_of - triangles[:, :1], normals(triangles))
    for a, b in ((0, 1), (1, 2), (2, 0)):
        pairs = np.flatnonzero(heights[:, a] * heights[:, b] < 0)
        arms = triangles[pairs] - edges_of[pairs, a][:, None]
        along = edges_of[pairs, b] - edges_of[pairs, a]
        sides = np.einsum("pcx,px->pc", np.cross(arms, np.roll(arms, 1, axis=1)), along)
        hit[pairs] |= (sides > 0).all(axis=1) | (sides < 0).all(axis=1)
    return hit


class Faults:
    def __init__(self, rest: Floats, faces: list[list[int]]) -> None:
        fans = [(face[0], face[i - 1], face[i]) for face in faces for i in range(2, len(face))]
        self.triangles = np.array(fans)
        self.normals = normals(rest[self.triangles])
        self.at_rest = self.crossing(rest[self.triangles])

    def crossing(self, corners: Floats) -> Flags:
        centers = corners.mean(axis=1)
        radii = np.linalg.norm(corners - centers[:, None], axis=2).max(axis=1)
        # Each pair is found from its larger triangle.
        near = cKDTree(centers).query_ball_point(centers, 2 * radii)
        a, b = np.repeat(np.arange(len(near)), [len(n) for n in near]), np.concatenate(near)
        touch = np.linalg.norm(centers[a] - centers[b], axis=1) < radii[a] + radii[b]
        a, b = (side[touch & (radii[a] >= radii[b])] for side in (a, b))
        apart = ~(self.triangles[a][:, :, None] == self.triangles[b][:, None]).any(axis=(1, 2))
        a, b = a[apart], b[apart]
        cross = pierces(corners[a], corners[b]) | pierces(corners[b], corners[a])
        flags = np.zeros(len(corners), bool)
        flags[a[cross]] = flags[b[cross]] = True
        return flags

    def count(self, points: Floats) -> int:
        """Those that turn by over 90°, or that cross another and don't at rest."""
        corners = points[self.triangles].astype(float)
        flipped = (normals(corners) * self.normals).sum(axis=1) < 0
        return int((flipped | (self.crossing(corners) & ~self.at_rest)).sum())

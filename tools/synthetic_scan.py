"""Makes a synthetic MRI of a head for the tests, and the STL that a plain threshold gives of it.

Usage: synthetic_scan.py HEAD.json FOLDER

HEAD.json has `points` in millimetres, with Y up and facing +Z, and `triangles`. The field of view
cuts off the neck and the back of the skull. The volume has a dark skull, a brain, uneven
brightness, Rician noise and a marker beside the head, and its header lays the head on its chin,
as a monkey lies in a scanner. The STL has the voxels' steps, inner surfaces, specks and flat caps.
"""

import json
import sys
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial.transform import Rotation

Floats = NDArray[np.floating[Any]]
VOXEL_MM = np.array([0.9, 0.9, 1.1])
LOST = np.array([0.0, 0.12, 0.1])
"""The share of the head that is lost at the low end of each axis."""
MARGIN_MM = 8.0


def depths(corners: Floats, shape: list[int], axis: int) -> tuple[Floats, Floats]:
    """Where each row of voxels along `axis` first and last meets the triangles."""
    across = [other for other in range(3) if other != axis]
    size = np.array(shape)[across]
    first, last = np.full(size, np.inf), np.full(size, -np.inf)
    flat = corners[:, :, across]
    low, high = np.ceil(flat.min(axis=1)), flat.max(axis=1)
    for step in np.ndindex(*((high - low).max(axis=0).astype(int) + 1)):
        place = low + step
        near = ((place <= high) & (place >= 0) & (place < size)).all(axis=1)
        arms = flat[near] - place[near, None]
        ahead, behind = np.roll(arms, -1, axis=1), np.roll(arms, 1, axis=1)
        weights = ahead[..., 0] * behind[..., 1] - ahead[..., 1] * behind[..., 0]
        weights /= weights.sum(axis=1, keepdims=True) + 1e-30
        hit = (weights > -1e-9).all(axis=1) & (weights.sum(axis=1) > 0.5)
        depth = (weights * corners[near, :, axis]).sum(axis=1)[hit]
        rows = tuple(place[near][hit].astype(int).T)
        np.minimum.at(first, rows, depth)
        np.maximum.at(last, rows, depth)
    return np.expand_dims(first, axis), np.expand_dims(last, axis)


def occupancy(corners: Floats, shape: list[int]) -> Floats:
    """The share of each voxel that is head. The neck is open, so nothing bounds it below."""
    share: Floats = np.ones(shape)
    for axis, index in enumerate(np.indices(shape, sparse=True)):
        first, last = depths(corners, shape, axis)
        inside = last - index if axis == 1 else np.minimum(index - first, last - index)
        share = np.minimum(share, np.clip(inside + 0.5, 0, 1))
    return share


def signal(share: Floats) -> Floats:
    depth = ndimage.distance_transform_edt(share > 0.5, sampling=VOXEL_MM)
    tissue = share * np.select([depth < 6, depth < 9], [600.0, 40.0], 450.0)
    tissue[2:6, -7:-3, -7:-3] = 900
    tissue *= np.linspace(0.7, 1.3, share.shape[1])[:, None]
    noise = np.random.default_rng(1).normal(0, 45, (2, *share.shape))
    return np.asarray(np.hypot(tissue + noise[0], noise[1]))


def voxel_faces(solid: NDArray[np.bool_]) -> Floats:
    """The triangles round the `solid` voxels."""
    quads = []
    for axis in range(3):
        own, u, v = np.roll(np.eye(3), -axis, axis=0)
        steps = np.diff(np.pad(solid, 1).astype(np.int8), axis=axis)
        for sign in (1, -1):
            square = np.array([-u - v, u - v, u + v, -u + v])[::sign] / 2
            quads.append((np.argwhere(steps == -sign) - 1 + own / 2)[:, None] + square)
    return np.asarray(np.concatenate(quads)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3))


def main() -> None:
    head, folder = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
    points = np.array(head["points"])
    low = np.where(
        LOST > 0, points.min(0) + LOST * np.ptp(points, axis=0), points.min(0) - MARGIN_MM
    )
    shape = list(((points.max(axis=0) + MARGIN_MM - low) / VOXEL_MM).astype(int))
    values = signal(occupancy(((points - low) / VOXEL_MM)[np.array(head["triangles"])], shape))
    affine = np.eye(4)
    affine[:3, :3] = Rotation.from_euler("xyz", [15, 170, 10], degrees=True).as_matrix() * VOXEL_MM
    affine[:3, 3] = [40, -70, 55]
    image = nibabel.nifti1.Nifti1Image(values.astype(np.int16), affine)  # type: ignore[no-untyped-call]
    image.header.set_xyzt_units("mm")  # type: ignore[no-untyped-call]
    image.to_filename(folder / "head.nii.gz")
    corners = voxel_faces(values > 200) @ affine[:3, :3].T + affine[:3, 3]
    facets = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("", "<u2")])
    facets["corners"] = corners
    count = len(facets).to_bytes(4, "little")
    (folder / "head.stl").write_bytes(b"solid synthetic".ljust(80) + count + facets.tobytes())


if __name__ == "__main__":
    main()

"""The cameras of the synthetic footage: OpenCV's lens models in NumPy, checked against OpenCV.

Lengths are metres. In cloud space the left camera is at the origin and looks along -Z, with Y up.
"""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from rigs import Floats

SIZE = (1280, 720)
BASELINE = 0.06
DISTANCE = 0.25
FLIP = np.diag([1.0, -1.0, -1.0])


@dataclass(frozen=True)
class Camera:
    matrix: Floats
    distortion: Floats
    """k1, k2, p1, p2 and k3, or a fisheye's k1 to k4."""
    cloud_from_camera: Floats

    @property
    def fisheye(self) -> bool:
        return len(self.distortion) == 4

    def bend(self, flat: Floats) -> Floats:
        """Distorts points on the plane one unit ahead."""
        x, y = flat.T
        r2 = x * x + y * y
        if self.fisheye:
            radius = np.sqrt(r2) + 1e-30
            angle = np.arctan(radius)
            bent = angle * np.polyval([*self.distortion[::-1], 1], angle**2)
            return np.asarray(flat * (bent / radius)[:, None])
        k1, k2, p1, p2, k3 = self.distortion
        shift = [2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y]
        return np.asarray(flat * np.polyval([k3, k2, k1, 1], r2)[:, None] + np.column_stack(shift))

    def sights(self) -> Floats:
        """What each pixel sees on the plane one unit ahead, with Y down."""
        pixels = np.indices(SIZE[::-1])[::-1].reshape(2, -1).T
        bent = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        flat = bent.copy()
        for _ in range(24):
            flat += bent - self.bend(flat)
        rays, still = np.column_stack([flat, np.ones(len(flat))])[None, ::97].copy(), np.zeros(3)
        project = cv2.fisheye.projectPoints if self.fisheye else cv2.projectPoints
        seen = project(rays, still, still, self.matrix, self.distortion)[0]
        assert np.abs(seen.reshape(-1, 2) - pixels[::97]).max() < 0.002
        return np.asarray(flat)

    def flatten(self, points: Floats) -> Floats:
        """Where points of cloud space lie on that plane."""
        local = moved(np.linalg.inv(self.cloud_from_camera).astype(np.float64), points) @ FLIP
        return local[..., :2] / local[..., 2:]


def pose(rotation: Rotation, translation: Floats) -> Floats:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation.as_matrix(), translation
    return matrix


def moved(matrix: Floats, points: Floats) -> Floats:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


def helmet(aim: Floats, below: float, upright: bool) -> tuple[list[Camera], Floats, Floats]:
    """Two cameras that converge on `aim` from some degrees `below` it, and are a little askew.

    They are pinholes side by side, or if `upright` fisheyes one above the other. It also returns
    the matrix that takes the head into cloud space, and the places of two lamps there.
    """
    boom = Rotation.from_euler("x", below, degrees=True)
    half = np.degrees(np.arctan(BASELINE / 2 / DISTANCE))
    along, about = np.array([[0, -1, 0], [1, 0, 0]] if upright else [[1, 0, 0], [0, 1, 0]])
    places = [
        pose(
            boom * Rotation.from_rotvec(side * half * about + np.array(askew), degrees=True),
            aim + boom.apply(side * BASELINE / 2 * along + [0, 0, DISTANCE]),
        )
        for side, askew in ((-1, [0.3, -0.2, 0.5]), (1, [-0.4, 0.3, -0.7]))
    ]
    cloud_from_head = np.linalg.inv(places[0]).astype(np.float64)
    matrices = [
        [[884.0, 0, 645.3], [0, 882.5, 355.8], [0, 0, 1]],
        [[877.0, 0, 633.1], [0, 878.2, 366.4], [0, 0, 1]],
    ]
    pinholes = [[-0.24, 0.09, 0.0012, -0.0008, -0.012], [-0.22, 0.07, -0.0009, 0.0014, -0.008]]
    fisheyes = [[-0.03, 0.012, -0.004, 0.001], [-0.02, 0.008, -0.003, 0.0005]]
    cameras = [
        Camera(np.array(matrix), np.array(distortion), cloud_from_head @ at)
        for matrix, distortion, at in zip(
            matrices, fisheyes if upright else pinholes, places, strict=True
        )
    ]
    lamps = aim + boom.apply([[-0.075, 0.03, DISTANCE], [0.075, 0.03, DISTANCE]])
    return cameras, cloud_from_head, moved(cloud_from_head, lamps)


def write_calibration(path: Path, cameras: list[Camera]) -> None:
    """In millimetres."""
    right_from_left = np.linalg.inv(cameras[1].cloud_from_camera)
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    file.write("image_width", SIZE[0])
    file.write("image_height", SIZE[1])
    if cameras[0].fisheye:
        file.write("distortion_model", "fisheye")
    for number, camera in enumerate(cameras, 1):
        file.write(f"M{number}", camera.matrix)
        file.write(f"D{number}", camera.distortion[None])
    file.write("R", FLIP @ right_from_left[:3, :3] @ FLIP)
    file.write("T", 1000 * FLIP @ right_from_left[:3, 3:])
    file.release()

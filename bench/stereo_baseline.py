"""OpenCV's StereoSGBM, from distorted images to a cloud in Mimique's cloud space."""

import time
from pathlib import Path

import cv2
import numpy as np
from cv2.typing import MatLike

from rigs import Floats

MODES = {"SGBM": cv2.STEREO_SGBM_MODE_SGBM, "SGBM 3-way": cv2.STEREO_SGBM_MODE_SGBM_3WAY}


def disparities(left: MatLike, right: MatLike, span: range, mode: str, block: int) -> Floats:
    """With the penalties that OpenCV's manual gives, and NaN for no match."""
    matcher = cv2.StereoSGBM.create(
        span.start, len(span), block, 8 * block**2, 32 * block**2, 1, 63, 10, 100, 2, MODES[mode]
    )
    found = matcher.compute(left, right) / 16
    return np.where(found < span.start, np.nan, found)


class Baseline:
    """For pinholes side by side. `depths` are the nearest and the furthest, in T's units."""

    def __init__(self, calibration: Path, size: tuple[int, int], depths: tuple[float, float]):
        file = cv2.FileStorage(str(calibration), cv2.FILE_STORAGE_READ)
        m1, d1, m2, d2, r, t = (file.getNode(n).mat() for n in ("M1", "D1", "M2", "D2", "R", "T"))
        r1, r2, p1, p2, q = cv2.stereoRectify(m1, d1, m2, d2, size, r, t, flags=0)[:5]
        self.maps = [
            cv2.initUndistortRectifyMap(m, d, turn, p, size, cv2.CV_16SC2)
            for m, d, turn, p in ((m1, d1, r1, p1), (m2, d2, r2, p2))
        ]
        most, least = (int(p1[0, 2] - p2[0, 2] - p2[0, 3] / depth) for depth in depths)
        self.span = range(least, least + 16 * round((most - least) / 16))
        self.to_space, self.to_cloud = np.asarray(q), np.asarray(r1) * [1, -1, -1]

    def cloud(self, left: Path, right: Path, mode: str, block: int) -> tuple[Floats, float]:
        """The points, and the seconds that matching alone took."""
        a, b = (
            np.asarray(cv2.remap(np.asarray(cv2.imread(str(file), 0)), *maps, cv2.INTER_LINEAR))
            for file, maps in zip((left, right), self.maps, strict=True)
        )
        start = time.perf_counter()
        found = disparities(a, b, self.span, mode, block)
        seconds = time.perf_counter() - start
        y, x = np.nonzero(np.isfinite(found))
        points = np.column_stack([x, y, found[y, x], np.ones(len(x))]) @ self.to_space.T
        return points[:, :3] / points[:, 3:] @ self.to_cloud, seconds

"""Scores `mimique stereo` beside OpenCV's StereoSGBM, on synthetic footage and on a real pair."""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

import cv2
import igl  # type: ignore[import-untyped]
import numpy as np
from scipy.spatial import KDTree
from skimage.data import stereo_motorcycle

from footage import make
from footage_lenses import SIZE
from harness import parse, row, timed
from rigs import Floats
from stereo_baseline import MODES, Baseline, disparities

# In millimetres: what is searched, how far the face reaches from the nose, and what counts as near.
DEPTHS, FACE, NEAR = (205.0, 370.0), 100.0, 1.0
PIXEL = 1 / 880
BLOCKS = (3, 5, 9)
# The motorcycle's calibration at scikit-image's size, from its documentation.
FOCAL, CENTRE, SHIFT, BASELINE = 994.978, (311.193, 254.877), 31.086, 193.001


def read_cloud(path: Path) -> Floats:
    body = path.read_bytes().split(b"end_header\n", 1)[1]
    return np.frombuffer(body, [("place", "<f4", 3), ("grey", "u1", 3)])["place"].astype(float)


class Truth:
    """One frame's true surface, and even samples of the face where both cameras see it."""

    def __init__(self, folder: Path, frame: int):
        self.points, self.triangles = igl.read_triangle_mesh(str(folder / f"truth/{frame:04}.ply"))
        file = cv2.FileStorage(str(folder / "calibration.yml"), cv2.FILE_STORAGE_READ)
        m1, d1, m2, d2, r, t = (file.getNode(n).mat() for n in ("M1", "D1", "M2", "D2", "R", "T"))
        project = cv2.projectPoints if d1.size > 4 else cv2.fisheye.projectPoints
        flip = np.array([1, -1, -1])
        right = (-r.T @ t).ravel() * flip
        self.nose = self.points[np.linalg.norm(self.points - right / 2, axis=1).argmin()]
        corners, rng = self.points[self.triangles], np.random.default_rng(1)
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(normals, axis=1) * self.on_face(corners.mean(axis=1))
        chosen = rng.choice(len(areas), 20_000, p=areas / areas.sum())
        samples = np.einsum("ij,ijk->ik", rng.dirichlet([1, 1, 1], len(chosen)), corners[chosen])
        self.tree = igl.AABB()
        self.tree.init(self.points, self.triangles)
        seen = np.ones(len(samples), bool)
        for origin, turn, m, d in ((0 * right, np.eye(3), m1, d1), (right, r, m2, d2)):
            rays, origins = samples - origin, np.tile(origin, (len(samples), 1))
            seen &= (
                self.tree.intersect_ray_first(self.points, self.triangles, origins, rays)[0]
                == chosen
            )
            pixels = project((rays * flip @ turn.T)[None], 0 * right, 0 * right, m, d)[0]
            seen &= ((pixels >= 0) & (pixels < SIZE)).reshape(-1, 2).all(axis=1)
        self.samples, normals = samples[seen], normals[chosen][seen] / areas[chosen][seen, None]
        self.pixels = np.abs((normals * self.samples).sum(axis=1) / self.samples[:, 2] ** 3)

    def on_face(self, points: Floats) -> Floats:
        return np.asarray(np.linalg.norm(points - self.nose, axis=1) < FACE)

    def score(self, cloud: Floats) -> Floats:
        """Median distance; coverage by pixel, by area and within `NEAR`; the share of strays."""
        face = cloud[::11][self.on_face(cloud[::11]) > 0]
        away = np.sqrt(self.tree.squared_distance(self.points, self.triangles, face)[0])

        def found(among: Floats, wanted: Floats, reach: float) -> Floats:
            tree = KDTree(among, balanced_tree=False)
            return np.asarray(np.isfinite(tree.query(wanted, distance_upper_bound=reach)[0]))

        has = found(cloud[:, :2] / cloud[:, 2:], self.samples[:, :2] / self.samples[:, 2:], PIXEL)
        close = found(cloud, self.samples, NEAR)
        shares = [np.average(own, weights=self.pixels) for own in (has, close)]
        return np.array([np.median(away), shares[0], has.mean(), shares[1], (away > 2).mean()])


def command(program: Path, folder: Path, out: Path) -> list[object]:
    views = [folder / "left", folder / "right"]
    return [program, "stereo", *views, "--calibration", folder / "calibration.yml", "-o", f"{out}/"]


def accuracy(program: Path, folder: Path, work: Path) -> list[bool]:
    timed(command(program, folder, work / folder.name), 1)
    clouds = sorted((work / folder.name).glob("*.ply"))
    truths = {frame: Truth(folder, frame) for frame in range(len(clouds) > 2, len(clouds), 7)}
    ours = np.mean([truth.score(read_cloud(clouds[at])) for at, truth in truths.items()], axis=0)
    theirs = np.full(5, np.nan)
    if folder.name != "scan-vertical":
        baseline = Baseline(folder / "calibration.yml", SIZE, DEPTHS)

        def score(at: int, block: int) -> Floats:
            left, right = (folder / side / f"{at:04}.png" for side in ("left", "right"))
            return truths[at].score(baseline.cloud(left, right, "SGBM", block)[0])

        # SGBM gets its best block size for each measure.
        tried = np.array([np.mean([score(at, block) for at in truths], axis=0) for block in BLOCKS])
        theirs = np.where([1, 0, 0, 0, 1], tried.min(axis=0), tried.max(axis=0))
    name, close = folder.name, ours[0] <= 0.3 and not ours[0] > theirs[0]
    mine, other = ([f"{s[0]:.3f} mm", *(f"{share:.1%}" for share in s[1:])] for s in (ours, theirs))
    other = [""] * len(other) if np.isnan(theirs[0]) else other
    return [
        row(f"{name}: median distance", mine[0], other[0], "0.3 mm, and SGBM's", close),
        row(f"{name}: face with points, by pixel", mine[1], other[1], "90%", ours[1] >= 0.9),
        row(f"{name}: the same by area", mine[2], other[2], "", True),
        row(f"{name}: by pixel, with a point within 1 mm", mine[3], other[3], "", True),
        row(f"{name}: points over 2 mm off", mine[4], other[4], "", True),
    ]


def speed(program: Path, folder: Path, work: Path) -> list[bool]:
    """Our whole process, on the take played eight times over, beside SGBM's matching alone."""
    frames, long = len(list((folder / "left").iterdir())), work / "long"
    for side in ("left", "right"):
        (long / side).mkdir(parents=True)
        for at in range(8 * frames):
            source = folder.resolve() / side / f"{at % frames:04}.png"
            (long / side / f"{at:04}.png").symlink_to(source)
    (long / "calibration.yml").symlink_to(folder.resolve() / "calibration.yml")
    limits = ["--near", DEPTHS[0], "--far", DEPTHS[1]]
    short, cost = (timed(command(program, own, work / "out") + limits, 1) for own in (folder, long))
    ours, baseline = cost.seconds / (8 * frames), Baseline(folder / "calibration.yml", SIZE, DEPTHS)
    met = []
    for mode in MODES:
        views = folder / "left/0001.png", folder / "right/0001.png"
        theirs = statistics.median(baseline.cloud(*views, mode, 9)[1] for _ in range(15))
        measure = f"A frame at {len(baseline.span)} disparities, beside {mode}"
        mine = f"{1e3 * ours:.0f} ms, {theirs / ours:.1f}×"
        met.append(row(measure, mine, f"{1e3 * theirs:.0f} ms", "1×", ours <= theirs))
    memory = f"{short.megabytes:.0f} MB, {cost.megabytes:.0f} MB"
    flat = cost.megabytes < 1.3 * short.megabytes
    return [*met, row(f"Memory for {frames} and {8 * frames} frames", memory, "", "Flat", flat)]


def motorcycle(program: Path, work: Path) -> None:
    *views, true = stereo_motorcycle()  # type: ignore[no-untyped-call]
    left, right = (np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)) for view in views)
    folder = work / "motorcycle"
    entries: dict[str, object] = {"R": np.eye(3).tolist(), "T": [-BASELINE, 0, 0], "units": "mm"}
    for number, (side, view) in enumerate((("left", left), ("right", right))):
        (folder / side).mkdir(parents=True)
        cv2.imwrite(str(folder / side / "0.png"), view)
        x, y = CENTRE[0] + number * SHIFT, CENTRE[1]
        entries[f"M{number + 1}"] = [[FOCAL, 0, x], [0, FOCAL, y], [0, 0, 1]]
        entries[f"D{number + 1}"] = [0] * 5
    (folder / "calibration.yml").write_text(json.dumps(entries))
    timed(command(program, folder, folder / "out"), 1)
    cloud = read_cloud(next((folder / "out").glob("*.ply"))) * [1, -1, -1]
    x, y = (FOCAL * cloud[:, :2] / cloud[:, 2:] + CENTRE).round().astype(int).T
    ours = np.full(true.shape, np.nan)
    ours[y, x] = FOCAL * BASELINE / cloud[:, 2] - SHIFT
    figures = []
    for found in (ours, disparities(left, right, range(64), "SGBM", 5)):
        off = np.abs(found - true)[np.isfinite(true)]
        made = off[np.isfinite(off)]
        shares = [len(made) / len(off), (made > 2).mean()]
        figures.append([f"{np.median(made):.2f} px", *(f"{share:.1%}" for share in shares)])
    names = ["median error of disparity", "pixels with points", "points over 2 px off"]
    for name, mine, theirs in zip(names, *figures, strict=True):
        row(f"Motorcycle: {name}", mine, theirs, "", True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="the folder of footage.py's sets")
    parser.add_argument("--bpy", type=Path, help="a Python that has bpy, to draw missing sets")
    arguments = parse(parser)
    names = ("scan", "scan-vertical", "ict")
    sets = [make(name, arguments.footage, arguments.data, arguments.bpy) for name in names]
    print("| Measure | Mimique | OpenCV | Target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        met = [each for own in sets for each in accuracy(arguments.program, own, Path(folder))]
        met += speed(arguments.program, sets[-1], Path(folder))
        motorcycle(arguments.program, Path(folder))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()

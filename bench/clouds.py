"""Scores `mimique fit` on the clouds of synthetic stereo footage, against the true mesh."""

import argparse
import json
import sys
import tarfile
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from footage import make
from footage_actor import Indices, read_obj
from harness import REPEATS, parse, row, timed
from measures import GAP_LANDMARKS
from rigs import Floats, as_another_actor, read_ict, write_folder
from takes import FPS

TARGET_MM = 0.7
TARGET_FPS = 10
# The ICT kit's narrow face, which has the lids, and the lips inside and out.
FACE = slice(0, 6706)
LONG_TAKE = 20


def read_truth(path: Path) -> Floats:
    header, body = path.read_bytes().split(b"end_header\n", 1)
    count = int(header.split(b"element vertex")[1].split()[0])
    return np.frombuffer(body, "<f4", 3 * count).reshape(-1, 3).astype(float)


def rms(vectors: Floats) -> float:
    return float(np.sqrt((vectors**2).sum(axis=-1).mean()))


def normals(frames: Floats, triangles: Indices) -> Floats:
    a, b, c = (frames[:, corner] for corner in triangles.T)
    sums = np.zeros_like(frames)
    for corner in triangles.T:
        np.add.at(sums.swapaxes(0, 1), corner, np.cross(b - a, c - a).swapaxes(0, 1))
    return np.asarray(sums / np.maximum(np.linalg.norm(sums, axis=2, keepdims=True), 1e-12))


def relink(clouds: Path, frames: Sequence[int], out: Path) -> Path:
    """A take of some of the clouds, in any order."""
    out.mkdir()
    for at, frame in enumerate(frames):
        (out / f"{at}.ply").symlink_to(clouds / f"frame_{frame:06}.ply")
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="the folder of footage.py's sets")
    parser.add_argument("--bpy", type=Path, help="a Python that has bpy, to draw a missing set")
    parser.add_argument("--repeats", type=int, default=REPEATS, help="the runs that are timed")
    arguments = parse(parser)
    footage = make("ict", arguments.footage, arguments.data, arguments.bpy)
    truth = np.array([read_truth(path) for path in sorted(footage.glob("truth/*.ply"))])

    def run(*words: object) -> None:
        timed([arguments.program, *words], 1)

    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        with tarfile.open(arguments.data / "ict-facekit.tar.xz") as archive:
            archive.extractall(out, filter="data")
        kit = next(out.rglob("vertex_indices.json"))
        marks = json.loads(kit.read_text())["idx_to_landmark_verts"]
        upper, lower = np.array(marks)[GAP_LANDMARKS].T
        shapes, other, clouds = kit.with_name("rig"), out / "other", out / "clouds"
        triangles = read_obj(shapes / "generic_neutral_mesh.obj")[0]
        write_folder(as_another_actor(read_ict(shapes), np.random.default_rng(3)), other)
        rig, unlike = out / "rig.glb", out / "other.glb"
        run("convert", shapes, "-o", rig)
        run("convert", other, "-o", unlike)
        cameras = [
            footage / "left",
            footage / "right",
            "--calibration",
            footage / "calibration.yml",
        ]
        run("stereo", *cameras, "--fps", FPS, "-o", f"{clouds}/")

        def solved(head: Path, take: Path, *flags: object) -> list[Floats]:
            """The fitted rig and the written mesh, in millimetres."""
            clip, files = out / "clip.json", [out / "rig.npy", out / "mesh.npy"]
            run(
                "fit",
                head,
                take,
                "--take-units",
                "mm",
                *flags,
                "--write-mesh",
                files[1],
                "-o",
                clip,
            )
            run("bake", head, clip, "-o", files[0])
            return [10 * np.load(file).astype(float) for file in files]

        def score(name: str, points: Floats, true: Floats, has_target: bool = True) -> bool:
            fitted, wanted = (
                np.linalg.norm(p[:, upper] - p[:, lower], axis=2) for p in (points, true)
            )
            lids, lips = (rms((fitted - wanted)[:, part, None]) for part in (slice(4), slice(4, 7)))
            face = rms((points - true)[:, FACE])
            across = rms(((points - true) * normals(true, triangles)).sum(axis=2)[:, FACE, None])
            ours = f"{face:.2f} | {across:.2f} | {rms(points - true):.2f} | {lips:.2f}"
            target = f"{TARGET_MM}" if has_target else ""
            return row(name, ours, f"{lids:.2f}", target, face <= TARGET_MM or not has_target)

        print(
            "| RMS error in mm | Face | Along its normals | Every vertex | Lip gap | Lid gap | Target |"
        )
        print("|---|---|---|---|---|---|---|")
        alone = ["--gaze", "fit"]
        fitted, mesh = solved(rig, clouds, *alone)
        met = score("The clouds alone", fitted, truth)
        plain = solved(rig, clouds, *alone, "--no-brightness")[0]
        score("Without brightness", plain, truth, False)
        score("With gaze from the images", solved(rig, clouds)[0], truth, False)
        thirds = relink(clouds, range(0, len(truth), 3), out / "thirds")
        score(
            "Every third frame", solved(rig, thirds, *alone, "--fps", FPS / 3)[0], truth[::3], False
        )
        score("The written mesh", mesh, truth, False)
        fitted, mesh = solved(unlike, clouds, *alone)
        score("A rig whose shapes are up to 25% off", fitted, truth, False)
        score("Its written mesh", mesh, truth, False)

        print("\n| Take | Frames a second | Peak memory | Target |\n|---|---|---|---|")
        there_and_back = [*range(len(truth)), *reversed(range(len(truth)))]
        for frames in (range(len(truth)), there_and_back * (LONG_TAKE // 2)):
            take = relink(clouds, frames, out / f"take{len(frames)}")
            command = [arguments.program, "fit", rig, take, *alone, "-o", out / "timed.csv"]
            cost = timed([*command, "--take-units", "mm", "--fps", FPS], arguments.repeats)
            rate, memory = len(frames) / cost.seconds, f"{cost.megabytes:.0f} MB"
            met &= row(
                f"{len(frames)} frames", f"{rate:.0f}", memory, f"{TARGET_FPS}", rate >= TARGET_FPS
            )
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

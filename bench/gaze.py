"""Scores `mimique gaze` against the true rotations of the eyes in synthetic footage."""

import argparse
import json
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from footage import make
from harness import parse, row, timed
from rigs import EYE_DEGREES, Floats
from takes import FPS

TARGET_DEGREES = 1.5
REACH_DEGREES = 25.5
CURVES = [f"{side}Eye{angle}" for side in ("Left", "Right") for angle in ("Yaw", "Pitch")]


def table(path: Path) -> dict[str, Floats]:
    columns = np.genfromtxt(path, delimiter=",", names=True)
    return {name: columns[name] for name in columns.dtype.names or ()}


def directions(curves: dict[str, Floats]) -> Floats:
    """Eyes by frames by 3."""
    yaw, pitch = (np.array([curves[name] for name in CURVES[first::2]]) for first in (0, 1))
    return np.dstack([np.sin(yaw) * np.cos(pitch), -np.sin(pitch), np.cos(yaw) * np.cos(pitch)])


def degrees_between(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.degrees(np.arccos((a * b).sum(axis=2).clip(-1, 1))))


def of_controls(controls: dict[str, Floats]) -> dict[str, Floats]:
    """The rotations that the ICT rig's controls stand for."""
    curves: dict[str, Floats] = {}
    for side, sign in (("Left", 1), ("Right", -1)):
        out, inward, down, up = (
            np.radians(EYE_DEGREES) * controls[f"eyeLook{way}_{side[0]}"]
            for way in ("Out", "In", "Down", "Up")
        )
        curves |= {f"{side}EyeYaw": sign * (out - inward), f"{side}EyePitch": down - up}
    return curves


def score(program: Path, rig: Path, footage: Path, out: Path) -> bool:
    def run(*words: object) -> float:
        return timed([program, *words], 1).seconds

    clouds, truth = f"{out}/clouds/", table(footage / "gaze.csv")
    cameras = [footage / "left", footage / "right", "--calibration", footage / "calibration.yml"]
    run("stereo", *cameras, "--fps", FPS, "-o", clouds)
    run("fit", rig, clouds, "--gaze", "fit", "-o", out / "clouds.csv")
    run("gaze", rig, clouds, "-o", out / "tracked.json")
    true_head = ["--head-from", footage / "truth.csv"]
    seconds = run("gaze", rig, clouds, *true_head, "-o", out / "given.json")

    times, wanted = truth["time"], directions(truth)
    within = np.degrees(np.abs([truth[name] for name in CURVES])).max(axis=0) < REACH_DEGREES
    guessed = degrees_between(directions(of_controls(table(out / "clouds.csv"))), wanted)
    met = True
    for name, head in (("tracked", "tracked head"), ("given", "true head")):
        run("convert", out / f"{name}.json", "-o", out / f"{name}.csv")
        errors = degrees_between(directions(table(out / f"{name}.csv")), wanted)
        is_gap = np.zeros(len(times), bool)
        for start, end in json.loads((out / f"{name}.json").read_text()).get("gaps", []):
            # A gap runs between good frames, unless it reaches an end of the take.
            is_gap |= (start + 1e-4 < times) & (times < end - 1e-4)
        read = errors[:, within & ~is_gap]
        ours = (
            f"{read.mean():.2f}°, at worst {read.max():.1f}°; {is_gap.sum()} of {len(times)} gaps"
        )
        baseline = f"{guessed[:, within & ~is_gap].mean():.1f}°"
        is_met = bool(read.mean() <= TARGET_DEGREES and is_gap.mean() < 1 / 3)
        met &= row(f"{footage.name}, {head}", ours, baseline, f"{TARGET_DEGREES}°", is_met)
    row(f"{footage.name}, frames a second", f"{len(times) / seconds:.0f}", "", "", True)
    return met


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="the folder of footage.py's sets")
    parser.add_argument("--bpy", type=Path, help="a Python that has bpy, to draw missing sets")
    parser.add_argument("--sets", nargs="+", choices=("ict", "eyes"), default=("ict", "eyes"))
    arguments = parse(parser)
    sets = [make(name, arguments.footage, arguments.data, arguments.bpy) for name in arguments.sets]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        with tarfile.open(arguments.data / "ict-facekit.tar.xz") as archive:
            archive.extractall(scratch, filter="data")
        shapes, rig = next(scratch.rglob("generic_neutral_mesh.obj")).parent, scratch / "rig.glb"
        timed([arguments.program, "convert", shapes, "-o", rig], 1)
        print("| Measure | Mimique | Fitted to the clouds alone | Target |\n|---|---|---|---|")
        met = [score(arguments.program, rig, own, scratch / own.name) for own in sets]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()

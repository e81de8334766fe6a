"""Measures `mimique.fit` beside `mimique fit`, and prints the table in docs/python.md.

It needs the wheel (`pip install .`), GNU time, the test data, and 2 GB of free disk and memory.
"""

import argparse
import os
import statistics
import sys
import tarfile
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

import mimique
from harness import parse, row, timed

FPS = 30
# The ways differ by less than two runs of one do.
ROUNDS = 15
SCRIPT = (
    "import mimique, sys; rig, take, out = sys.argv[1:]; "
    f"mimique.fit(rig, take, fps={FPS}).save(out)"
)


def write_inputs(data: Path, work: Path, seconds: float) -> None:
    """The ICT rig, and a synthetic take of it: a Live Link recording with 0.1 mm of noise."""
    with tarfile.open(data / "ict-facekit.tar.xz") as archive:
        archive.extractall(work, filter="data")
    rig = mimique.load_rig(work / "ict-facekit/rig", units="cm", up="y")
    rig.save(work / "rig.glb")
    baked = mimique.bake(rig, data / "live-link/alex_rom_3.csv", fps=FPS)
    frames, rng = baked[: int(seconds * FPS)], np.random.default_rng(0)
    for frame in frames:
        frame += 1e-4 * rng.standard_normal(frame.shape, np.float32)
    mimique.Take(frames, fps=FPS).save(work / "take.pc2", rig)
    os.sync()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=134, help="the length of the take")
    arguments = parse(parser)
    warnings.simplefilter("ignore", mimique.MimiqueWarning)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        write_inputs(arguments.data, work, arguments.seconds)
        rig, take = work / "rig.glb", work / "take.pc2"
        frames = np.asarray(mimique.load_take(take, rig))
        outs = [work / f"{number}.csv" for number in range(4)]
        ways: dict[str, Callable[[], object]] = {
            "Command line": lambda: timed(
                [arguments.program, "fit", rig, take, "--fps", FPS, "-o", outs[0]], 1
            ),
            "From files": lambda: mimique.fit(rig, take, fps=FPS).save(outs[1]),
            "From an array": lambda: mimique.fit(rig, frames, fps=FPS).save(outs[2]),
            "From files, with Python's start": lambda: timed(
                [sys.executable, "-c", SCRIPT, rig, take, outs[3]], 1
            ),
        }
        seconds: dict[str, list[float]] = {name: [] for name in ways}
        # They take turns, so that a slow spell of the machine falls on all alike.
        for name, way in list(ways.items()) * ROUNDS:
            start = time.perf_counter()
            way()
            seconds[name].append(time.perf_counter() - start)
        is_same = len({out.read_bytes() for out in outs}) == 1

    baseline, *ours = map(statistics.median, seconds.values())
    print(f"| {len(frames)} frames | Python | Command line | Target |\n|---|---|---|---|")
    met = []
    for name, own in zip(list(ways)[1:], ours, strict=True):
        shown = f"{own:.2f} s, {own / baseline:.2f}×", f"{baseline:.2f} s"
        met.append(row(name, *shown, "at most 1.1×", own <= 1.1 * baseline))
    met.append(row("Curves", "the same bytes" if is_same else "other bytes", "", "same", is_same))
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()

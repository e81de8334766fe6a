"""Measures reading OBJ sequences and Alembic, and prints the table in docs/alembic.md.

It needs NumPy, SciPy, libigl, GNU time, the test data, and 3 GB of free disk and memory.
"""

import argparse
import importlib
import os
import statistics
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np

import rigs
import takes
from harness import REPEATS, parse, row, timed

# The largest difference between two readings of a vertex, in the rig's centimetres.
SAME_CM = 1e-4


def read_with_libigl(files: list[Path]) -> tuple[float, rigs.Floats]:
    """The seconds that libigl takes to read every frame, and their vertices."""
    igl = importlib.import_module("igl")
    start = time.perf_counter()
    frames = [igl.read_triangle_mesh(str(file))[0] for file in files]
    return time.perf_counter() - start, np.array(frames)


class Benchmark:
    """Each method prints its rows and says whether their targets were met."""

    def __init__(self, program: Path, data: Path, work: Path, frames: int) -> None:
        with tarfile.open(data / "ict-facekit.tar.xz") as archive:
            archive.extractall(work, filter="data")
        self.program, self.work, self.rig = program, work, work / "rig.glb"
        self.run("convert", work / "ict-facekit/rig", "-o", self.rig)
        ict = rigs.read_ict(work / "ict-facekit/rig")
        controls = takes.read_live_link(data / "live-link/alex_rom_3.csv", ict)[:frames]
        self.pc2 = work / "take.pc2"
        takes.write_pc2(self.pc2, ict, takes.with_head_motion(controls), np.random.default_rng(1))

    def run(self, *arguments: object) -> float:
        return timed([self.program, *arguments], 1).seconds

    def sequence(self, frames: int) -> bool:
        folder, out = self.work / "frames", self.work / "frames.npy"
        self.run(
            "convert", self.pc2, "--rig", self.rig, f"--range=:{frames - 1}", "-o", f"{folder}/"
        )
        os.sync()
        theirs, vertices = read_with_libigl(sorted(folder.glob("*.obj")))
        command = [self.program, "convert", folder, "--threads", 1, "-o", out]
        ours = timed(command, REPEATS).seconds
        if np.abs(np.load(out) - vertices).max() > SAME_CM:
            sys.exit("Mimique and libigl read different vertices")
        shown = f"{frames / ours:.0f}, {theirs / ours:.1f}×", f"libigl: {frames / theirs:.1f}"
        return row("OBJ frames read a second", *shown, "at least 5×", theirs >= 5 * ours)

    def alembic(self) -> bool:
        abc = self.work / "take.abc"
        self.run("convert", self.pc2, "--rig", self.rig, "-o", abc)
        os.sync()
        seconds: dict[Path, list[float]] = {abc: [], self.pc2: []}
        for _ in range(REPEATS):
            for take, times in seconds.items():
                times.append(self.run("fit", self.rig, take, "-o", f"{take}.csv"))
        fits = [np.loadtxt(f"{take}.csv", delimiter=",", skiprows=1) for take in seconds]
        if np.abs(fits[0] - fits[1]).max() > 1e-3:
            sys.exit("the fits from Alembic and from PC2 differ")
        ours, theirs = map(statistics.median, seconds.values())
        shown = f"{ours:.2f} s, {ours / theirs:.2f}×", f"PC2: {theirs:.2f} s"
        return row("`fit` from Alembic", *shown, "at most 1.5×", ours <= 1.5 * theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=2000, help="the length of the take")
    arguments = parse(parser)
    with tempfile.TemporaryDirectory() as work:
        benchmark = Benchmark(arguments.program, arguments.data, Path(work), arguments.frames)
        print("| Measure | Mimique | Baseline | Target |\n|---|---|---|---|")
        met = [benchmark.sequence(min(arguments.frames, 120)), benchmark.alembic()]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()

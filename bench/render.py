"""Measures `mimique render` on the furred macaque beside Blender Cycles, and prints a table.

It needs Cargo, and a Python with `bpy`. Use `taskset` to hold both to two cores. The row for
1920×1080 is printed only on a GPU.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from harness import REPOSITORY, parse, row

STRANDS = 50_000
SOFTWARE = ("llvmpipe", "swiftshader", "basic render")


def output(command: list[object]) -> str:
    done = subprocess.run(
        list(map(str, command)), cwd=REPOSITORY, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def film(program: Path, work: Path, size: str) -> dict[str, Any]:
    """Half a second of lip-smacking in a wind, at 30 frames a second."""
    subject = ["builtin:macaque", "builtin:lip-smack", "--end", 0.5, "--fps", 30]
    look = ["--size", size, "--strands", STRANDS, "--wind", "2,0,0"]
    lines = output([program, "render", *subject, *look, "--json", "-o", f"{work}/{size}/"])
    report: dict[str, Any] = json.loads(lines)["results"][0]
    if report["strands"] != STRANDS:
        sys.exit(f"it drew {report['strands']} strands")
    return report


def cycles(arguments: argparse.Namespace, work: Path) -> dict[str, Any]:
    head, strands, camera = work / "head.glb", work / "strands.obj", work / "camera.json"
    output([arguments.program, "convert", "builtin:macaque", "-o", head])
    cargo = ["cargo", "run", "--release", "-p", "mimique-render", "--example", "strands"]
    exporter = [arguments.exporter] if arguments.exporter else cargo
    camera.write_text(output([*exporter, STRANDS, strands]))
    script = REPOSITORY / "bench/render_baseline.py"
    shot = [arguments.size, arguments.samples, work / "cycles.png"]
    lines = output([arguments.bpy, script, head, strands, camera, *shot]).splitlines()
    report: dict[str, Any] = json.loads(next(line for line in lines if line.startswith("{")))
    return report


def measure(arguments: argparse.Namespace, work: Path) -> bool:
    size = f"{arguments.size}x{arguments.size}"
    ours, theirs = film(arguments.program, work, size), cycles(arguments, work)
    seconds = ours["frame_ms"] / 1e3
    print(f"{ours['adapter']}, {len(os.sched_getaffinity(0))} cores, {STRANDS:,} strands\n")
    print(
        f"| Measure | Mimique | Cycles {theirs['version']}, {arguments.samples} samples | Target |"
    )
    print("|---|---|---|---|")
    shown = f"{1 / seconds:.2f}", f"{1 / theirs['seconds']:.3f}"
    met = [row(f"Frames a second, {size}", *shown, "at least 1", seconds <= 1)]
    ratio = theirs["seconds"] / seconds
    shown = f"{seconds:.3f} s, {ratio:.0f}× as fast", f"{theirs['seconds']:.1f} s"
    met.append(row("Time for a frame", *shown, "at least 10×", ratio >= 10))
    if not any(name in ours["adapter"].lower() for name in SOFTWARE):
        rate = 1e3 / film(arguments.program, work, "1920x1080")["frame_ms"]
        met.append(row("Frames a second, 1920x1080", f"{rate:.0f}", "", "at least 60", rate >= 60))
    return all(met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bpy", default=sys.executable, help="a Python that can import bpy")
    parser.add_argument("--exporter", type=Path, help="the `strands` example, if it is built")
    parser.add_argument("--size", type=int, default=512, help="the pixels along a side")
    parser.add_argument("--samples", type=int, default=32, help="those of Cycles for each pixel")
    parser.add_argument("--keep", type=Path, help="a folder for the pictures")
    arguments = parse(parser)
    arguments.program = arguments.program.resolve()
    with tempfile.TemporaryDirectory() as work:
        sys.exit(0 if measure(arguments, (arguments.keep or Path(work)).resolve()) else 1)


if __name__ == "__main__":
    main()

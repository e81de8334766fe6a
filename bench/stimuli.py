"""Draws a matched set of the macaque, and measures its PNG files without Mimique's help."""

import argparse
import csv
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from harness import parse, row, timed

Floats = NDArray[np.float64]

BLACK = 0.35
RANGES = np.array([25.0, 82.0, 11.0])
GAMMAS = np.array([2.45, 2.3, 2.05])
LUMINANCE, CONTRAST, DEGREES = 22.0, 0.55, 6.0
PIXELS_PER_CM, DISTANCE_CM = 40, 57

BASE = f"""
[screen]
pixels = [1920, 1080]
width_cm = {1920 / PIXELS_PER_CM}
distance_cm = {DISTANCE_CM}
gamma = "gamma.csv"
[timing]
still = true
[factors]
size_degrees = {DEGREES}
"""
DESIGN = f"""{BASE}fur = [true, false]
light = ["studio", "back-lit"]
head_yaw = [0, 30]
expression = ["neutral", "fear-grin", "yawn"]
"""
MATCH = f"[match]\nluminance = {LUMINANCE}\ncontrast = {CONTRAST}\n"


def light(levels: Floats) -> Floats:
    """The cd/m² that each channel of the synthetic screen adds to its black."""
    return np.asarray(RANGES * (levels / 255) ** GAMMAS)


def conditions(folder: Path) -> list[dict[str, str]]:
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def errors(folder: Path) -> Floats:
    """The worst relative errors of mean luminance and of RMS contrast."""
    measures = []
    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        parts = [int(part["label"]) for part in csv.DictReader(file) if part["in_face"] == "1"]
    for condition in conditions(folder):
        pixels = np.asarray(Image.open(folder / condition["first_frame"]), dtype=np.float64)
        labels = np.asarray(Image.open(folder / (condition["labels_pattern"] % 0)))
        face = BLACK + light(pixels[np.isin(labels, parts) & (pixels[..., 3] == 255), :3]).sum(
            axis=1
        )
        measures.append([face.mean() / LUMINANCE, face.std() / face.mean() / CONTRAST])
    return np.asarray(np.abs(np.array(measures) - 1).max(axis=0))


def width_error(program: Path, work: Path) -> float:
    """The error in degrees of the bare head's width."""
    design = work / "width.toml"
    design.write_text(f'size_of = "width"\n{BASE}fur = false\n', encoding="utf-8")
    timed([program, "stimuli", design, "-o", work / "width"], 1)
    alpha = np.asarray(Image.open(work / "width/condition_0001/frame_0000.png"))[..., 3]
    centimetres = alpha.max(axis=0).sum() / 255 / PIXELS_PER_CM
    return float(abs(np.degrees(2 * np.arctan(centimetres / 2 / DISTANCE_CM)) - DEGREES))


def run(program: Path, work: Path) -> bool:
    levels = np.arange(0.0, 256.0, 15.0)[:, None]
    np.savetxt(work / "gamma.csv", np.hstack([levels, BLACK + light(levels)]), "%.3f", ",")
    seconds = {}
    for name, text in {"plain": DESIGN, "matched": DESIGN + MATCH}.items():
        design = work / f"{name}.toml"
        design.write_text(text, encoding="utf-8")
        cost = timed([program, "stimuli", design, "-o", work / name], 1)
        seconds[name] = cost.seconds / len(conditions(work / name))
    print("Adapter:", json.loads((work / "matched/set.json").read_bytes())["adapter"])
    print("\n| Measure | Matched | Unmatched | Target |\n|---|---|---|---|")
    names = ["Worst error of mean luminance", "Worst error of RMS contrast"]
    met = [
        row(name, f"{ours:.3%}", f"{plain:.0%}", "1%", ours < 0.01)
        for name, ours, plain in zip(
            names, errors(work / "matched"), errors(work / "plain"), strict=True
        )
    ]
    row("Error of the head's width", f"{width_error(program, work):.3f}°", "", "", True)
    ratio = seconds["matched"] / seconds["plain"]
    ours = f"{seconds['matched']:.2f} ({ratio:.2f}×)"
    row("Seconds for each condition", ours, f"{seconds['plain']:.2f}", "", True)
    return all(met)


def main() -> int:
    arguments = parse(argparse.ArgumentParser(description=__doc__))
    with tempfile.TemporaryDirectory() as work:
        return 0 if run(arguments.program, Path(work)) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Measures `mimique detail` beside Blender's bake, from files to files.

It prints the table of docs/scans.md, and needs NumPy, Pillow, GNU time and a Python with `bpy`.
The sculpt is synthetic, a rippled patch of a globe, so every texel's true normal is known.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from harness import parse, row, timed

Floats = NDArray[np.float64]
RADIUS = 0.1
LIGHT_SIDE = 100
REACH_MM = 4
RIPPLES = [(1e-3, 25, 18), (1e-4, 170, 210), (2e-5, 610, 540)]
"""Each one's height in metres, and its radians across the patch in U and V."""


def height(u: Floats, v: Floats) -> Floats:
    return np.asarray(sum(size * np.sin(a * u) * np.cos(b * v) for size, a, b in RIPPLES))


def place(u: Floats, v: Floats, relief: float) -> Floats:
    east, north = 2 * u - 1, 2 * v - 1
    out = np.stack([np.sin(east) * np.cos(north), np.sin(north), np.cos(east) * np.cos(north)], -1)
    return np.asarray(out * (RADIUS + relief * height(u, v))[..., None])


def grid(side: int) -> tuple[Floats, Floats, NDArray[np.int32]]:
    """The U and V of each vertex, and the quads."""
    u, v = np.meshgrid(*[np.linspace(0, 1, side)] * 2)
    first = np.arange(side * side, dtype=np.int32).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    return u.ravel(), v.ravel(), first + np.array([0, 1, side + 1, side], np.int32)


def write_meshes(folder: Path, polygons: int) -> None:
    u, v, quads = grid(LIGHT_SIDE)
    lines = ["# Mimique space: units=m up=y"]
    lines += [f"v {x} {y} {z}" for x, y, z in place(u, v, 0)]
    lines += [f"vt {s} {t}" for s, t in zip(u, v, strict=True)]
    lines += ["f " + " ".join(f"{i}/{i}" for i in quad) for quad in quads + 1]
    (folder / "light.obj").write_text("\n".join(lines) + "\n")
    u, v, quads = grid(int(np.ceil(polygons**0.5)) + 1)
    faces = np.zeros(len(quads), [("count", "u1"), ("corners", "<i4", 4)])
    faces["count"], faces["corners"] = 4, quads
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(u)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header"]
    with (folder / "sculpt.ply").open("wb") as file:
        file.write("\n".join([*header, ""]).encode())
        place(u, v, 1).astype("<f4").tofile(file)
        faces.tofile(file)


def inner_texels(path: Path) -> tuple[Floats, Floats, Floats]:
    """The U, V and value of every third texel, away from the patch's edge."""
    values = np.asarray(Image.open(path), np.float64)
    kept = np.arange(len(values))[len(values) // 20 : -len(values) // 20 : 3]
    u, v = np.meshgrid((kept + 0.5) / len(values), 1 - (kept + 0.5) / len(values))
    return u, v, values[kept][:, kept]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def normal_error(path: Path) -> float:
    """The mean angle in degrees between the map's normals and the true ones."""
    u, v, values = inner_texels(path)
    smooth, rippled = (
        [unit(place(u + a, v + b, r) - place(u - a, v - b, r)) for a, b in 1e-6 * np.eye(2)]
        for r in (0, 1)
    )
    frame = np.stack([*smooth, np.cross(smooth[0], smooth[1])], -1)
    baked = unit((frame @ (values[..., :3, None] / 127.5 - 1))[..., 0])
    cosines = (baked * unit(np.cross(rippled[0], rippled[1]))).sum(-1)
    return float(np.degrees(np.arccos(cosines.clip(-1, 1))).mean())


def height_error(path: Path, range_mm: float) -> float:
    """The RMS error in millimetres, of which the light mesh's facets are a part."""
    u, v, values = inner_texels(path)
    return float(np.sqrt((((values / 65535 - 0.5) * range_mm - 1e3 * height(u, v)) ** 2).mean()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--polygons", type=int, default=7_000_000, help="the sculpt's quads")
    parser.add_argument("--size", type=int, default=2048, help="the side of the maps")
    parser.add_argument("--bpy", default=sys.executable, help="a Python that has bpy")
    arguments = parse(parser)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_meshes(folder, arguments.polygons)
        meshes = [folder / "light.obj", folder / "sculpt.ply"]
        command = [arguments.program, "detail", *meshes, "-o", folder / "ours.png", "--json"]
        command += ["--size", str(arguments.size), "--reach", str(REACH_MM)]
        summary = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        ours = timed(command, 1)
        script = Path(__file__).with_name("detail_baseline.py")
        peer = [arguments.bpy, script, *meshes, folder / "theirs.png", arguments.size, REACH_MM]
        theirs = timed(peer, 1)
        errors = [normal_error(folder / f"{who}.png") for who in ("ours", "theirs")]
        span = summary["results"][0]["displacement_range_mm"]
        heights = height_error(folder / "ours_displacement.png", span)
    print("| Measure | Mimique | Blender | Target |\n|---|---|---|---|")
    faster, smaller = theirs.seconds / ours.seconds, theirs.megabytes / ours.megabytes
    results = [
        row(
            "Time",
            f"{ours.seconds:.1f} s ({faster:.1f}×)",
            f"{theirs.seconds:.1f} s",
            "Less",
            faster > 1,
        ),
        row(
            "Peak memory",
            f"{ours.megabytes:.0f} MB",
            f"{theirs.megabytes:.0f} MB",
            "Less",
            smaller > 1,
        ),
        row("Mean error of normals", f"{errors[0]:.2f}°", f"{errors[1]:.2f}°", "1°", errors[0] < 1),
        row("RMS error of heights", f"{heights:.3f} mm", "Not baked", "0.02 mm", heights < 0.02),
    ]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()

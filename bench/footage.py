"""Renders synthetic footage of a stereo head camera with Blender Cycles, with the truth beside it.

Usage: footage.py OUT --bpy PYTHON_WITH_BPY [--sets scan ict ...]

Each set is a folder of left/0000.png, right/0000.png, calibration.yml and truth/0000.ply, in
millimetres and cloud space. The ICT sets also have truth.csv, a clip with the head's pose, and
gaze.csv. A file named `done` marks a set as complete, and such a set isn't drawn again.

| Set | Frames | Shows |
|---|---|---|
| scan | 2 | The Lee Perry-Smith scan |
| scan-vertical | 1 | The same through fisheyes, one above the other |
| ict | 24 | The ICT head, playing a Live Link take, with light irises |
| eyes | 32 | Only its face, from further below, with dark eyes of another shape |
"""

import argparse
import json
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

import footage_actor as actor
from footage_actor import Eye, Indices, Part
from footage_lenses import SIZE, Camera, helmet, moved, pose, write_calibration
from harness import REPOSITORY
from rigs import EYE_DEGREES, Floats, read_ict, read_points
from takes import FPS, read_live_link

SETS = ("scan", "scan-vertical", "ict", "eyes")
SAMPLES = 4
SENSOR_NOISE = 0.01
BLACK_LEVEL = 0.04
# The pinhole that Cycles draws through, in pixels.
FOCAL = 900.0

LIGHT = Eye((3.13, 3.58, 8.06), 1.39, (0.615, 0.58), 0.83, -0.2, 1.376, 0.32, (-0.015, 0.008), 0.2)
DARK = Eye((3.04, 3.66, 8.14), 1.31, (0.565, 0.545), 0.75, -0.3, 1.34, 0.3, (-0.025, 0.0), 0.045)
# Frame, yaw and upward pitch in degrees.
GLANCES = [
    (0, 0, 0), (2, 20, -15), (4, 0, -22), (6, -20, -14), (8, -25, 0), (10, -5, 4), (12, 25, 2),
    (15, 10, 0), (18, 17, 18), (21, 0, 25), (23, -18, 17),
]  # fmt: skip


@dataclass(frozen=True)
class Shoot:
    """A set, in cloud space and metres."""

    parts: list[Part]
    cameras: list[Camera]
    lamps: Floats
    truth: Floats
    triangles: Indices
    framed: Floats
    """The points that must be in the picture."""


def wobble(cloud_from_head: Floats, frames: int) -> list[Floats]:
    """The head's pose under a helmet that slips by about half a degree and half a millimetre."""
    seconds = np.arange(frames)[:, None] / FPS
    turns = 0.6 * np.sin(2 * np.pi * seconds * [1.3, 0.9, 0.7] + [0, 1, 2])
    shifts = 0.0005 * np.sin(2 * np.pi * seconds * [0.8, 1.7, 1.1] + [2, 0, 1])
    return [
        cloud_from_head @ pose(Rotation.from_rotvec(turn, degrees=True), shift)
        for turn, shift in zip(turns, shifts, strict=True)
    ]


def scan(data: Path, upright: bool) -> Shoot:
    folder = data / "lee-perry-smith"
    triangles, uvs = actor.read_obj(folder / "LeePerrySmith.obj")
    rest = read_points(folder / "LeePerrySmith.obj")
    cameras, cloud_from_head, lamps = helmet(np.array([0, -0.025, 0.03]), 6, upright)
    points = np.array([moved(at, rest) for at in wobble(cloud_from_head, 1 if upright else 2)])
    look: dict[str, object] = {"roughness": 0.45, "specular": 0.35, "space": "sRGB"}
    look |= {"bump": str(next(folder.glob("*Disp*"))), "bump_depth": 0.008}
    paint = np.tile([0.9, 0, 0], (len(rest), 1))
    part = Part(points, triangles, uvs, paint, folder / "Map-COL.jpg", look)
    return Shoot([part], cameras, lamps, points, triangles, points)


def write_csv(path: Path, names: Sequence[str], values: Floats) -> None:
    rows = np.column_stack([np.arange(len(values)) / FPS, values])
    np.savetxt(path, rows, "%.7f", ",", header=",".join(["time", *names]), comments="")


def ict(data: Path, kit: Path, out: Path, is_dark: bool) -> Shoot:
    rig, rng = read_ict(kit / "rig"), np.random.default_rng(7)
    take, first, count = ("S07-001", 1510, 32) if is_dark else ("alex_rom_3", 3676, 24)
    controls = read_live_link(data / f"live-link/{take}.csv", rig)[first : first + count]
    frames, *keys = np.array(GLANCES).T
    looks = np.column_stack([np.interp(range(count), frames, key) for key in keys])
    if is_dark:
        spots = rng.normal(size=(count // 2, 2)) * [1, 0.7]
        spots *= 25 * rng.uniform(0.2, 1, (count // 2, 1)) ** 0.5 / np.hypot(*spots.T)[:, None]
        looks = spots.repeat(2, axis=0)
    cameras, cloud_from_head, lamps = helmet(np.array([0, 0, 0.105]), 14 if is_dark else 5, False)

    turns, angles, shapes = [], [], []
    for side, sign in (("L", 1), ("R", -1)):
        # The eyes converge a little, roll as Listing's law has it, and aren't quite a pair.
        yaw, pitch = np.radians(looks[:, 0] * 0.96 - sign), np.radians(looks[:, 1])
        axes = np.column_stack([np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
        sines = np.hypot(*axes.T)[:, None]
        turns.append(
            Rotation.from_rotvec(
                np.cross([0, 0, 1], np.c_[axes, 0 * yaw]) / sines * np.arcsin(sines)
            )
        )
        angles += [yaw, -pitch]
        shape = DARK if is_dark else LIGHT
        (x, y, z), (nasal, up) = shape.centre, shape.pupil
        centre = (sign * x, y + 0.015 * sign, z - 0.01 * sign)
        shapes.append(replace(shape, centre=centre, pupil=(sign * nasal, up)))
        blink = controls[:, rig.controls.index(f"eyeBlink_{side}")]
        blink /= blink.max()
        ways = {"Out": sign * yaw, "In": -sign * yaw, "Up": pitch, "Down": -pitch}
        for way, angle in ways.items():
            value = np.maximum(np.degrees(angle) / EYE_DEGREES, 0)
            controls[:, rig.controls.index(f"eyeLook{way}_{side}")] = value * (1 - blink**2)

    points, poses = rig.pose(controls), wobble(cloud_from_head, count)
    parts = actor.head(rig, kit, points, rng)
    pupils = 0.19 + 0.05 * np.sin(np.arange(count) / 5)
    for shape, turn, sclera in zip(shapes, turns, actor.SCLERAS, strict=True):
        parts += actor.eye(shape, turn, pupils, rng)
        points[:, sclera] = actor.onto_globe(points[:, sclera], shape, turn)

    def placed(frames: Floats) -> Floats:
        return np.array([moved(at, frame / 100) for at, frame in zip(poses, frames, strict=True)])

    heads = [[*at[:3, 3], *Rotation.from_matrix(at[:3, :3]).as_quat()] for at in poses]
    head_names = [f"head_{part}" for part in ("tx", "ty", "tz", "qx", "qy", "qz", "qw")]
    write_csv(out / "truth.csv", rig.controls + head_names, np.column_stack([controls, heads]))
    eye_names = [f"{side}Eye{angle}" for side in ("Left", "Right") for angle in ("Yaw", "Pitch")]
    write_csv(out / "gaze.csv", eye_names, np.column_stack(angles))
    triangles = actor.read_obj(kit / "rig/generic_neutral_mesh.obj")[0]
    drawn = np.isin(triangles[:, 0], [*range(actor.TEETH[1]), *actor.SCLERAS[0], *actor.SCLERAS[1]])
    truth = placed(points)
    framed = truth[:, : actor.FACE] if is_dark else truth
    parts = [replace(part, points=placed(part.points)) for part in parts]
    return Shoot(parts, cameras, lamps, truth, triangles[drawn], framed)


def write_ply(path: Path, points: Floats, triangles: Indices) -> None:
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(points)}"]
    header += [f"property float {axis}" for axis in "xyz"] + [f"element face {len(triangles)}"]
    header += ["property list uchar int vertex_indices", "end_header", ""]
    faces = np.zeros(len(triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, triangles
    path.write_bytes("\n".join(header).encode() + points.astype("<f4").tobytes() + faces.tobytes())


def save(levels: Floats, path: Path) -> Path:
    Image.fromarray((255 * levels.clip(0, 1)).round().astype(np.uint8)).save(path, compress_level=1)
    return path


def describe(part: Part, stem: Path) -> dict[str, object]:
    """Writes a part for `footage_cycles.py`."""
    np.savez(stem, points=part.points, triangles=part.triangles, uvs=part.uvs, paint=part.paint)
    picture = part.map
    if not isinstance(picture, Path):
        picture = save(picture, stem.with_suffix(".png"))
    return part.look | {"arrays": f"{stem}.npz", "map": str(picture)}


def film(shoot: Shoot, out: Path, blender: Path, scratch: Path, frames: Sequence[int]) -> None:
    """Draws each view through a pinhole, then bends it as the lens would and adds noise."""
    views, lookups = [], []
    for side, camera in zip(("left", "right"), shoot.cameras, strict=True):
        sights, subject = camera.sights() * FOCAL, camera.flatten(shoot.framed) * FOCAL
        low = np.floor(np.maximum(sights.min(axis=0), subject.min(axis=(0, 1)))) - 4
        high = np.ceil(np.minimum(sights.max(axis=0), subject.max(axis=(0, 1)))) + 4
        lookups.append((side, (sights - low).T[::-1]))
        views.append(
            {
                "size": (high - low + 1).astype(int).tolist(),
                "centre": (-low).tolist(),
                "focal": FOCAL,
                "cloud_from_camera": camera.cloud_from_camera.tolist(),
                "stem": str(scratch / side),
            }
        )
    parts = [describe(part, scratch / f"part{index}") for index, part in enumerate(shoot.parts)]
    plan = {"parts": parts, "views": views, "frames": list(frames), "samples": SAMPLES}
    plan_file = scratch / "scene.json"
    plan_file.write_text(json.dumps(plan | {"lamps": shoot.lamps.tolist(), "watts": 0.95}))
    script = Path(__file__).with_name("footage_cycles.py")
    subprocess.run([blender, script, plan_file], check=True, stdout=subprocess.DEVNULL)

    rng = np.random.default_rng(1)
    for (side, lookup), gain in zip(lookups, (1.0, 0.96), strict=True):
        (out / side).mkdir(exist_ok=True)
        for frame in frames:
            ideal = np.asarray(Image.open(scratch / f"{side}{frame}.png")) / 65535
            seen = map_coordinates(ideal, lookup, order=3).reshape(SIZE[::-1])
            levels = BLACK_LEVEL + gain * seen + rng.normal(0, SENSOR_NOISE, seen.shape)
            save(levels, out / side / f"{frame:04}.png")


def make(name: str, root: Path, data: Path, blender: Path | None, only: Sequence[int] = ()) -> Path:
    """The folder of a set, which is drawn unless it is there. `only` previews some frames."""
    out = root / name
    if (out / "done").exists():
        return out
    if blender is None:
        raise SystemExit(f"{out} isn't complete: name a Python that has bpy with --bpy")
    (out / "truth").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if name.startswith("scan"):
            shoot = scan(data, name == "scan-vertical")
        else:
            with tarfile.open(data / "ict-facekit.tar.xz") as archive:
                archive.extractall(scratch, filter="data")
            kit = next(scratch.rglob("vertex_indices.json")).parent
            shoot = ict(data, kit, out, name == "eyes")
        write_calibration(out / "calibration.yml", shoot.cameras)
        for frame, points in enumerate(shoot.truth):
            write_ply(out / f"truth/{frame:04}.ply", 1000 * points, shoot.triangles)
        film(shoot, out, blender, scratch, only or range(len(shoot.truth)))
    if not only:
        (out / "done").touch()
    return out


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    data = os.environ.get("MIMIQUE_DATA", REPOSITORY.parent / "shared/data")
    parser.add_argument("out", type=Path, help="the folder that gets a folder for each set")
    parser.add_argument("--data", type=Path, default=data, help="the folder of test data")
    parser.add_argument("--bpy", type=Path, required=True, help="a Python that has bpy")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--frames", nargs="+", type=int, default=(), help="draw only these")
    arguments = parser.parse_args()
    for name in arguments.sets:
        print(make(name, arguments.out, arguments.data, arguments.bpy, arguments.frames))


if __name__ == "__main__":
    main()

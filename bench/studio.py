"""Times the studio on the ICT rig and a ten-minute clip, with `mimique studio --measure`."""

import argparse
import json
import statistics
import subprocess
import sys
import tarfile
import tempfile
import wave
from pathlib import Path
from typing import Any

import numpy as np

import rigs
import takes
from harness import parse, row

SECONDS, FPS, RATE = 600, 60, 16_000
PHONES = ["M", "AA", "S", "IY", "T", "OW", "F", "AH", "L", "SIL"]
IMPORT = """
import sys, time, bpy
start = time.perf_counter()
bpy.ops.import_scene.gltf(filepath=sys.argv[1])
bpy.context.evaluated_depsgraph_get()
print("seconds", time.perf_counter() - start)
"""


def run(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def write_clip(program: Path, data: Path, ict: rigs.Rig, work: Path) -> Path:
    """A Live Link take, repeated, with a key on every frame and synthetic sound and phones."""
    recorded = takes.read_live_link(data / "live-link/S07-001.csv", ict)
    frames = np.arange(SECONDS * FPS + 1)
    noise = np.random.default_rng(1).uniform(0, 0.002, (len(frames), len(ict.controls)))
    table = np.column_stack([frames / FPS, 0.998 * recorded[frames % len(recorded)] + noise])
    header = ",".join(["time", *ict.controls])
    np.savetxt(work / "clip.csv", table, "%.6f", ",", header=header, comments="")
    path = work / "clip.json"
    run(program, "convert", work / "clip.csv", "-o", path)

    times = np.arange(SECONDS * RATE) / RATE
    voice = np.sin(2 * np.pi * 140 * times) * np.sin(2 * np.pi * 2 * times) ** 2
    with wave.open(str(work / "voice.wav"), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((12_000 * voice).astype("<i2").tobytes())
    clip = json.loads(path.read_text())
    clip["audio"] = "voice.wav"
    clip["words"] = [{"label": "word", "span": [at, at + 0.9]} for at in range(SECONDS)]
    clip["phones"] = [
        {"label": PHONES[at % 10], "span": [at / 10, (at + 1) / 10]} for at in range(10 * SECONDS)
    ]
    path.write_text(json.dumps(clip))
    return path


def measure(program: Path, *files: Path) -> dict[str, Any]:
    return dict(json.loads(run(program, "studio", *files, "--measure")))


def frames_row(name: str, times: dict[str, float], target: int) -> bool:
    ours = f"{times['median_ms']:.1f} ms, and 95% within {times['p95_ms']:.1f}"
    return row(name, ours, "", f"under {target} ms", times["median_ms"] < target)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bpy", type=Path, help="a Python with bpy, to time Blender's import too")
    arguments = parse(parser)
    program = arguments.program
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with tarfile.open(arguments.data / "ict-facekit.tar.xz") as archive:
            archive.extractall(work, filter="data")
        shapes, rig, model = work / "ict-facekit/rig", work / "ict.glb", work / "model.glb"
        run(program, "convert", shapes, "-o", rig)
        run(program, "muscle", "build", rig, "--tetrahedra", 5000, "--poses", 400, "-o", model)
        clip = write_clip(program, arguments.data, rigs.read_ict(shapes), work)

        alone = measure(program, rig)
        seconds, beside = alone["open_seconds"], ""
        if arguments.bpy:
            outputs = [run(arguments.bpy, "-c", IMPORT, rig) for _ in range(3)]
            theirs = statistics.median(float(o.split("seconds")[1].split()[0]) for o in outputs)
            beside = f"Blender: {theirs:.2f} s, {theirs / seconds:.1f}×"
        long, muscles = measure(program, rig, clip), measure(program, model, clip)

    print("| Measure | Mimique | Beside it | Target |\n|---|---|---|---|")
    met = [
        row(
            "Open the rig, to its first picture",
            f"{seconds:.2f} s",
            beside,
            "under 2 s",
            seconds < 2,
        ),
        row("Open the rig and the clip", f"{long['open_seconds']:.2f} s", "", "", met=True),
        frames_row("A frame of playback", long["play"], 4),
        frames_row("A frame of zooming the timeline", long["zoom"], 4),
        frames_row("A step of dragging a key", long["drag_key"], 16),
        frames_row("A step of dragging a phone's edge", long["drag_phone"], 16),
        frames_row("A step of dragging skin", long["drag_skin"], 16),
        frames_row("The same on a muscle rig", muscles["drag_skin"], 16),
        frames_row("A step of a bandage brush", long["drag_brush"], 16),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())

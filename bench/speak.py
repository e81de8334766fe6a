"""Times `mimique speak` on a game's worth of lines, on a rerun, and on an hour-long take."""

import argparse
import csv
import itertools
import json
import subprocess
import sys
import tarfile
import tempfile
import wave
from dataclasses import dataclass
from pathlib import Path

from align_baseline import read_samples
from harness import Cost, parse, row, timed

EMOTIONS = ["neutral", "happy", "sad", "angry", "afraid", "disgusted", "surprised", "flirting"]
RATE = 16_000


@dataclass(frozen=True)
class Recording:
    path: Path
    text: str
    samples: bytes

    @property
    def seconds(self) -> float:
        return len(self.samples) / 2 / RATE


def recordings(data: Path) -> list[Recording]:
    """The utterances of about three seconds."""
    found = []
    for corpus in ["timit", "arctic"]:
        for path in sorted((data / "speech" / corpus).glob("*/*.wav")):
            text = path.with_suffix(".txt").read_text().split(maxsplit=2)[2].strip()
            found.append(Recording(path.resolve(), text, read_samples(path)))
    return [recording for recording in found if 2.4 < recording.seconds < 3.8]


def write_script(path: Path, lines: list[Recording]) -> None:
    with path.open("w", newline="") as file:
        script = csv.writer(file)
        script.writerow(["id", "audio", "text", "emotion"])
        for number, (line, emotion) in enumerate(zip(lines, itertools.cycle(EMOTIONS))):
            script.writerow([f"line_{number:05}", line.path, line.text, emotion])


def write_take(path: Path, lines: list[Recording]) -> None:
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes(b"".join(line.samples for line in lines))
    path.with_suffix(".txt").write_text("\n".join(line.text for line in lines))


def report(job: str, cost: Cost, most_seconds: float | None) -> bool:
    target = "under 1 GB" if most_seconds is None else f"{most_seconds:.0f} s, under 1 GB"
    met = cost.megabytes < 1000 and (most_seconds is None or cost.seconds <= most_seconds)
    return row(job, f"{cost.seconds:.1f} s", f"{cost.megabytes:.0f} MB", target, met)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=10_000)
    arguments = parse(parser)
    lines = list(itertools.islice(itertools.cycle(recordings(arguments.data)), arguments.lines))
    mean = sum(line.seconds for line in lines) / len(lines)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with tarfile.open(arguments.data / "ict-facekit.tar.xz") as archive:
            archive.extractall(work, filter="data")
        rig = work / "ict.glb"
        timed([arguments.program, "convert", work / "ict-facekit/rig", "-o", rig], 1)
        write_script(work / "script.csv", lines)
        write_take(work / "hour.wav", lines[: round(3600 / mean)])
        speak = [arguments.program, "speak", "--rig", rig, "--threads", "2"]
        batch = [*speak, work / "script.csv", "-o", f"{work}/clips/"]
        print("| Job | Time | Memory | Target |\n|---|---|---|---|")
        met = report(f"{len(lines):,} lines of {mean:.1f} s", timed(batch, 1), 0.012 * len(lines))
        met &= report("The same again, with nothing changed", timed(batch, 1), None)
        hour = [*speak, work / "hour.wav", "-o", work / "hour.json"]
        met &= report("An hour in one take, on one core", timed(hour, 1), None)
        summary = subprocess.run([*map(str, batch), "--json"], capture_output=True, check=True)
        results = json.loads(summary.stdout)["results"]
        if any(result["analysis"] != "align" for result in results):
            sys.exit("some lines weren't aligned, so the times above mean little")
    sys.exit(0 if met else 1)


if __name__ == "__main__":
    main()

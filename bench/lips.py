"""Measures the lips that `mimique speak` gives the ICT rig, and prints the table in docs/acting.md.

The rig is posed in NumPy and judged by TIMIT's own phone labels, which Mimique never sees.
It needs NumPy, SciPy, GNU time, the test data and the `english` asset.
"""

import argparse
import json
import shutil
import sys
import tarfile
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import rigs
from harness import parse, timed
from rigs import Floats

FPS = 30
EMOTIONS = ["neutral", "happy", "sad", "angry", "afraid", "disgusted", "surprised", "flirting"]
UPPER, LOWER = [61, 62, 63], [67, 66, 65]
INCISOR = 18074
"""A vertex on the edge of an upper front tooth."""
SHUT = {"p", "b", "m", "em", "pcl", "bcl"}
BITTEN = {"f", "v"}
OPEN = {"aa", "ae", "ao", "aw", "ay"}
LATE_SECONDS = 0.15


@dataclass(frozen=True)
class Phone:
    label: str
    start: float
    end: float

    def frames(self, late: float) -> slice:
        """The frames that are the nearest to some moment of it."""
        return slice(round((self.start + late) * FPS), round((self.end + late) * FPS) + 1)


def read_phones(path: Path) -> list[Phone]:
    """TIMIT's labels, with each stop joined to its closure."""
    phones: list[Phone] = []
    for row in path.read_text().splitlines():
        start, end, label = row.split()
        phone = Phone(label, int(start) / 16_000, int(end) / 16_000)
        if phones and phones[-1].label == f"{label}cl":
            phone = replace(phone, start=phones.pop().start)
        phones.append(phone)
    return phones


class Lips:
    """The ICT rig's inner lip landmarks and one tooth, in millimetres."""

    def __init__(self, kit: Path) -> None:
        marks = json.loads((kit / "vertex_indices.json").read_text())["idx_to_landmark_verts"]
        kept = [*(marks[mark] for mark in UPPER + LOWER), INCISOR]
        ict = rigs.read_ict(kit / "rig")
        self.rig = replace(ict, neutral=ict.neutral[kept] * 10, offsets=ict.offsets[:, kept] * 10)
        self.resting_gaps = self.rig.neutral[:3, 1] - self.rig.neutral[3:6, 1]

    def play(self, clip: Path) -> Floats:
        names = clip.read_text().partition("\n")[0].split(",")
        columns = [names.index(control) for control in self.rig.controls]
        return self.rig.pose(np.loadtxt(clip, delimiter=",", skiprows=1, usecols=columns))

    def report(self, name: str, clips: Path, labels: dict[str, list[Phone]], late: float) -> bool:
        """Prints a row, and says whether it meets the targets."""
        shut, bitten, openings, least = [], [], [], np.inf
        for line, phones in labels.items():
            points = self.play(clips / f"{line}.csv")
            gaps = points[:, :3, 1] - points[:, 3:6, 1]
            beyond = gaps - self.resting_gaps
            bite = np.linalg.norm(points[:, 4, 1:] - points[:, 6, 1:], axis=1)
            least = min(least, gaps.min())
            for phone in phones:
                frames = phone.frames(late)
                if phone.label in SHUT:
                    shut.append((np.abs(beyond[frames]) <= 0.5).all(axis=1).any())
                elif phone.label in BITTEN:
                    bitten.append((bite[frames] <= 3).any())
                elif phone.label in OPEN:
                    middle = round(((phone.start + phone.end) / 2 + late) * FPS)
                    openings.append(beyond[min(middle, len(beyond) - 1)].mean())
        opened = [opening >= 3 for opening in openings]
        shares = [f"{np.mean(hits):.1%} of {len(hits)}" for hits in (shut, bitten, opened)]
        lengths = f"{np.median(openings):.1f} mm | {least:.2f} mm"
        print(f"| {name} | {' | '.join(shares)} | {lengths} |", flush=True)
        return bool(np.mean(shut) >= 0.98 and np.mean(opened) >= 0.9 and least >= 0)


def main() -> None:
    arguments = parse(argparse.ArgumentParser(description=__doc__))
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with tarfile.open(arguments.data / "ict-facekit.tar.xz") as archive:
            archive.extractall(work, filter="data")
        lips, rig, lines = Lips(work / "ict-facekit"), work / "ict.glb", work / "lines"
        timed([arguments.program, "convert", work / "ict-facekit/rig", "-o", rig], 1)
        lines.mkdir()
        labels = {}
        for audio in sorted((arguments.data / "speech/timit").glob("*/*.wav")):
            line = f"{audio.parent.name}-{audio.stem}"
            labels[line] = read_phones(audio.with_suffix(".phn"))
            for suffix in (".wav", ".txt"):
                shutil.copyfile(audio.with_suffix(suffix), lines / f"{line}{suffix}")

        def speak(name: str, *flags: str) -> Path:
            common = ["--rig", rig, "--fps", FPS, "--format", "csv", "-o", f"{work / name}/"]
            timed([arguments.program, "speak", lines, *common, *flags], 1)
            return work / name

        print("| Run | P, B, M shut | F, V on the teeth | Open vowels apart | Median | Least gap |")
        print("|---|---|---|---|---|---|\n| Target | 98% | | 90% | | 0 mm |")
        met = [lips.report(name, speak(name, "--emotion", name), labels, 0) for name in EMOTIONS]
        for method, name in (("recognize", "no transcript"), ("signal", "no model")):
            lips.report(f"neutral, {name}", speak(method, "--analysis", method), labels, 0)
        # What a face that is out of step scores shows how much of each figure is chance.
        lips.report(
            f"neutral, labels {LATE_SECONDS} s late", work / "neutral", labels, LATE_SECONDS
        )
    sys.exit(not all(met))


if __name__ == "__main__":
    main()

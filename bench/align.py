"""Phone timing and recognition on the TIMIT sample, beside PocketSphinx.

Needs `pocketsphinx`, `praatio` and the `english` asset. docs/speech-analysis.md defines the measures.
"""

import argparse
import json
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from praatio import textgrid  # type: ignore[import-untyped]

from align_baseline import read_samples
from harness import REPEATS, parse, row, timed

Phone = tuple[str, float, float]
Lines = dict[str, list[Phone]]

RATE = 16_000
BILABIALS = {"p", "b", "m"}
# Lee and Hon's 39 classes.
FOLDED = {
    "ao": "aa", "ax": "ah", "ax-h": "ah", "axr": "er", "hv": "hh", "ix": "ih", "el": "l",
    "em": "m", "en": "n", "nx": "n", "eng": "ng", "zh": "sh", "ux": "uw",
}  # fmt: skip
UNSCORED = {"", "sil", "h#", "pau", "epi", "q", "+nsn+", "+spn+"}
RELEASES = {"tcl": ("t", "ch"), "dcl": ("d", "jh")}


def folded(phones: list[Phone]) -> list[Phone]:
    named = [(name.lower().rstrip("012"), start, end) for name, start, end in phones]
    return [(FOLDED.get(name, name), a, b) for name, a, b in named if name not in UNSCORED]


def read_labels(path: Path) -> list[Phone]:
    """A stop starts with its closure, which TIMIT labels apart from its release."""
    phones: list[Phone] = []
    before = ""
    for line in path.read_text().splitlines():
        start, end, name = line.split()
        if before.endswith("cl") and name in RELEASES.get(before, (before[0],)):
            phones[-1] = (name, phones[-1][1], int(end) / RATE)
        else:
            phones.append((name.removesuffix("cl"), int(start) / RATE, int(end) / RATE))
        before = name
    return folded(phones)


def read_textgrid(path: Path) -> list[Phone]:
    tier = textgrid.openTextgrid(str(path), includeEmptyIntervals=False).getTier("phones")
    return folded([(label, start, end) for start, end, label in tier.entries])


def matches(truth: list[Phone], found: list[Phone]) -> list[tuple[Phone, Phone]]:
    """The equal phones that the least edit distance pairs."""
    table = [list(range(len(found) + 1))]
    for i, a in enumerate(truth):
        table.append([i + 1])
        for j, b in enumerate(found):
            paired = table[i][j] + (a[0] != b[0])
            table[i + 1].append(min(paired, table[i][j + 1] + 1, table[i + 1][j] + 1))
    pairs, i, j = [], len(truth), len(found)
    while i and j:
        a, b = truth[i - 1], found[j - 1]
        if table[i][j] == table[i - 1][j - 1] + (a[0] != b[0]):
            pairs += [(a, b)] if a[0] == b[0] else []
            i, j = i - 1, j - 1
        elif table[i][j] == table[i - 1][j] + 1:
            i -= 1
        else:
            j -= 1
    return pairs


def onset_errors(truth: Lines, found: Lines) -> list[float]:
    return [1000 * abs(a[1] - b[1]) for line in truth for a, b in matches(truth[line], found[line])]


def overlapped(these: Lines, those: Lines) -> float:
    """The share of P, B and M among `these` that overlap one among `those`."""
    return statistics.mean(
        any(b[0] in BILABIALS and max(a[1], b[1]) < min(a[2], b[2]) for b in those[line])
        for line in these
        for a in these[line]
        if a[0] in BILABIALS
    )


def gather(timit: Path, folder: Path) -> tuple[Lines, float]:
    """Copies the lines into one folder, and returns their labels and their length in seconds."""
    folder.mkdir()
    truth, seconds = {}, 0.0
    for audio in sorted(timit.glob("*/*.wav")):
        name = f"{audio.parent.name}-{audio.stem}"
        shutil.copy(audio, folder / f"{name}.wav")
        text = audio.with_suffix(".txt").read_text().split(maxsplit=2)[2]
        (folder / f"{name}.txt").write_text(text)
        truth[name] = read_labels(audio.with_suffix(".phn"))
        seconds += len(read_samples(audio)) / 2 / RATE
    return truth, seconds


def ours(program: Path, lines: Path, analysis: str, repeats: int) -> tuple[Lines, float]:
    """Each run has a new output folder, so that none reuses the work of the last."""
    seconds = []
    for repeat in range(repeats):
        output = lines.with_name(f"{analysis}-{repeat}")
        flags = ["--format", "textgrid", "--analysis", analysis, "--threads", 1, "-o", f"{output}/"]
        seconds.append(timed([program, "speak", lines, *flags], 1).seconds)
    found = {path.stem: read_textgrid(path) for path in output.glob("*.TextGrid")}
    return found, statistics.median(seconds)


def peer(lines: Path, analysis: str, repeats: int) -> tuple[Lines, float]:
    script, output = Path(__file__).with_name("align_baseline.py"), lines.with_name("peer.json")
    cost = timed([sys.executable, script, analysis, lines, output], repeats)
    found = json.loads(output.read_text())
    return {line: folded(phones) for line, phones in found.items()}, cost.seconds


def alignment(program: Path, lines: Path, truth: Lines, length: float) -> list[bool]:
    found, seconds = ours(program, lines, "align", REPEATS)
    theirs, their_seconds = peer(lines, "align", 3)
    errors = [onset_errors(truth, phones) for phones in (found, theirs)]
    mean, their_mean = (statistics.mean(each) for each in errors)
    close = [f"{statistics.mean(error <= 20 for error in each):.0%}" for each in errors]
    ratio = their_seconds / seconds
    speeds = f"{length / seconds:.0f}, {ratio:.1f}×", f"{length / their_seconds:.0f}"
    return [
        row("Mean onset error", f"{mean:.1f} ms", f"{their_mean:.1f} ms", "14 ms", mean <= 14),
        row("Onsets within 20 ms", close[0], close[1], "", True),
        row("Phones paired", str(len(errors[0])), str(len(errors[1])), "", True),
        row("Alignment, times real time", *speeds, "at least 10×", ratio >= 10),
    ]


def recognition(program: Path, lines: Path, truth: Lines, length: float) -> list[bool]:
    found, seconds = ours(program, lines, "recognize", REPEATS)
    theirs, their_seconds = peer(lines, "recognize", 1)
    signal, _ = ours(program, lines, "signal", 1)
    recall, their_recall = overlapped(truth, found), overlapped(truth, theirs)
    real, their_real = overlapped(found, truth), overlapped(theirs, truth)
    speeds = f"{length / seconds:.0f}", f"{length / their_seconds:.0f}"
    rough = f"{overlapped(truth, signal):.0%}, {overlapped(signal, truth):.0%}"
    return [
        row("P, B and M recognised", f"{recall:.1%}", f"{their_recall:.1%}", "80%", recall >= 0.8),
        row("Those reported that are real", f"{real:.1%}", f"{their_real:.1%}", "70%", real >= 0.7),
        row("Recognition, times real time", *speeds, "", True),
        row("P, B and M from the signal: found, real", rough, "", "", True),
    ]


def main() -> None:
    arguments = parse(argparse.ArgumentParser(description=__doc__))
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        lines = Path(scratch) / "lines"
        truth, length = gather(arguments.data / "speech/timit", lines)
        print("| Measure | Mimique | PocketSphinx | Target |\n|---|---|---|---|")
        met = alignment(arguments.program, lines, truth, length)
        met += recognition(arguments.program, lines, truth, length)
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()

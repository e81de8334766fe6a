"""Measures `mimique live` on loopback: its delay on the ICT rig, and its filter."""

import argparse
import csv
import gzip
import json
import socket
import struct
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pythonosc.osc_packet import OscPacket
from scipy.signal import lfilter

from harness import parse, row
from rigs import Floats

APPLY = b"/VMC/Ext/Blend/Apply"


def exchange(
    command: Sequence[object], packets: Sequence[bytes], period: float
) -> tuple[Floats, list[list[bytes]], str]:
    """The milliseconds from each send to the end of its answer, the answers, and the summary."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as ours:
        ours.bind(("127.0.0.1", 0))
        ours.settimeout(30)
        flags = f"--listen 0 --send {ours.getsockname()[1]} --idle 2 --json --quiet".split()
        pipe = subprocess.PIPE
        with subprocess.Popen([*map(str, command), *flags], stdout=pipe, stderr=pipe) as live:
            assert live.stderr is not None
            first = live.stderr.readline().decode()
            if not first.startswith("listening on"):
                sys.exit(first)
            theirs = ("127.0.0.1", int(first.rpartition(":")[2]))
            delays, answers = [], []
            for packet in packets:
                time.sleep(period)
                start = time.perf_counter()
                ours.sendto(packet, theirs)
                answer = [ours.recv(1500)]
                while APPLY not in answer[-1]:
                    answer.append(ours.recv(1500))
                delays.append(1000 * (time.perf_counter() - start))
                answers.append(answer)
            return np.array(delays), answers, live.communicate()[0].decode()


def delay(program: Path, rig: Path, data: Path, count: int) -> bool:
    stored = gzip.decompress((data / "live-link/dao.gesichter").read_bytes())
    packets = [stored[start + 4 : start + 324] for start in range(5, len(stored), 324)]
    packets = [packets[index % len(packets)] for index in range(count)]
    delays, _, summary = exchange([program, "live", rig, "--latency"], packets, 1 / 60)
    median, slow = np.percentile(delays, [50, 99])
    inside = json.loads(summary)["results"][0]["latency_ms"]["median"]
    ours = f"{median:.2f} ms; 99% within {slow:.2f} ms; {inside:.2f} ms from its arrival"
    return row("From the send to a posed mesh", ours, "", "under 2 ms", median < 2)


def filtered(program: Path, rig: Path, names: list[str], weights: Floats) -> Floats:
    """What comes back for weights that are sent as Live Link packets, 30 a second."""
    head = b"\x06" + 2 * (struct.pack(">i", 2) + b"me")
    packets = [
        head + struct.pack(">ifiiB61f", 2 * index, 0, 60, 1, 61, *frame, *9 * [0])
        for index, frame in enumerate(weights)
    ]
    rows = []
    for answer in exchange([program, "live", rig], packets, 0)[1]:
        messages = [timed.message for datagram in answer for timed in OscPacket(datagram).messages]
        values = dict(each.params for each in messages if each.address.endswith("Blend/Val"))
        rows.append([values[name] for name in names])
    return np.array(rows)


def filtering(program: Path, work: Path, data: Path) -> bool:
    with (data / "live-link/alex_rom_3.csv").open() as file:
        header, *rows = csv.reader(file)
    real = np.array([cells[2:54] for cells in rows if len(cells) == 63], dtype=float)
    names = header[2:54]
    # A packet has these two pairs the other way round.
    names[15:17], names[21:23] = names[16:14:-1], names[22:20:-1]
    (work / "triangle").mkdir()
    for name in ["neutral", *names]:
        top = 20 if name == "neutral" else 22
        (work / f"triangle/{name}.obj").write_text(f"v 0 0 0\nv 15 0 0\nv 0 {top} 0\nf 1 2 3\n")
    rig = work / "triangle.glb"
    run(program, "convert", work / "triangle", "--units", "cm", "-o", rig)

    windows = sliding_window_view(real, 9, axis=0)
    is_held = np.ptp(windows, axis=2) < 0.02
    is_peak = (real[4:-4] == windows.max(axis=2)) & (real[4:-4] > 0.6)
    is_peak &= np.ptp(windows, axis=2) > 0.3
    is_peak[:, [not name.startswith("EyeBlink") for name in names]] = False

    def jitter(weights: Floats) -> float:
        return float(np.sqrt(np.mean(np.diff(weights, 2, axis=0)[3:-3][is_held] ** 2)))

    def peaks(weights: Floats) -> Floats:
        return np.array(sliding_window_view(weights, 3, axis=0).max(axis=2)[3:-3][is_peak])

    met = True
    for label, noise in [("as recorded", 0.0), ("with added noise", 0.02)]:
        sent = np.clip(real + np.random.default_rng(1).normal(0, noise, real.shape), 0, 1)
        ours = filtered(program, rig, names, sent)
        # The baseline is the moving average that leaves no more jitter than ours.
        shares = np.linspace(1, 0.02, 99)
        averages = (lfilter([a], [1, a - 1], sent - sent[0], axis=0) + sent[0] for a in shares)
        theirs = next((each for each in averages if jitter(each) <= jitter(ours)), sent)
        left = [jitter(each) / jitter(sent) for each in (ours, theirs)]
        lost = [float(np.max(peaks(sent) - peaks(each))) for each in (ours, theirs)]
        met &= row(f"Jitter left, {label}", *two(left, 2), "at most 0.5", left[0] <= 0.5)
        measure = f"Most lost of {is_peak.sum()} blink peaks, {label}"
        met &= row(measure, *two(lost, 3), "at most 0.05", lost[0] <= 0.05)
    return met


def two(numbers: Sequence[float], places: int) -> tuple[str, str]:
    return f"{numbers[0]:.{places}f}", f"{numbers[1]:.{places}f}"


def run(*command: object) -> None:
    subprocess.run([*map(str, command), "--quiet"], check=True, stderr=subprocess.DEVNULL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packets", type=int, default=1800, help="how many are timed")
    arguments = parse(parser)
    program, data = arguments.program, arguments.data
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        with tarfile.open(data / "ict-facekit.tar.xz") as archive:
            archive.extractall(work)
        run(program, "convert", work / "ict-facekit/rig", "-o", work / "ict.glb")
        print("| Measure | Mimique | Moving average | Target |\n|---|---|---|---|")
        met = [delay(program, work / "ict.glb", data, arguments.packets)]
        met.append(filtering(program, work, data))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())

"""PocketSphinx over a folder of 16 kHz WAV files: `align_baseline.py align|recognize DIR OUT.json`."""

import json
import re
import sys
import wave
from pathlib import Path

from pocketsphinx import Decoder, get_model_path  # type: ignore[import-untyped]

Phones = list[tuple[str, float, float]]
FRAME = 0.01


def read_samples(path: Path) -> bytes:
    """One of the sample's files is NIST SPHERE, though it is named `.wav`."""
    data = path.read_bytes()
    if data.startswith(b"NIST_1A"):
        return data[int(data[8:16]) :]
    with wave.open(str(path)) as file:
        return bytes(file.readframes(file.getnframes()))


def decode(decoder: Decoder, samples: bytes) -> None:
    decoder.start_utt()
    decoder.process_raw(samples, full_utt=True)
    decoder.end_utt()


def align(decoder: Decoder, samples: bytes, text: str) -> Phones:
    """Its two passes: words, and then phones. Words that its dictionary lacks are left out."""
    words = [word for word in re.findall(r"[a-z']+", text.lower()) if decoder.lookup_word(word)]
    decoder.set_align_text(" ".join(words))
    decode(decoder, samples)
    try:
        decoder.set_alignment()
        decode(decoder, samples)
    except RuntimeError:
        return []
    phones = decoder.get_alignment().phones()
    return [(p.name, p.start * FRAME, (p.start + p.duration) * FRAME) for p in phones]


def recognize(decoder: Decoder, samples: bytes) -> Phones:
    decode(decoder, samples)
    return [(p.word, p.start_frame * FRAME, (p.end_frame + 1) * FRAME) for p in decoder.seg()]


def main() -> None:
    mode, folder, output = sys.argv[1:]
    if mode == "align":
        decoder = Decoder(lm=None, bestpath=False, loglevel="FATAL")
    else:
        phones = get_model_path("en-us/en-us-phone.lm.bin")
        decoder = Decoder(
            lm=None, allphone=phones, lw=2.0, beam=1e-20, pbeam=1e-20, loglevel="FATAL"
        )
    found = {}
    for path in sorted(Path(folder).glob("*.wav")):
        samples = read_samples(path)
        if mode == "align":
            found[path.stem] = align(decoder, samples, path.with_suffix(".txt").read_text())
        else:
            found[path.stem] = recognize(decoder, samples)
    Path(output).write_text(json.dumps(found))


if __name__ == "__main__":
    main()

"""From a line of dialogue to a performance."""

from __future__ import annotations

import os
import pathlib
from typing import Any, Literal

from . import _arrays, _mimique
from ._call import Path, Progress, options
from ._clip import Clip
from ._errors import bad_input, bad_usage, warn
from ._numpy import ArrayLike, NDArray, np
from ._rig import RigLike, as_rig

MOST_CHANNELS = 64


class Speech(Clip):
    """A clip that `speak` made, with what the analysis made of the line."""

    __module__ = "mimique"
    analysis: str
    """The method that gave its phones."""
    confidence: float | None
    """How well the text fits the sound, from 0 to 1, if they were aligned."""
    doubt: str | None
    """Why someone should listen to it, if they should."""
    transcript: str | None
    """The words that Whisper heard."""
    voice: tuple[NDArray[np.float32], int] | None
    """The samples and the rate of the synthetic voice, for a line that had no recording."""

    def __reduce__(self) -> tuple[Any, ...]:
        facts = {name: getattr(self, name) for name in Speech.__annotations__}
        return _speech, (Clip._of(self._native), facts)


def _speech(clip: Clip, facts: dict[str, Any]) -> Speech:
    speech = object.__new__(Speech)
    vars(speech).update(facts, _native=clip._native)
    return speech


def _samples(audio: ArrayLike) -> NDArray[np.float32]:
    """Samples × channels, with full scale at 1."""
    samples = _arrays.singles(audio, "audio", ("samples",), ("samples", "channels"))
    if samples.ndim == 2 and samples.shape[1] > MOST_CHANNELS:
        raise bad_input(f"audio has {samples.shape[1]} channels", "give samples × channels")
    kind = np.asarray(audio).dtype
    if kind.kind in "iu":
        half = 2.0 ** (8 * kind.itemsize - 1)
        samples = (samples / half - (kind.kind == "u")).astype(np.float32)
    return samples if samples.ndim == 2 else samples[:, None]


def speak(
    audio: Path | ArrayLike | None = None,
    text: str | None = None,
    rig: RigLike | None = None,
    *,
    sample_rate: int | None = None,
    fps: float | None = None,
    emotion: str | None = None,
    intensity: float | None = None,
    seed: int = 0,
    id: str | None = None,
    strength: float = 1.0,
    jaw: float = 1.0,
    lips: float = 1.0,
    tongue: float = 1.0,
    offset: float = 0.0,
    gestures: float = 1.0,
    tolerance: float = 0.01,
    analysis: Literal["auto", "align", "recognize", "signal", "textgrid", "text"] = "auto",
    language: Path | None = None,
    lexicon: Path | None = None,
    phones: Path | None = None,
    whisper: Path | None = None,
    voice: Path | bool = True,
    emotions: Path | None = None,
    phoneme_map: Path | None = None,
    progress: Progress | None = None,
) -> Speech:
    """Turns a recording, a text or both into lip sync, gestures and emotion.

    audio: A file, or samples at `sample_rate`: floats from -1 to 1, or integers as a WAV holds.
    text: The words, with any tags. By default it is the `.txt` or `.lab` beside a file.
    rig: The rig to perform on. Without one, the curves are ARKit's.
    fps: The rate at which it will be shown. Closures and blinks fall on its frames.
    emotion, intensity: Such as `angry` or `angry.stern`, and how strongly it shows.
    seed, id: Together they choose the acting. The id is by default the file's stem.
    strength, jaw, lips, tongue: Factors on the whole mouth's effort, and on each part's.
    offset: Seconds by which the face follows the sound.
    gestures: The size of brow raises, nods and glances. 0 turns them and blinks off.
    tolerance: How far the sparse keys may stray from the full curves.
    analysis: Where the phones come from.
    language, lexicon: A language's code or file, and a file of your own pronunciations.
    phones: A TextGrid that replaces the analysis.
    whisper: A Whisper model's size, name or folder, to transcribe a line that has no text.
    voice: For a line with no recording: a Piper model, True for eSpeak NG, or False for none.
    emotions, phoneme_map: A folder of emotion files, and a map on top of the rig's.
    """
    file = pathlib.Path(audio) if isinstance(audio, str | os.PathLike) else None
    samples = None if audio is None or isinstance(audio, str | os.PathLike) else _samples(audio)
    if (samples is None) != (sample_rate is None):
        raise bad_usage("sample_rate goes with an array of samples", "give both, or neither")
    if audio is None and text is None and phones is None:
        raise bad_usage("there is nothing to speak", "give audio, text or both")
    given = options(
        file=file,
        samples=samples,
        sample_rate=sample_rate,
        text=text,
        fps=fps,
        emotion=emotion,
        intensity=intensity,
        seed=seed,
        strength=strength,
        jaw=jaw,
        lips=lips,
        tongue=tongue,
        offset=offset,
        gestures=gestures,
        tolerance=tolerance,
        analysis=analysis,
        language=None if language is None else os.fspath(language),
        lexicon=lexicon,
        phones=phones,
        whisper=None if whisper is None else os.fspath(whisper),
        voice=None if isinstance(voice, bool) else voice,
        no_voice=voice is False,
        emotions=emotions,
        phoneme_map=phoneme_map,
        progress=progress,
    )
    native = None if rig is None else as_rig(rig)._native
    clip, facts = _mimique.speak(native, id or (file.stem if file else "line"), given)
    if facts["doubt"]:
        warn("guessed", file, facts["doubt"])
    return _speech(Clip._of(clip), facts)

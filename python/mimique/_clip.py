"""A performance as named curves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from . import _arrays, _mimique, _pickle
from ._arrays import Values
from ._call import Path, options
from ._errors import bad_usage
from ._numpy import ArrayLike, np
from ._rig import RigLike, as_rig


class Interval(NamedTuple):
    """A word or a phone, with its times in seconds."""

    start: float
    end: float
    label: str


class Clip:
    """Named curves in seconds from zero, and the head's pose.

    A head pose is a row of seven: a translation in metres, then a quaternion as x, y, z, w. It
    moves the posed rig about its origin.
    """

    __module__ = "mimique"

    def __init__(
        self,
        curves: Mapping[str, ArrayLike],
        *,
        fps: float | None = None,
        times: ArrayLike | None = None,
        head: ArrayLike | None = None,
    ) -> None:
        """Makes a clip of straight lines between samples.

        curves: Each control's value in each frame.
        fps: The frames' rate. With `times`, it is only the rate at which the clip is exported.
        times: Each frame's time, where they aren't evenly spaced.
        head: The head's pose in each frame, frames × 7.
        """
        if fps is None and times is None:
            raise bad_usage("the samples have no timing", "give fps or times")
        seconds = None if times is None else _arrays.doubles(times, "times", ("frames",))
        frames: int | str = "frames" if seconds is None else len(seconds)
        columns = []
        for name, values in curves.items():
            columns.append((name, _arrays.doubles(values, f"curve {name!r}", (frames,))))
            frames = len(columns[-1][1])
        poses = None if head is None else _arrays.doubles(head, "head", (frames, 7))
        self._native = _mimique.Clip.make(columns, seconds, poses, options(fps=fps))

    @classmethod
    def _of(cls, native: _mimique.Clip) -> Clip:
        clip = object.__new__(cls)
        clip._native = native
        return clip

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The curves' names, in the order of the columns of `values`."""
        return tuple(self._native.names())

    @property
    def duration(self) -> float:
        """The time of its last key, word or phone."""
        return self._native.duration()

    @property
    def fps(self) -> float:
        """The rate of `times`: its source's, or else 60."""
        return self._native.fps()

    @property
    def times(self) -> Values:
        """The time of each frame."""
        return self._native.times()

    @property
    def values(self) -> Values:
        """Each curve in each frame, frames × curves."""
        return self.sample(self.times)

    @property
    def head(self) -> Values | None:
        """The head's pose in each frame, frames × 7, or None if it has no keys."""
        return self.sample_head(self.times) if self._native.has_head() else None

    @property
    def words(self) -> list[Interval]:
        """The words that are spoken."""
        return [Interval(*word) for word in self._native.words()]

    @property
    def phones(self) -> list[Interval]:
        """The phones that are spoken, in ARPAbet."""
        return [Interval(*phone) for phone in self._native.phones()]

    def sample(self, times: ArrayLike) -> Values:
        """Each curve at any `times`: times × curves, or one row for one time."""
        at = _arrays.doubles(times, "times", ("times",), ())
        values = self._native.sample(at.ravel(), list(range(len(self.names))))
        return values.reshape(*at.shape, len(self.names))

    def sample_head(self, times: ArrayLike) -> Values:
        """The head's pose at any `times`: times × 7, or one row for one time."""
        at = _arrays.doubles(times, "times", ("times",), ())
        return self._native.sample_head(at.ravel()).reshape(*at.shape, 7)

    def curve(self, name: str) -> Values:
        """A curve's own keys, keys × 4: time, value, and the slopes per second in and out."""
        return self._native.keys(_arrays.position(name, self.names, "curve"))

    def on(self, rig: RigLike, *, mirror: bool = False, map: Path | None = None) -> Clip:
        """The clip with a curve for each control of `rig`, in its order and spelling.

        mirror: Whether left and right are swapped.
        map: A file that says which curve drives which control, over the built-in names.
        """
        return Clip._of(self._native.on(as_rig(rig)._native, options(mirror=mirror, map=map)))

    def save(
        self,
        path: Path,
        *,
        fps: float | None = None,
        format: str | None = None,
        node: str | None = None,
    ) -> None:
        """Writes it in the format of the path's extension. `Rig.save` writes it on a rig.

        node: What the curves of an `.anim` drive: Maya's blend shape node, or Unity's mesh.
        """
        self._native.save(path, options(fps=fps, format=format, node=node))

    def __getitem__(self, name: str) -> Values:
        """One curve in each frame."""
        index = _arrays.position(name, self.names, "curve")
        return np.ravel(self._native.sample(self.times, [index]))

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __repr__(self) -> str:
        return f"<mimique.{type(self).__name__}: {len(self.names)} curves, {self.duration:.2f} s>"

    def __deepcopy__(self, _: object) -> Clip:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickle.unpacked, (load_clip, "clip.json", _pickle.packed(self.save, "clip.json"))


ClipLike: TypeAlias = Clip | Path


def load_clip(
    path: Path,
    *,
    fps: float | None = None,
    animation: str | None = None,
    percent: bool | None = None,
) -> Clip:
    """Reads a clip, the animation in a scene file, or a display such as `builtin:yawn`.

    fps: The rate at which its frames pass, whatever it says itself.
    animation: The one to read from a file that has several.
    percent: Whether its weights run from 0 to 100. By default its values tell.
    """
    given = options(input_fps=fps, animation=animation, percent=percent)
    return Clip._of(_mimique.Clip.load(path, given))


def as_clip(clip: ClipLike) -> Clip:
    return clip if isinstance(clip, Clip) else load_clip(clip)

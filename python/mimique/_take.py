"""Observed points over time."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal, TypeAlias

from . import _arrays, _mimique
from ._arrays import Points, Values
from ._call import Path, Patterns, Units, Up, options, patterns
from ._clip import ClipLike, as_clip
from ._errors import bad_usage
from ._numpy import ArrayLike, DTypeLike, NDArray, np
from ._rig import Rig, RigLike, as_rig

Kind: TypeAlias = Literal["mesh", "markers", "cloud"]
# More points than this are a mesh, as they are in a `.npy` file.
MOST_MARKERS = 1000


def _is_ragged(frames: object) -> bool:
    return isinstance(frames, list | tuple) and len({np.shape(own) for own in frames}) > 1


class Take:
    """A moving mesh, markers or point clouds. Frames are read when they are asked for.

    `take[7]` is points × 3, `take[10:20]` is frames × points × 3, and `numpy.asarray(take)` is
    all of it. A marker that wasn't seen is NaN.
    """

    __module__ = "mimique"

    def __init__(
        self,
        frames: ArrayLike | Sequence[ArrayLike],
        *,
        fps: float | None = None,
        times: ArrayLike | None = None,
        kind: Kind | None = None,
        names: Sequence[str] = (),
        units: Units = "m",
        up: Up = "y",
    ) -> None:
        """Wraps an array, which isn't copied if it is contiguous float32. A memory map serves.

        frames: Frames × points × 3, or for clouds a list of points × 3.
        fps: Their rate. With neither this nor `times`, it is 60.
        times: Each frame's time in seconds, where they aren't evenly spaced.
        kind: By default it is markers if they have names, clouds if the frames differ in size,
            and otherwise a mesh.
        names: Each marker's name.
        units, up: What the array is in. The take gives metres with Y up.
        """
        arrays: list[Points]
        if isinstance(frames, list | tuple) and (
            kind == "cloud" or not kind and _is_ragged(frames)
        ):
            kind = "cloud"
            arrays = [_arrays.singles(own, "a cloud", ("points", 3))[None] for own in frames]
        else:
            arrays = [_arrays.singles(frames, "frames", ("frames", "points", 3))]
        count = sum(map(len, arrays))
        seconds = None if times is None else _arrays.doubles(times, "times", (count,))
        kind = kind or ("markers" if len(names) else "mesh")
        given = options(fps=fps, kind=kind, names=list(names), units=units, up=up)
        self._native = _mimique.Take.make(arrays, seconds, given)

    @classmethod
    def _of(cls, native: _mimique.Take) -> Take:
        take = object.__new__(cls)
        take._native = native
        return take

    @property
    def kind(self) -> str:
        """`mesh`, `markers` or `cloud`."""
        return self._native.kind()

    @property
    def fps(self) -> float | None:
        """Its rate, if its source or its maker stated one."""
        return self._native.fps()

    @property
    def times(self) -> Values:
        """The time of each frame, in seconds from the first."""
        return self._native.times()

    @property
    def start_frame(self) -> float | None:
        """Its source's number for the first frame, if it has one."""
        return self._native.start_frame()

    @property
    def names(self) -> tuple[str, ...]:
        """Each marker's name, if they have any."""
        return tuple(self._native.names())

    def save(self, path: Path, rig: RigLike | None = None, *, format: str | None = None) -> None:
        """Writes a cache or a marker file, or a folder of frames if `path` ends in /.

        rig: The rig whose units, axes and polygons the file gets. A baked take knows its own.
        """
        native = None if rig is None else as_rig(rig)._native
        self._native.save(path, native, options(format=format))

    def __len__(self) -> int:
        return self._native.size()[0]

    def __getitem__(self, index: int | np.integer[Any] | slice) -> Points:
        if not isinstance(index, slice):
            if not -len(self) <= index < len(self):
                raise IndexError(f"there is no frame {index} in a take of {len(self)}")
            return self._native.frame(int(index) % len(self), options())
        if self.kind == "cloud":
            raise bad_usage("clouds differ in size, so they make no one array", "read each frame")
        return self._native.frames(list(range(len(self))[index]), options())

    def __iter__(self) -> Iterator[Points]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a take's frames are read into a new array")
        return np.asarray(self[:], dtype)

    def __repr__(self) -> str:
        return "<mimique.Take: {} frames of {} points ({})>".format(*self._native.size(), self.kind)


TakeLike: TypeAlias = Take | Path | ArrayLike


def load_take(
    path: Path,
    rig: RigLike | None = None,
    *,
    fps: float | None = None,
    units: Units | None = None,
    up: Up | None = None,
    clouds: bool | None = None,
    objects: Patterns = (),
    range: tuple[int | None, int | None] | None = None,
) -> Take:
    """Opens a cache, a marker file, or a folder of frames or clouds. It keeps the file open.

    rig: The rig that it is for, whose units and axes a cache shares.
    fps: Its rate, whatever it says itself.
    units, up: Its own, whatever it or the rig says.
    clouds: Whether its frames share no points. By default they tell.
    objects: The objects to read from a scene that has several. By default it is all of them.
    range: The first and the last frame to read, by the file's own numbers.
    """
    native = None if rig is None else as_rig(rig)._native
    given = options(input_fps=fps, take_units=units, take_up=up, clouds=clouds, range=range)
    return Take._of(_mimique.Take.load(path, native, {**given, "objects": patterns(objects)}))


def bake(rig: RigLike, clip: ClipLike, *, fps: float | None = None) -> Take:
    """Plays `clip` on `rig`, head pose included. Frames are posed when they are read."""
    native = _mimique.Take.baked(as_rig(rig)._native, as_clip(clip)._native, options(fps=fps))
    return Take._of(native)


def as_take(take: TakeLike, rig: Rig | None, fps: float | None = None) -> Take:
    if isinstance(take, Take):
        if fps is not None:
            raise bad_usage("a Take has its own timing", "give fps where you make or load it")
        return take
    if isinstance(take, str | os.PathLike):
        return load_take(take, rig, fps=fps)
    if _is_ragged(take):
        return Take(take, fps=fps)
    frames = _arrays.singles(take, "the take", ("frames", "points", 3), ("points", 3))
    points = frames.shape[-2]
    is_sparse = rig is not None and points <= MOST_MARKERS and 10 * points < 9 * len(rig.points)
    frames = frames if frames.ndim == 3 else frames[None]
    return Take(frames, fps=fps, kind="markers" if is_sparse else "mesh")

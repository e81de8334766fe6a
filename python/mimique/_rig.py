"""A mesh and the controls that deform it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _arrays, _mimique, _pickle
from ._arrays import Faces, Points, Values
from ._call import Path, Patterns, Units, Up, options, patterns
from ._numpy import ArrayLike, NDArray, np

if TYPE_CHECKING:
    from ._clip import ClipLike

Pose: TypeAlias = Mapping[str, float] | ArrayLike
Mask: TypeAlias = ArrayLike | Path
Places: TypeAlias = Mapping[str, int | tuple[int, float, float]] | Path


class Rig:
    """A neutral mesh and the controls that deform it. A bare head is a rig with none."""

    __module__ = "mimique"

    def __init__(
        self,
        points: ArrayLike,
        faces: Faces,
        shapes: Mapping[str, ArrayLike] | None = None,
        *,
        limits: Mapping[str, tuple[float, float]] | None = None,
        parts: Mapping[str, ArrayLike] | None = None,
        units: Units = "m",
        up: Up = "y",
    ) -> None:
        """Makes a blendshape rig, in which each shape has a control of its own name.

        points: The neutral, vertices × 3.
        faces: Polygons × corners, or a list of polygons of any sizes.
        shapes: Each shape's offsets from the neutral, vertices × 3.
        limits: The least and greatest value of controls that don't run from 0 to 1.
        parts: The polygons of named parts. Names such as `teeth` and `tongue` guide a transfer.
        units, up: What these arrays are in. The rig gives metres with Y up, and saves in these.
        """
        neutral = _arrays.singles(points, "points", ("vertices", 3))
        polygons = _arrays.polygons(faces, len(neutral))
        groups = [
            (name, _arrays.indices(own, len(polygons[1]), f"part {name!r}", "polygon"))
            for name, own in (parts or {}).items()
        ]
        offsets = _shapes(shapes or {}, len(neutral))
        ranges = [(0.0, 1.0)] * len(offsets)
        for name, (least, most) in (limits or {}).items():
            ranges[_arrays.position(name, shapes or {}, "shape")] = least, most
        given = options(units=units, up=up)
        self._native = _mimique.Rig.make(neutral, polygons, offsets, ranges, groups, given)

    @classmethod
    def _of(cls, native: _mimique.Rig) -> Rig:
        rig = object.__new__(cls)
        rig._native = native
        return rig

    @cached_property
    def points(self) -> Points:
        """The neutral, vertices × 3."""
        points = self._native.points()
        points.flags.writeable = False
        return points

    @property
    def faces(self) -> list[NDArray[np.int64]]:
        """The vertices of each polygon."""
        corners, sizes = self._native.polygons()
        return np.split(corners.astype(np.int64), np.cumsum(sizes, dtype=np.int64))[:-1]

    @property
    def triangles(self) -> NDArray[np.int64]:
        """Each polygon as a fan from its first vertex, triangles × 3."""
        return self._native.triangles().astype(np.int64)

    @cached_property
    def controls(self) -> tuple[str, ...]:
        """The controls' names, in the order of every array of control values."""
        return tuple(control[0] for control in self._native.controls())

    @property
    def limits(self) -> Values:
        """Each control's least and greatest value, controls × 2."""
        return np.array([control[1:3] for control in self._native.controls()]).reshape(-1, 2)

    @property
    def defaults(self) -> Values:
        """Each control's value at rest."""
        return np.array([control[3] for control in self._native.controls()], np.float64)

    @property
    def shape_names(self) -> tuple[str, ...]:
        """The shapes' names. In-betweens and correctives are shapes, but not controls."""
        return tuple(self._native.shape_names())

    @property
    def units(self) -> str:
        """The units of its source, and so of the caches and meshes that are saved for it."""
        return self._native.space()[0]

    @property
    def up(self) -> str:
        """The up axis of its source."""
        return self._native.space()[1]

    def shape(self, name: str) -> Points:
        """A shape's offsets from the neutral, vertices × 3."""
        return self._native.shape(_arrays.position(name, self.shape_names, "shape"))

    def with_shapes(self, shapes: Mapping[str, ArrayLike]) -> Rig:
        """A copy with these offsets in the shapes of these names. A new name adds a control."""
        return Rig._of(self._native.with_shapes(_shapes(shapes, len(self.points)), options()))

    def pose(self, values: Pose | None = None) -> Points:
        """The vertices at these control values: vertices × 3, or poses × vertices × 3.

        values: Some controls by name, one value for each control, or poses × controls.
        """
        given = self._values(values)
        posed = self._native.pose(np.atleast_2d(given), options())
        return posed if given.ndim == 2 else posed.reshape(-1, 3)

    def mask(self, source: Path) -> Points:
        """A weight for each vertex, from a group or material's name, or from a mask file."""
        return self._native.mask(os.fspath(source), options())

    def save(
        self,
        path: Path,
        clip: ClipLike | None = None,
        *,
        fps: float | None = None,
        format: str | None = None,
        inbetweens: bool = False,
        animation_only: bool = False,
    ) -> None:
        """Writes it in the format of the path's extension, or as a folder if that ends in /.

        With a clip, it writes the animated rig, or a cache or frames of it. Whatever else was in
        the scene file that the rig came from is kept.

        inbetweens: Whether an FBX nests in-betweens under their control, which Blender refuses.
        animation_only: Whether an FBX holds only nodes and animation.
        """
        from ._clip import as_clip

        played = None if clip is None else as_clip(clip)._native
        given = options(
            fps=fps, format=format, inbetweens=inbetweens, animation_only=animation_only
        )
        self._native.save(path, played, given)

    def _values(self, values: Pose | None) -> Values:
        if values is None or isinstance(values, Mapping):
            named, values = values or {}, self.defaults
            for name, value in named.items():
                values[_arrays.position(name, self.controls, "control")] = value
        count = len(self.controls)
        return _arrays.doubles(values, "values", (count,), ("poses", count))

    def _weights(self, mask: Mask | None) -> Points | None:
        if isinstance(mask, str | os.PathLike):
            return self.mask(mask)
        return None if mask is None else _arrays.weights(mask, len(self.points))

    def __repr__(self) -> str:
        return f"<mimique.Rig: {len(self.points)} vertices, {len(self.controls)} controls>"

    def __deepcopy__(self, _: object) -> Rig:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _pickle.unpacked, (load_rig, "rig.glb", _pickle.packed(self.save, "rig.glb"))


RigLike: TypeAlias = Rig | Path


def _shapes(shapes: Mapping[str, ArrayLike], count: int) -> list[tuple[str, Points]]:
    items = shapes.items()
    return [(name, _arrays.singles(own, f"shape {name!r}", (count, 3))) for name, own in items]


def load_rig(
    path: Path,
    *,
    units: Units | None = None,
    up: Up | None = None,
    setup: Path | None = None,
    objects: Patterns = (),
) -> Rig:
    """Reads a rig or a bare head from a file or folder, or `builtin:human` or `builtin:macaque`.

    units, up: Those of a file that states none. By default they are guessed, with a warning.
    setup: A setup file, in place of the one beside the rig.
    objects: The objects to read from a scene that has several. By default it is all of them.
    """
    given = options(units=units, up=up, setup=setup, objects=patterns(objects))
    return Rig._of(_mimique.Rig.load(path, given))


def as_rig(rig: RigLike) -> Rig:
    return rig if isinstance(rig, Rig) else load_rig(rig)


def places(given: Places | None) -> object:
    """A path, or a list of each name and its vertex or its triangle and weights."""
    if not isinstance(given, Mapping):
        return given
    return [(str(name), tuple(at) if np.ndim(at) else at) for name, at in given.items()]  # type: ignore[arg-type]

"""Turns what callers give into the arrays that the native module takes."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from ._errors import bad_input
from ._numpy import ArrayLike, NDArray, np

if TYPE_CHECKING:
    Points: TypeAlias = NDArray[np.float32]
    Values: TypeAlias = NDArray[np.float64]
    Faces: TypeAlias = ArrayLike | Sequence[Sequence[int] | NDArray[np.integer[Any]]]
else:
    Points = Values = Faces = Any
Shape: TypeAlias = tuple[int | str, ...]


def _numbers(given: object, what: str, kinds: str = "buif") -> NDArray[Any]:
    try:
        array = np.asarray(given)
    except ValueError:
        raise bad_input(f"the rows of {what} differ in length", "give one array") from None
    if array.size and array.dtype.kind not in kinds:
        wanted = "numbers" if "f" in kinds else "whole numbers"
        raise bad_input(f"{what} has the type {array.dtype}", f"give an array of {wanted}")
    return array


def _shaped(given: object, dtype: type, what: str, shapes: Sequence[Shape]) -> NDArray[Any]:
    """A contiguous array of one of `shapes`, in which a name stands for any size."""
    array = _numbers(given, what)
    for shape in shapes:
        sizes = zip(shape, array.shape, strict=False)
        if len(shape) == array.ndim and all(isinstance(a, str) or a == b for a, b in sizes):
            return np.require(array, dtype, ["C_CONTIGUOUS", "ALIGNED"])
    wanted = " or ".join(" × ".join(map(str, shape)) for shape in shapes)
    raise bad_input(f"{what} has the shape {array.shape}", f"give an array of {wanted}")


def singles(given: object, what: str, *shapes: Shape) -> Points:
    return _shaped(given, np.float32, what, shapes)


def doubles(given: object, what: str, *shapes: Shape) -> Values:
    array = _shaped(given, np.float64, what, shapes)
    if not np.isfinite(array).all():
        raise bad_input(f"{what} holds NaN or infinity", "give finite numbers")
    return array


def indices(given: object, count: int, what: str, noun: str = "vertex") -> NDArray[np.uint32]:
    array = _numbers(given, what, "iu").ravel()
    outside = array[(array < 0) | (array >= count)]
    if outside.size:
        problem = f"{what} names {noun} {outside[0]}, but there are {count}"
        raise bad_input(problem, "count them from zero")
    return array.astype(np.uint32)


def polygons(faces: Any, count: int) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The vertex at each corner, and the number of corners of each polygon."""
    advice = "give a row of at least three vertices for each polygon"
    if isinstance(faces, list | tuple):
        try:
            sizes = np.array([len(face) for face in faces], np.uint32)
        except TypeError:
            raise bad_input("faces is a flat list", advice) from None
        corners: object = np.concatenate(faces) if faces else []
    else:
        corners = array = _numbers(faces, "faces", "iu")
        if array.ndim != 2:
            raise bad_input(f"faces has the shape {array.shape}", advice)
        sizes = np.full(len(array), array.shape[1], np.uint32)
    if (sizes < 3).any():
        raise bad_input(f"polygon {np.argmax(sizes < 3)} has under three corners", advice)
    return indices(corners, count, "faces"), sizes


def weights(mask: ArrayLike, count: int) -> Points:
    """A weight for each vertex, from as many weights or truth values, or from vertex indices."""
    array = _numbers(mask, "mask")
    is_flags = array.shape == (count,) and array.min(initial=0) >= 0 and array.max(initial=0) <= 1
    if (array.dtype.kind in "iu" or not array.size) and not is_flags:
        result = np.zeros(count, np.float32)
        result[indices(array, count, "mask")] = 1
        return result
    result = singles(array, "mask", (count,))
    if not (np.isfinite(result) & (result >= 0)).all():
        raise bad_input("mask has a negative or undefined weight", "give weights from 0 to 1")
    return result


def position(name: str, names: Iterable[str], what: str) -> int:
    """The index of `name`, or a `KeyError` that suggests another."""
    known = list(names)
    if name in known:
        return known.index(name)
    near = difflib.get_close_matches(str(name), known, 1)
    raise KeyError(
        f"there is no {what} {name!r}" + (f"; did you mean {near[0]!r}?" if near else "")
    )

"""What every call into the native module carries."""

import os
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

from ._errors import bad_usage

Path: TypeAlias = str | os.PathLike[str]
Units: TypeAlias = Literal["mm", "cm", "dm", "in", "m"]
Up: TypeAlias = Literal["y", "z", "y-back"]
Patterns: TypeAlias = str | Iterable[str]
Progress: TypeAlias = Callable[[str, int, int], object]
"""It gets a stage's name, its steps done and its steps in all, on the caller's thread."""

_shared: dict[str, object] = {}


def configure(
    *,
    threads: int | None = None,
    offline: bool | None = None,
    allow_folders: Iterable[Path] | None = None,
) -> None:
    """Sets, for all later calls in this process, those of these that are given.

    threads: How many each call uses. 0 is one for each core. Results don't depend on it.
    offline: Whether a missing asset is an error, in place of being downloaded.
    allow_folders: Folders that files may refer into, besides their own.
    """
    if threads is not None and not 0 <= threads <= 1024:
        raise bad_usage(f"there can't be {threads} threads", "give a number from 0 to 1024")
    if isinstance(allow_folders, str | os.PathLike):
        allow_folders = [allow_folders]
    folders = None if allow_folders is None else [os.path.abspath(f) for f in allow_folders]
    given = {"threads": threads, "offline": offline, "allow_folders": folders}
    _shared.update({name: value for name, value in given.items() if value is not None})


def options(**given: object) -> dict[str, object]:
    """The native module's one argument for all that is optional. None means the default."""
    return {**_shared, **given}


def patterns(given: Patterns) -> list[str]:
    """A list, of which one string is a single item and not its letters."""
    return [given] if isinstance(given, str) else list(given)

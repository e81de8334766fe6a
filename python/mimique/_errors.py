"""Exceptions and warnings. The native module calls `exception` and `warn` to make them."""

import os
import sys
import warnings
from pathlib import Path
from types import FrameType


class Error(Exception):
    """What went wrong, in which file and place, and what to do next."""

    __module__ = "mimique"
    file: Path | None = None
    """The file at fault, if there is one."""
    place: str | None = None
    """The line, frame or object at fault, if it is known."""
    problem: str = ""
    advice: str = ""


class InputError(Error, ValueError):
    """The data is damaged, unsupported or doesn't match other data."""

    __module__ = "mimique"


class UsageError(Error, ValueError):
    """The request contradicts itself, whatever the data holds."""

    __module__ = "mimique"


class FileError(Error, OSError):
    """The operating system refused a read or a write."""

    __module__ = "mimique"


class MissingFileError(FileError, FileNotFoundError):
    """A `FileError` that handlers of missing files catch too."""


class MimiqueWarning(UserWarning):
    """The call finished, but did not do quite what was asked."""

    __module__ = "mimique"
    kind: str = ""
    """`guessed`, `repaired`, `unmatched`, `missing` or `dropped`."""
    file: Path | None = None
    """The file that it concerns, if there is one."""


def exception(kind: str, file: Path | None, place: str | None, problem: str, advice: str) -> Error:
    kinds = {"usage": UsageError, "io": FileError}
    made: type[Error] = kinds.get(kind, InputError)
    if kind == "io" and file is not None and problem.endswith("(os error 2)"):
        made = MissingFileError
    parts = [str(part) for part in (file, place) if part is not None]
    error = made(": ".join([*parts, f"{problem}; {advice}"]))
    error.file, error.place, error.problem, error.advice = file, place, problem, advice
    return error


def bad_input(problem: str, advice: str) -> Error:
    return exception("input", None, None, problem, advice)


def bad_usage(problem: str, advice: str) -> Error:
    return exception("usage", None, None, problem, advice)


def warn(kind: str, file: Path | None, message: str) -> None:
    """Gives a warning from the line that called into the package."""
    warning = MimiqueWarning(message if file is None else f"{file}: {message}")
    warning.kind, warning.file = kind, file
    package, level = os.path.dirname(__file__) + os.sep, 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(warning, stacklevel=level)

"""Rigs and clips are pickled as the files that hold all of them."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def packed(save: Callable[[Path], object], name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, name))
        return Path(folder, name).read_bytes()


def unpacked(load: Callable[[Path], T], name: str, content: bytes) -> T:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        return load(Path(folder, name))

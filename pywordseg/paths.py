"""The forms in which the public functions take paths."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

StrPath = str | PathLike[str]
Paths = StrPath | Sequence[StrPath]


def as_paths(given: Paths) -> list[Path]:
    return [Path(p) for p in ([given] if isinstance(given, str | PathLike) else given)]

"""The forms in which the public functions take paths."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from ..corpus.files import natural_order
from ..errors import InputError

StrPath = str | PathLike[str]
Paths = StrPath | Iterable[StrPath]


def as_paths(given: Paths) -> list[Path]:
    """What has no order of its own, such as a glob, is put in natural order."""
    if isinstance(given, str | PathLike):
        return [Path(given)]
    paths = [Path(path) for path in given]
    if isinstance(given, Sequence):
        return paths
    if not paths:
        raise InputError("No files were given: the pattern or the iterator matches none.")
    return sorted(paths, key=natural_order)

"""Arrays that live on disk when they are large."""

import mmap
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ..errors import OutputError

# Anything under this many bytes stays in memory.
LARGE = 128 << 20
PIECE = 32 << 20
PLACES_AT_ONCE = 512


def reuse_memory() -> None:
    """Once glibc has freed a block this large, it keeps smaller ones for reuse. Until then every
    temporary array is paged in afresh, which takes a sixth of a run."""
    np.empty(30 << 20, np.uint8)


@contextmanager
def _file(folder: Path | None) -> Iterator[IO[bytes]]:
    """It has no name, so nothing is left of it however the process ends."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            yield file
    except OSError as error:
        place = folder or tempfile.gettempdir()
        raise OutputError(f"{place} cannot be written: {error.strerror}.") from None


def allocate(shape: tuple[int, ...], dtype: DTypeLike, folder: Path | None) -> NDArray[Any]:
    """As np.empty does."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    if size < LARGE:
        return np.empty(shape, dtype)
    with _file(folder) as file:
        # Blocks are claimed now, since a mapped write to a full disk would kill the process.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(file.fileno(), 0, size)
        else:
            file.writelines(bytes(min(1 << 20, size - k)) for k in range(0, size, 1 << 20))
            file.flush()
        return np.ndarray(shape, dtype, mmap.mmap(file.fileno(), size))


def release(array: NDArray[Any]) -> None:
    """Gives back the memory of an array from `allocate` or of a read-only mapped file. It is read
    again as it is needed."""
    base: Any = array
    while isinstance(base, np.ndarray) and getattr(base, "mode", "r") == "r":
        base = base.base
    # Windows has no such call, and takes the pages back by itself when it needs them.
    if isinstance(base, mmap.mmap) and hasattr(base, "madvise"):
        base.madvise(mmap.MADV_DONTNEED)


def pieces(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Its rows, a part at a time, so that one pass never holds it all."""
    rows = max(1, len(array) * PIECE // max(array.nbytes, 1))
    for first in range(0, len(array), rows):
        yield array[first : first + rows]
        release(array)


def gathered(array: NDArray[Any], rows: NDArray[np.int64]) -> NDArray[Any]:
    """As array[rows] does. Each row maps its neighbours too, so a sample would map it all."""
    jumps = np.flatnonzero(np.diff(rows) != 1)[PLACES_AT_ONCE::PLACES_AT_ONCE] + 1
    taken = np.empty((len(rows), *array.shape[1:]), array.dtype)
    for first, end in pairwise([0, *jumps.tolist(), len(rows)]):
        taken[first:end] = array[rows[first:end]]
        release(array)
    return taken


class Pile:
    """Rows that come in parts, when about `expected` of them are to come."""

    def __init__(self, expected: int, folder: Path | None) -> None:
        self.expected, self.folder, self.count = expected, folder, 0
        self._room: NDArray[Any] | None = None

    def add(self, part: NDArray[Any]) -> None:
        end = self.count + len(part)
        if self._room is None or end > len(self._room):
            held, shape = self._room, (max(self.expected, end + self.count // 2), *part.shape[1:])
            self._room = allocate(shape, part.dtype, self.folder)
            if held is not None:
                self._room[: self.count] = held[: self.count]
        self._room[self.count : end] = part
        self.count = end
        release(self._room)

    def rows(self) -> NDArray[Any]:
        return np.zeros((0, 1), np.float32) if self._room is None else self._room[: self.count]

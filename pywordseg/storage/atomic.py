"""Writes files whole or not at all, and keeps two writers out of one folder."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

import portalocker

from ..errors import OutputError

LOCK = ".pywordseg-lock"
POLL_SECONDS = 0.05
_held: ContextVar[frozenset[Path]] = ContextVar("locked folders", default=frozenset())


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Words the system's errors."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{folder} cannot be written: {error.strerror}.") from None


def replace_file(path: Path, content: bytes, flush: bool = False) -> None:
    """With `flush`, the new file is on the disk before the old one goes."""
    aside = path.with_name(f".pywordseg-{os.urandom(8).hex()}")
    with writing_to(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with aside.open("wb") as file:
                file.write(content)
                if flush:
                    file.flush()
                    os.fsync(file.fileno())
            aside.replace(path)
        finally:
            aside.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path, wait: bool) -> Iterator[None]:
    """Makes the folder and holds it against other processes and threads."""
    if folder.resolve() in _held.get():
        yield
        return
    lock = portalocker.TemporaryFileLock(
        folder / LOCK, timeout=math.inf, check_interval=POLL_SECONDS, fail_when_locked=not wait
    )
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except portalocker.AlreadyLocked:
            raise OutputError(
                f"Another run is writing to {folder}. Choose another --out."
            ) from None
        except portalocker.LockException:
            pass  # Some network file systems have no locks.
    token = _held.set(_held.get() | {folder.resolve()})
    try:
        yield
    finally:
        _held.reset(token)
        lock.release()

"""Writes a set of files into a folder, whole or not at all, and never over anyone else's."""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from .errors import OutputError, some

MANIFEST = "run.json"
PRODUCER = "pywordseg"
# Files wait in STAGING until all are written. Renaming it to READY commits them, and from then
# on whoever next opens the folder can finish moving them into place.
STAGING = ".pywordseg-staging"
READY = ".pywordseg-ready"
# What an unfinished run has finished.
WORK = ".pywordseg-work"
# Lists the files that commands other than `run` wrote into a folder, each with its hash.
LEDGER = ".pywordseg-files.json"
PAGE_MARK = '<meta name="generator" content="pywordseg">'


def own_files(folder: Path) -> set[str]:
    """The files that the folder's manifest says that pywordseg wrote."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["producer"] == PRODUCER:
            return {MANIFEST, *manifest["files"]} & {path.name for path in folder.iterdir()}
    return set()


def finish_publishing(folder: Path) -> None:
    """Moves committed files into place, the manifest last. It is safe to run again."""
    ready = folder / READY
    if (ready / MANIFEST).exists():
        wanted = {MANIFEST, *json.loads((ready / MANIFEST).read_bytes())["files"]}
        for stale in own_files(folder) - wanted:
            (folder / stale).unlink()
        for path in sorted(ready.iterdir(), key=lambda path: path.name == MANIFEST):
            path.replace(folder / path.name)
    if ready.exists():
        ready.rmdir()


@contextmanager
def _reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{folder} cannot be written: {error.strerror}.") from None


def _lock(handle: int) -> bool:
    """False if another process holds the folder."""
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)  # some network file systems have no locks
    return True


def _was_stopped(folder: Path, purpose: str) -> bool:
    if not (folder / WORK / purpose).is_file():
        return False
    if any(path.name not in (WORK, STAGING) for path in folder.iterdir()):
        return False
    handle = os.open(folder, os.O_RDONLY)
    try:
        return _lock(handle)
    finally:
        os.close(handle)


def fresh_folder(wanted: Path, purpose: str) -> Path:
    """Makes the folder, with a number after its name if that is taken. One that holds nothing but
    a stopped run of the same purpose is not taken."""
    with _reported(wanted):
        wanted.parent.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            folder = wanted.with_name(f"{wanted.name}-{number}") if number > 1 else wanted
            if _was_stopped(folder, purpose):
                break
            with suppress(FileExistsError):
                folder.mkdir()
                break
    return folder


@contextmanager
def held(folder: Path, purpose: str) -> Iterator[None]:
    """Holds the folder against other runs. Its WORK stays only if the work does not end well."""
    with _reported(folder):
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    try:
        if not _lock(handle):
            raise OutputError(f"Another run is writing to {folder}. Choose another --out.")
        with _reported(folder):
            (folder / WORK).mkdir(exist_ok=True)
            (mark := folder / WORK / purpose).touch()
        try:
            yield
            shutil.rmtree(folder / WORK, ignore_errors=True)
        finally:
            with suppress(OSError):
                if [*mark.parent.iterdir()] == [mark]:
                    shutil.rmtree(mark.parent)
    finally:
        os.close(handle)


def require_room(folder: Path, names: Collection[str], force: bool) -> None:
    """Raises unless writing a run into a held folder loses nothing."""
    with _reported(folder):
        finish_publishing(folder)
        shutil.rmtree(folder / STAGING, ignore_errors=True)
    own = own_files(folder)
    for name in sorted({MANIFEST, *names} - own):
        if os.path.lexists(folder / name):
            raise OutputError(
                f"{folder / name} is not from a run of pywordseg, and would be lost. "
                "Choose another --out."
            )
    if own and not force:
        raise OutputError(
            f"{folder} holds a finished run. Choose another --out, or replace it with --force."
        )


def publish(folder: Path, files: Mapping[str, bytes], manifest: Mapping[str, object]) -> None:
    """Replaces the run in a held folder."""
    text = json.dumps({"producer": PRODUCER, "files": list(files), **manifest}, indent=1)
    with _reported(folder):
        (folder / STAGING).mkdir()
        try:
            for name, content in {**files, MANIFEST: f"{text}\n".encode()}.items():
                with (folder / STAGING / name).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            (folder / STAGING).rename(folder / READY)
        finally:
            shutil.rmtree(folder / STAGING, ignore_errors=True)
        finish_publishing(folder)


def replace_file(path: Path, content: bytes) -> None:
    """It appears whole or not at all."""
    aside = path.with_name(f".pywordseg-{os.urandom(8).hex()}")
    with _reported(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            aside.write_bytes(content)
            aside.replace(path)
        finally:
            aside.unlink(missing_ok=True)


def is_own_page(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return PAGE_MARK.encode() in file.read(400)
    return False


def read_ledger(folder: Path) -> dict[str, dict[str, str]]:
    """By the command that wrote them, each file's hash."""
    with suppress(OSError, ValueError, AttributeError, TypeError):
        ledger = json.loads((folder / LEDGER).read_bytes())
        return {
            kind: {n: h for n, h in files.items() if not ({"..", "/"} & {*Path(n).parts})}
            for kind, files in ledger.items()
        }
    return {}


def replaceable(folder: Path, kind: str, names: Collection[str]) -> set[str]:
    """The files of this kind that are still as pywordseg wrote them. Only those are ever written
    over or removed, since people edit what they export. Raises if another has one of the names."""
    with _reported(folder):
        untouched = {
            name
            for name, digest in read_ledger(folder).get(kind, {}).items()
            if (folder / name).is_file()
            and hashlib.sha256((folder / name).read_bytes()).hexdigest() == digest
        }
    if taken := [n for n in names if n not in untouched and os.path.lexists(folder / n)]:
        raise OutputError(
            f"{folder} holds {some(taken, 3)}, which this command did not write or which was "
            "changed since. Choose another --out."
        )
    return untouched


def write_files(
    folder: Path, kind: str, names: Collection[str], contents: Iterable[tuple[str, bytes]]
) -> list[Path]:
    """Replaces the files of this kind."""
    ledger, untouched = read_ledger(folder), replaceable(folder, kind, names)
    with _reported(folder):
        written = ledger[kind] = {name: ledger[kind][name] for name in sorted(untouched)}
        try:
            for name, content in contents:
                replace_file(folder / name, content)
                written[name] = hashlib.sha256(content).hexdigest()
            for stale in untouched.difference(names):
                (folder / stale).unlink()
                del written[stale]
                with suppress(OSError):
                    (folder / stale).parent.rmdir()
        finally:
            replace_file(folder / LEDGER, json.dumps(ledger).encode())
    return [folder / name for name in names]

"""Writes sets of files into a folder, whole or not at all, and never over anyone else's.

Every command tells its own files from the user's in one way. A ledger in the folder lists each set
of files by kind, with their hashes and what they were made from. A file is replaced or removed only
while it still has the hash that the ledger lists.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import OutputError, some
from .atomic import locked, replace_file, writing_to
from .checksums import file_hash

LEDGER = ".pywordseg-files.json"
# Files wait in STAGING until all are written. Renaming it to READY commits them, and from then
# on whoever next opens the folder can finish moving them into place.
STAGING, READY = ".pywordseg-staging", ".pywordseg-ready"
# Flushing each of thousands of clips to the disk would take longer than making them again.
MOST_FLUSHED = 64
UNRECORDED = ""
"""The source of files whose ledger names none."""


class Ledger(NamedTuple):
    files: dict[str, dict[str, str]]
    """For each kind, each file's hash by its name."""
    sources: dict[str, str]
    """For each kind, hashes of what it was made from, parted by spaces."""

    def encode(self) -> bytes:
        return json.dumps(self.files | {"sources": self.sources}).encode()

    def is_from(self, kind: str, source: Collection[str]) -> bool:
        return any(mark in source for mark in self.sources.get(kind, UNRECORDED).split(" "))


def read_ledger(folder: Path) -> Ledger:
    """A damaged ledger lists nothing, and no ledger can list a file outside its folder."""
    with suppress(OSError, ValueError, AttributeError, TypeError, RecursionError):
        stored = json.loads((folder / LEDGER).read_bytes())
        sources = {kind: str(marks) for kind, marks in stored.pop("sources", {}).items()}
        files = {
            kind: {n: h for n, h in own.items() if not (Path(n).anchor or ".." in Path(n).parts)}
            for kind, own in stored.items()
        }
        return Ledger(files, sources)
    return Ledger({}, {})


def _unchanged(folder: Path, hashes: Mapping[str, str]) -> set[str]:
    return {n for n, h in hashes.items() if (folder / n).is_file() and file_hash(folder / n) == h}


def _delete(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / name).unlink()
        if "/" in name:
            with suppress(OSError):
                (folder / name).parent.rmdir()


def finish_writing(folder: Path) -> None:
    """Moves committed files into place, the ledger last. It is safe to run again."""
    ready = folder / READY
    if not ready.exists():
        return
    with locked(folder, wait=True), writing_to(folder):
        if (ready / LEDGER).exists():
            wanted = {name for own in read_ledger(ready).files.values() for name in own}
            for own in read_ledger(folder).files.values():
                _delete(folder, _unchanged(folder, {n: own[n] for n in own.keys() - wanted}))
        for file in sorted(filter(Path.is_file, ready.rglob("*")), key=lambda f: f.name == LEDGER):
            target = folder / file.relative_to(ready)
            target.parent.mkdir(parents=True, exist_ok=True)
            file.replace(target)
        shutil.rmtree(ready, ignore_errors=True)


def require_room(
    folder: Path, kind: str, names: Collection[str], source: Collection[str], force: bool
) -> None:
    """Raises unless writing these files loses nothing. Ours from another source need `force`."""
    finish_writing(folder)
    ledger = read_ledger(folder)
    listed = ledger.files.get(kind, {})
    own = _unchanged(folder, listed)
    if taken := [name for name in names if name not in own and os.path.lexists(folder / name)]:
        why = "was changed since it was written" if taken[0] in listed else "is not this command's"
        raise OutputError(
            f"{folder} holds {some(taken, 3)}, which {why}, and would be lost. Move it away, or "
            "choose another --out."
        )
    if own and not (force or ledger.is_from(kind, source)):
        what = f"the {kind} of other input" if source else f"a finished {kind}"
        raise OutputError(
            f"{folder} holds {what}. Choose another --out, or replace it with --force."
        )


def write_files(
    folder: Path,
    kind: str,
    contents: Iterable[tuple[str, bytes]],
    source: Collection[str],
    force: bool,
) -> list[Path]:
    """Replaces the files of this kind. `source` holds hashes of what they are made from."""
    staging, hashes = folder / STAGING, dict[str, str]()
    with locked(folder, wait=True), writing_to(folder):
        finish_writing(folder)
        shutil.rmtree(staging, ignore_errors=True)
        try:
            staging.mkdir()
            for name, content in contents:
                (staging / name).parent.mkdir(parents=True, exist_ok=True)
                with (staging / name).open("wb") as file:
                    file.write(content)
                    if len(hashes) < MOST_FLUSHED:
                        file.flush()
                        os.fsync(file.fileno())
                hashes[name] = hashlib.sha256(content).hexdigest()
            files, sources = read_ledger(folder)
            # Nothing is lost with a file that is written again as it is.
            same = _unchanged(folder, hashes)
            nothing_lost = same >= files.get(kind, {}).keys()
            require_room(folder, kind, hashes.keys() - same, source, force or nothing_lost)
            marks = " ".join(sorted(set(source) - {UNRECORDED}))
            ledger = Ledger(files | {kind: hashes}, sources | {kind: marks})
            (staging / LEDGER).write_bytes(ledger.encode())
            staging.rename(folder / READY)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        finish_writing(folder)
    return [folder / name for name in hashes]


def write_file(path: Path, kind: str, content: bytes, source: Collection[str], force: bool) -> None:
    """Writes a file that is a set of its own."""
    write_files(path.parent, f"{kind} {path.name}", [(path.name, content)], source, force)


def adopt(folder: Path, kind: str, hashes: Mapping[str, str]) -> None:
    """Lists files that are known to be ours, if the ledger has none of their kind."""
    with locked(folder, wait=True):
        files, sources = read_ledger(folder)
        if kind not in files:
            replace_file(folder / LEDGER, Ledger(files | {kind: dict(hashes)}, sources).encode())


def remove(folder: Path, kinds: Collection[str], source: Collection[str]) -> list[Path]:
    """Removes the files of these kinds that were made from a source. Gives those that stay because
    they were changed."""
    kept: list[Path] = []
    with locked(folder, wait=True), writing_to(folder):
        ledger = read_ledger(folder)
        for kind in [
            k for k in ledger.files if k.split()[0] in kinds and ledger.is_from(k, source)
        ]:
            _delete(folder, _unchanged(folder, ledger.files[kind]))
            left = {n: h for n, h in ledger.files.pop(kind).items() if (folder / n).exists()}
            kept += [folder / name for name in left]
            if left:
                ledger.files[kind] = left
        if ledger.files:
            replace_file(folder / LEDGER, ledger.encode())
        else:
            (folder / LEDGER).unlink(missing_ok=True)
    return kept

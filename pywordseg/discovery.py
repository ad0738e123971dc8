"""Finds the recordings of a corpus, and gives each an id and a speaker."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from . import audio
from .errors import InputError
from .formats.text import clean_name


class Source(NamedTuple):
    """An audio file that has not been opened yet."""

    id: str
    path: Path
    speaker: str


def natural_order(path: Path) -> tuple[list[list[int | str]], Path]:
    """A sort key that puts 2 before 10."""
    names = (clean_name(name).casefold() for name in (*path.parent.parts, path.stem))
    pieces = (enumerate(re.split(r"(\d+)", name)) for name in names)
    return [[int(piece) if k % 2 else piece for k, piece in each] for each in pieces], path


def walk(folder: Path) -> list[Path]:
    """The files below a folder in natural order, through links, and without hidden ones."""
    seen: set[Path] = set()

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    def files() -> Iterator[Path]:
        for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(f for f in folders if not f.startswith(".") and f != "__MACOSX")
            yield from (Path(parent, name) for name in names if not name.startswith("."))

    return sorted(files(), key=natural_order)


def _common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath({path.parent for path in paths}))


def _unique_names(paths: Sequence[Path], *spellings: Callable[[Path], str]) -> dict[Path, str]:
    """Each path's first spelling that no other path shares."""
    root = _common_folder(paths)
    names = dict.fromkeys(paths, "")
    for spell in spellings:
        counts = Counter(names.values())
        for path, name in names.items():
            if not name or counts[name] > 1:
                names[path] = clean_name(spell(path.relative_to(root)))
    return names


def find_sources(paths: Sequence[Path]) -> list[Source]:
    """A speaker is a subfolder of the deepest folder that holds all of one path's audio."""
    speaker_folders: dict[Path, Path] = {}
    for given in paths:
        if not given.exists():
            raise InputError(f"{given} does not exist. Give a folder of audio, or audio files.")
        path = Path(os.path.abspath(given))  # noqa: PTH100 (links keep their own names)
        found = [path]
        if path.is_dir():
            found = [file for file in walk(path) if file.suffix.lower() in audio.SUFFIXES]
        if not found:
            raise InputError(f"{given} holds no audio. Looked for: {', '.join(audio.SUFFIXES)}.")
        root = _common_folder(found)
        for file in found:
            speaker_folders[file] = root.joinpath(*file.parent.parts[len(root.parts) :][:1])
    files = list(speaker_folders)
    ids = _unique_names(files, lambda p: p.stem, lambda p: p.with_suffix("").as_posix(), str)
    speakers = _unique_names(list(set(speaker_folders.values())), lambda p: p.name, str)
    return [Source(ids[file], file, speakers[speaker_folders[file]]) for file in files]

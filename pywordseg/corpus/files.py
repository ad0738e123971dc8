"""Finds the recordings of a corpus, each with an id and a speaker, and the files beside them."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..audio import decode
from ..errors import InputError, Problem
from ..formats import kaldi
from ..formats.text import clean_name
from ..storage import ownership

UNKNOWN_SPEAKER = "unknown"
# A corpus's only folder is often named for what it holds, and not for who speaks.
_MEDIUM = re.compile(r"(?<![a-z])(audio|wav|flac|mp3|recording|sound|media|clip)s?(?![a-z])", re.I)

Stored = Callable[[Sequence[Path]], Sequence[tuple[str, Path]]]
"""Names the recordings that some files hold features of, for a corpus that has no audio."""


class Source(NamedTuple):
    """An audio file that has not been opened yet."""

    id: str
    path: Path
    speaker: str


class Found(NamedTuple):
    sources: list[Source]
    beside: list[Path]
    """Files that may annotate them."""
    problems: list[Problem]


def natural_order(path: Path) -> tuple[list[list[int | str]], Path]:
    """A sort key that puts 2 before 10."""
    names = (clean_name(name).casefold() for name in (*path.parent.parts, path.stem))
    pieces = (enumerate(re.split(r"(\d+)", name)) for name in names)
    return [[int(piece) if k % 2 else piece for k, piece in each] for each in pieces], path


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (links keep their own names)


def depth_below(file: Path, roots: Sequence[Path]) -> int:
    """Counts the folders between a file and the nearest of some folders that holds it."""
    folder = absolute(file).parent.parts
    holders = (root for root in (absolute(r).parts for r in roots) if folder[: len(root)] == root)
    return len(folder) - max(map(len, holders), default=len(folder))


def walk(folder: Path, deep: bool = True) -> list[Path]:
    """Lists the files below a folder in natural order, through links. Hidden files are passed over,
    and so is what pywordseg wrote, unless people may have added tiers of their own to it."""
    seen: set[Path] = set()
    written: set[Path] = set()

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.")

    def files() -> Iterator[Path]:
        for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            if ownership.LEDGER in names:
                for kind, listed in ownership.read_ledger(Path(parent)).files.items():
                    if kind not in ("textgrid", "eaf") and (seen or kind != "run"):
                        written.update(Path(parent, name) for name in listed)
            seen.add(real)
            visible = (f for f in folders if not f.startswith(".") and f != "__MACOSX")
            folders[:] = sorted(visible) if deep else []
            yield from (Path(parent, name) for name in names if not name.startswith("."))

    return sorted((file for file in files() if file not in written), key=natural_order)


def _common_folder(paths: Sequence[Path]) -> Path:
    """Files on two drives share no folder, so theirs has no parts."""
    columns = zip(*{path.parent.parts for path in paths}, strict=False)
    return Path(*(names[0] for names in takewhile(lambda names: len(set(names)) == 1, columns)))


def _unique_names(paths: Sequence[Path], *spellings: Callable[[Path], str]) -> dict[Path, str]:
    """Each path's first spelling that no other path shares."""
    depth = len(_common_folder(paths).parts)
    names = dict.fromkeys(paths, "")
    for spell in spellings:
        counts = Counter(names.values())
        for path, name in names.items():
            if not name or counts[name] > 1:
                names[path] = clean_name(spell(Path(*path.parts[depth:])))
    return names


def _media(files: Sequence[Path], problems: list[Problem]) -> list[Path]:
    """A video is passed over where its sound lies beside it."""
    media = [file for file in files if file.suffix.lower() in decode.SUFFIXES]
    videos = {file for file in media if file.suffix.lower() in decode.VIDEO_SUFFIXES}
    sounds = {file.with_suffix("") for file in media if file not in videos} if videos else set()
    doubled = {file for file in videos if file.with_suffix("") in sounds}
    for file in sorted(doubled):
        problems.append(Problem("passed over for the sound file of its name.", file, error=False))
    return [file for file in media if file not in doubled]


def find_sources(paths: Sequence[Path], stored: Stored | None = None) -> Found:
    """A speaker is a subfolder of the deepest folder that holds all of one path's audio."""
    folders: dict[tuple[str, Path], Path] = {}
    beside: list[Path] = []
    problems: list[Problem] = []
    neighbours: dict[Path, set[str]] = {}
    for given in paths:
        if not given.exists():
            raise InputError(f"{given} does not exist. Give a folder of audio, or audio files.")
        path = absolute(given)
        files = walk(path) if path.is_dir() else [path]
        if lists := [f for f in files if f.name == kaldi.RECORDINGS and path in (f, f.parent)]:
            found = list(kaldi.read_recordings(lists[0], problems).items())
            segments = lists[0].with_name(kaldi.SEGMENTS)
            beside.append(segments if segments.exists() else lists[0])
        else:
            found = [("", file) for file in _media(files, problems)]
            found = found or list(stored(files) if stored else [])
            if path.is_dir():
                beside += files
            elif not found:
                found = [("", path)]
            if not found:
                looked = ", ".join((*decode.SUFFIXES, kaldi.RECORDINGS))
                raise InputError(f"{given} holds no audio. Looked for: {looked}.")
            if not path.is_dir():
                neighbours.setdefault(path.parent, set()).add(path.stem)
        root = _common_folder([file for _, file in found] or [path])
        for name, file in found:
            folders[name, file] = root.joinpath(*file.parent.parts[len(root.parts) :][:1])
    for folder, stems in neighbours.items():
        # SayMore and Whisper keep the recording's own suffix in the names of their files.
        beside += sorted(
            file
            for file in walk(folder, deep=False)
            if stems & {file.stem, Path(file.stem).stem, Path(Path(file.stem).stem).stem}
        )
    unnamed = [file for name, file in folders if not name]
    ids = _unique_names(
        unnamed, lambda p: p.stem, lambda p: p.with_suffix("").as_posix(), Path.as_posix
    )
    speakers = _unique_names(list(set(folders.values())), lambda p: p.name, Path.as_posix)
    if len(speakers) == 1 and all(map(_MEDIUM.search, speakers.values())):
        speakers = dict.fromkeys(speakers, UNKNOWN_SPEAKER)
    sources = [Source(name or ids[f], f, speakers[home]) for (name, f), home in folders.items()]
    for name, count in Counter(source.id for source in sources).items():
        if count > 1:
            raise InputError(f"{count} recordings have the id '{name}'. Rename all but one.")
    return Found(sources, list(dict.fromkeys(beside)), problems)

"""Finds the recording that a name in an annotation, in gold or in labels stands for."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath

from ..audio import decode
from ..data import Recording
from ..errors import some
from ..formats.text import BadLine, clean_name
from .files import absolute

# Corpora nest their recordings by family, by session and by medium, and seldom deeper.
FOLDER_LEVELS = 3


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(clean_name(name).replace("\\", "/"))


def stem_key(name: str) -> str:
    """Gives a recording's name without folders, media suffix or case."""
    path = _path(name)
    return (path.stem if path.suffix.lower() in decode.SUFFIXES else path.name).casefold()


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """Counts the folders that two paths begin with alike."""
    return len(list(takewhile(bool, map(eq, first, second, strict=False))))


def _with_folder(path: Path, level: int, name: str) -> Path:
    """Renames one folder of a path, counted from its end."""
    parts = list(path.parts)
    parts[-level] = name
    return Path(*parts)


def _has_peer(home: Path, folder: str, suffix: str) -> bool:
    """Whether a folder of this name stands beside the recording's, with recordings of its own."""
    levels = range(1, min(FOLDER_LEVELS + 1, len(home.parts)))
    return any(any(_with_folder(home, k, folder).glob(f"*{suffix}")) for k in levels)


class RecordingIndex:
    def __init__(self, recordings: Sequence[Recording]) -> None:
        self.recordings, self._has_peer = recordings, cache(_has_peer)
        self._ids = {recording.id: k for k, recording in enumerate(recordings)}
        self._stems: dict[str, list[int]] = defaultdict(list)
        self._places: dict[tuple[Path, str], list[int]] = defaultdict(list)
        for k, recording in enumerate(recordings):
            if recording.path:
                self._stems[key := stem_key(recording.path.name)].append(k)
                self._places[recording.path.parent, key].append(k)

    def _other_folders(self, folders: Sequence[str], recording: int) -> list[str]:
        path = self.recordings[recording].path or Path()
        own = {clean_name(part).casefold() for part in path.parent.parts} | {"..", "/"}
        # A drive is no folder.
        return [f for f in folders if clean_name(f).casefold() not in own and f[1:] != ":"]

    def lies_in(self, name: str, recording: int) -> bool:
        """Whether the recording lies in every folder that the name gives."""
        return not self._other_folders(_path(name).parent.parts, recording)

    def _means_another(self, name: str, recording: int) -> bool:
        """An id such as child-a/000900 names its folders outright. A file's path may be out of
        date, so it means another recording only where such a folder of recordings exists."""
        given, path = _path(name), self.recordings[recording].path or Path()
        others = self._other_folders(given.parent.parts[-FOLDER_LEVELS:], recording)
        if given.suffix.lower() not in decode.SUFFIXES and not given.is_absolute():
            return bool(others)
        return any(self._has_peer(path.parent, folder, path.suffix) for folder in others)

    def is_filed_elsewhere(self, file: Path, depth: int, recording: int) -> bool:
        """Whether the last `depth` folders of a file's path are those of another family."""
        path = self.recordings[recording].path or Path()
        folders = file.parent.parts[len(file.parent.parts) - min(depth, FOLDER_LEVELS) :]
        for folder in self._other_folders(folders, recording):
            level = len(folders) - folders.index(folder) + 1
            rivals = (_with_folder(file, level, own) for own in path.parent.parts[-FOLDER_LEVELS:])
            if self._has_peer(path.parent, folder, path.suffix) or any(
                rival.exists() and rival.parent != path.parent for rival in rivals
            ):
                return True
        return False

    def candidates(self, name: str) -> list[int]:
        """Gives the recording of this id, or else all those that the name could mean."""
        if (exact := self._ids.get(clean_name(name))) is not None:
            return [exact]
        return [k for k in self._stems.get(stem_key(name), ()) if not self._means_another(name, k)]

    def find(self, name: str, near: Path) -> int | None:
        """Of several recordings of one name, the nearest to the file that names it wins."""
        if (exact := self._ids.get(clean_name(name))) is not None:
            return exact
        given = _path(name)
        folder = absolute(near.parent / given.parent)
        candidates = self._places.get((folder, stem_key(name))) or self.candidates(name)
        if len(candidates) < 2:
            return candidates[0] if candidates else None

        def nearness(k: int) -> tuple[int, ...]:
            path = self.recordings[k].path or Path()
            parts, suffix = path.parent.parts, path.suffix.lower()
            return (
                _shared(parts[::-1], folder.parts[::-1]),
                _shared(parts, absolute(near).parts),
                clean_name(path.name) == given.name,
                clean_name(path.stem) == given.name,
                -decode.SUFFIXES.index(suffix) if suffix in decode.SUFFIXES else 0,
            )

        best, second = sorted(candidates, key=nearness, reverse=True)[:2]
        if nearness(best) == nearness(second):
            ids = some(self.recordings[k].id for k in candidates)
            raise BadLine(f"'{name}' could be any of {ids}. Name one, or put this file beside it.")
        return best

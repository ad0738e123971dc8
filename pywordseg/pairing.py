"""Works out which recording an annotation is about, and puts its times on that one's clock."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePosixPath

from . import audio
from .data import Recording
from .discovery import absolute
from .errors import some
from .formats.document import Document, Interval, Problem
from .formats.kaldi import TO_THE_END
from .formats.text import BadLine, clean_name

# Aligners and codecs disagree about a recording's length by this many seconds.
END_TOLERANCE = 0.1


def _key(name: str) -> str:
    """A recording's name without folders, media suffix or case."""
    path = PurePosixPath(name.replace("\\", "/"))
    return clean_name(path.stem if path.suffix.lower() in audio.SUFFIXES else path.name).casefold()


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    """How many folders two paths begin with alike."""
    return len([*takewhile(bool, map(eq, first, second))])


class Pairing:
    """A file with more than the share `most_outside` of its times outside the audio is wrong."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        offsets: Mapping[str, float],
        most_outside: float = 0.5,
    ) -> None:
        self.recordings, self.most_outside = recordings, most_outside
        self.offsets = {clean_name(name): seconds for name, seconds in offsets.items()}
        self._ids = {recording.id: k for k, recording in enumerate(recordings)}
        self._stems: dict[str, list[int]] = defaultdict(list)
        self._places: dict[tuple[Path, str], list[int]] = defaultdict(list)
        for k, recording in enumerate(recordings):
            if recording.path:
                self._stems[key := _key(recording.path.name)].append(k)
                self._places[recording.path.parent, key].append(k)

    def find(self, name: str, near: Path) -> int | None:
        """By id, or by file name. Of several of one name, the nearest to the annotation wins."""
        if (exact := self._ids.get(clean_name(name))) is not None:
            return exact
        given = Path(name.replace("\\", "/"))
        folder = absolute(near.parent / given.parent)
        candidates = self._places.get((folder, _key(name))) or self._stems.get(_key(name), [])
        if len(candidates) < 2:
            return candidates[0] if candidates else None

        def nearness(k: int) -> tuple[int, ...]:
            path = self.recordings[k].path or Path()
            parts, suffix = path.parent.parts, path.suffix.lower()
            return (
                _shared(parts[::-1], folder.parts[::-1]),
                _shared(parts, absolute(near).parts),
                clean_name(path.name) == clean_name(given.name),
                clean_name(path.stem) == clean_name(given.name),
                -audio.SUFFIXES.index(suffix) if suffix in audio.SUFFIXES else 0,
            )

        best, second = sorted(candidates, key=nearness, reverse=True)[:2]
        if nearness(best) == nearness(second):
            ids = some(self.recordings[k].id for k in candidates)
            raise BadLine(f"'{name}' could be any of {ids}. Name one, or put this file beside it.")
        return best

    def _offset(self, path: Path) -> float:
        names = (clean_name(path.name), clean_name(path.stem), "")
        return next((self.offsets[name] for name in names if name in self.offsets), 0.0)

    def own_recording(self, document: Document, chosen: bool) -> tuple[int, float] | None:
        """The recording of a file that is about one alone, and its time origin. A file that the
        user has chosen goes with a corpus of one recording, whatever their names."""
        for name in (*document.media, document.path.stem):
            if (found := self.find(name, document.path)) is not None:
                path = self.recordings[found].path or Path()
                origins = document.origins
                same = (origin for url, origin in origins.items() if url.endswith(path.name))
                return found, next(same, origins.get(name, next(iter(origins.values()), 0.0)))
        if len(self.recordings) == 1 and (chosen or self._offset(document.path)):
            return 0, next(iter(document.origins.values()), 0.0)
        return None

    def place(
        self, document: Document, chosen: bool = False
    ) -> tuple[dict[int, list[Interval]], list[str]]:
        """The document's intervals by recording, and the names in it that match none."""
        by_name: dict[str, list[Interval]] = defaultdict(list)
        for interval in document.intervals:
            by_name[interval.recording].append(interval)
        placed: dict[int, list[Interval]] = {}
        unmatched = []
        for name, intervals in (by_name or {"": []}).items():
            try:
                index = self.find(name, document.path) if name else None
                found = None if index is None else (index, 0.0)
                if not found and len(by_name) < 2:
                    found = self.own_recording(document, chosen and not name)
            except BadLine as error:
                line = intervals[0].line if name else None
                document.problems.append(Problem(str(error), document.path, line))
                continue
            if found:
                shift = found[1] + self._offset(document.path)
                inside = self._inside(document, intervals, shift, self.recordings[found[0]])
                placed.setdefault(found[0], []).extend(inside)
            else:
                unmatched.append(name or next(iter(document.media), document.path.stem))
        return placed, unmatched

    def _inside(
        self, document: Document, intervals: list[Interval], shift: float, recording: Recording
    ) -> Iterator[Interval]:
        """Shifted, and without those that lie wholly outside the audio."""
        if shift:
            intervals = [i._replace(start=i.start + shift, end=i.end + shift) for i in intervals]
        last = recording.duration or TO_THE_END
        outside = [i for i in intervals if i.start >= last or (i.start < 0 and i.end <= 0)]
        over = [i for i in intervals if i.start < last < i.end - END_TOLERANCE < TO_THE_END / 2]
        audio_ends = f"{recording.id}, which ends at {last:.2f} s"
        if len(outside) > self.most_outside * len(intervals):
            message = (
                f"{len(outside)} of {len(intervals)} stretches lie outside {audio_ends}. Check "
                "the unit of time, the offset, and that this is the right recording."
            )
            document.problems.append(Problem(message, document.path, outside[0].line))
            return
        if any(i.start > last + END_TOLERANCE or i.start < -END_TOLERANCE for i in outside):
            message = f"{len(outside)} stretches lie outside {audio_ends}, and are left out."
            document.warn(message, outside[0].line)
        if over:
            document.warn(
                f"a stretch runs on to {over[0].end:.2f} s in {audio_ends}.", over[0].line
            )
        yield from (i for i in intervals if i.start < last and i.end > 0)

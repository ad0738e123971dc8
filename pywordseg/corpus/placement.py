"""Gives a document's intervals to their recordings, and puts their times on those ones' clocks."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..audio.praat_clock import textgrid_delay
from ..data import SILENCE, Recording
from ..errors import Problem, counted
from ..formats.document import Document, Interval
from ..formats.kaldi import TO_THE_END
from ..formats.phn import TIMIT_RATE
from ..formats.text import BadLine, clean_name
from .recording_index import RecordingIndex

# Aligners and codecs disagree about a recording's length by this many seconds.
END_TOLERANCE = 0.1
# Phones that start and end with a silence cover their recording, or at least this share of it.
WHOLE_RECORDING = 0.8
FEWEST_UNITS = 8


class Placed(NamedTuple):
    intervals: dict[int, list[Interval]]
    """They are keyed by recording, and may lie outside it."""
    unmatched: list[str]
    """The names in the document that are no recording's."""


def _sample_rate(intervals: list[Interval], recording: Recording) -> int:
    """Sample counts are at the recording's rate, unless it was resampled from TIMIT's."""
    if not recording.rate:
        return TIMIT_RATE
    last = max(interval.end for interval in intervals) * TIMIT_RATE
    framed = intervals[0].label == intervals[-1].label == SILENCE and len(intervals) > 2
    ends = {rate: last / rate for rate in (recording.rate, TIMIT_RATE)}
    fitting = [rate for rate, end in ends.items() if end <= recording.duration + END_TOLERANCE]
    whole = [rate for rate in fitting if ends[rate] >= WHOLE_RECORDING * recording.duration]
    # A few labels may be of a recording's start alone.
    is_partial = len(intervals) < FEWEST_UNITS or any(
        ends[r] > recording.duration / 2 for r in fitting
    )
    if whole or (fitting and is_partial and not framed):
        return (whole or fitting)[0]
    if not fitting and recording.rate == TIMIT_RATE and not framed:
        return TIMIT_RATE
    raise BadLine(
        f"its sample counts end at {ends[recording.rate]:.2f} s if they are at {recording.rate} "
        f"Hz, as {recording.id} is, which ends at {recording.duration:.2f} s. They were counted at "
        "another rate. Give the times in seconds."
    )


class Placement:
    def __init__(self, recordings: Sequence[Recording], offsets: Mapping[str, float]) -> None:
        self.recordings, self.index = recordings, RecordingIndex(recordings)
        self.offsets = {clean_name(name): seconds for name, seconds in offsets.items()}

    def _offset(self, path: Path) -> float | None:
        names = (clean_name(path.name), clean_name(path.stem), "")
        return next((self.offsets[name] for name in names if name in self.offsets), None)

    def _own_recording(self, document: Document, chosen: bool) -> int | None:
        """Finds the recording of a file that is about one alone. A file that the user has chosen
        goes with a corpus of one recording, whatever their names."""
        path, find = document.path, self.index.find
        linked = [k for name in document.media if (k := find(name, path)) is not None]
        try:
            namesake = find(path.stem, path)
        except BadLine:
            if not linked:
                raise
            namesake = None
        if linked and namesake is not None and not self._same_stem(linked, namesake):
            # A file that was copied from another session's keeps that session's link.
            ids = self.recordings[linked[0]].id, self.recordings[namesake].id
            document.warn("this links to {}, but is used for {}, whose name it has.".format(*ids))
            return namesake
        if linked or namesake is not None:
            return linked[0] if linked else namesake
        if self._offset(path) is not None:
            # A clip is named for its recording, as day1_60 is for day1.
            for mark in reversed(list(re.finditer(r"[\W_]", path.stem))):
                if (found := find(path.stem[: mark.start()], path)) is not None:
                    return found
        return 0 if len(self.recordings) == 1 and (chosen or self._offset(path)) else None

    def _same_stem(self, linked: list[int], namesake: int) -> bool:
        stems = [(self.recordings[k].path or Path()).stem for k in (namesake, *linked)]
        return stems[0] in stems[1:]

    def shift(self, document: Document, recording: Recording) -> float:
        """Gives the time in the recording at which the document's own time starts."""
        name, origins = (recording.path or Path()).name, document.origins
        linked = (origin for url, origin in origins.items() if url.endswith(name))
        shift = next(linked, next(iter(origins.values()), 0.0))
        shift += self._offset(document.path) or 0.0
        if document.praat_end and recording.duration:
            shift -= textgrid_delay(recording, document.praat_end)
        return shift

    def _on_clock(
        self, document: Document, intervals: list[Interval], recording: Recording
    ) -> list[Interval]:
        shift, scale = self.shift(document, recording), 1.0
        if document.in_samples and intervals:
            scale = TIMIT_RATE / _sample_rate(intervals, recording)
        if not shift and scale == 1:
            return intervals
        return [
            i._replace(start=i.start * scale + shift, end=i.end * scale + shift) for i in intervals
        ]

    def place(self, document: Document, depth: int, chosen: bool = False) -> Placed:
        """`depth` counts the folders between the file and the path that the user gave."""
        by_name: dict[str, list[Interval]] = defaultdict(list)
        for interval in document.intervals:
            by_name[interval.recording].append(interval)
        found: dict[str, tuple[int, list[Interval]]] = {}
        unmatched = []
        for name, intervals in (by_name or {"": []}).items():
            try:
                index = self.index.find(name, document.path) if name else None
                if index is None and len(by_name) < 2 and "/" not in name:
                    index = self._own_recording(document, chosen and not name)
                    if name and index is not None:
                        own = self.recordings[index].id
                        document.warn(
                            f"this names {name}, but is used for {own}, whose name it has."
                        )
                if index is None or self.index.is_filed_elsewhere(document.path, depth, index):
                    unmatched.append(name or next(iter(document.media), document.path.stem))
                else:
                    found[name] = index, self._on_clock(document, intervals, self.recordings[index])
            except BadLine as error:
                line = intervals[0].line if name else None
                document.problems.append(Problem(str(error), document.path, line))
        at_home = {k for name, (k, _) in found.items() if self.index.lies_in(name, k)}
        placed: dict[int, list[Interval]] = {}
        for name, (index, intervals) in found.items():
            if index in at_home and not self.index.lies_in(name, index):
                unmatched.append(name)
            else:
                placed.setdefault(index, []).extend(intervals)
        return Placed(placed, unmatched)


def inside(
    document: Document, intervals: list[Interval], recording: Recording, most_outside: float
) -> list[Interval]:
    """Leaves out the intervals that lie wholly outside the audio. If over the share `most_outside`
    do, the document is wrong."""
    last = recording.duration or TO_THE_END
    outside = [i for i in intervals if i.start >= last or (i.start < 0 and i.end <= 0)]
    over = [i for i in intervals if i.start < last < i.end - END_TOLERANCE < TO_THE_END / 2]
    audio_ends = f"{recording.id}, which ends at {last:.2f} s"
    if len(outside) > most_outside * len(intervals):
        message = (
            f"{len(outside)} of {len(intervals)} stretches lie outside {audio_ends}. Check the "
            "unit of time, the offset, and that this is the right recording."
        )
        document.problems.append(Problem(message, document.path, outside[0].line))
        return []
    if any(i.start > last + END_TOLERANCE or i.start < -END_TOLERANCE for i in outside):
        message = f"left out for lying outside {audio_ends}: {counted(len(outside), 'interval')}."
        document.warn(message, outside[0].line)
    if over:
        document.warn(f"a stretch runs on to {over[0].end:.2f} s in {audio_ends}.", over[0].line)
    return [i for i in intervals if i.start < last and i.end > 0]

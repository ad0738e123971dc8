"""Word lists from plain marks: those of labels format 1, of a table, or of a tier."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from ..corpus.placement import Placement
from ..errors import InputError, some, warn
from ..formats.document import Document, Interval, Reader
from ..formats.eaf import read_eaf
from ..formats.table import read_table
from ..formats.textgrid import read_textgrid
from ..formats.tiers import EXPORTED, interpret
from ..storage.checksums import digest
from .run import Run
from .word_list import LONG_AGO, NEVER, Identity, Line, Token, Word, WordList

REJECTION = "-"
READERS: dict[str, Reader] = {
    ".csv": read_table,
    ".tsv": read_table,
    ".textgrid": read_textgrid,
    ".eaf": read_eaf,
}
is_unnamed = re.compile(r"cluster \d+").fullmatch


class Mark(BaseModel, frozen=True):
    recording: str
    start: float
    end: float
    label: Line = ""
    rejected: bool = False
    edited: datetime = NEVER


def modified(path: Path) -> datetime:
    return datetime.fromtimestamp(round(path.stat().st_mtime, 3), UTC)


def from_marks(marks: Iterable[Mark], recordings: dict[str, Identity]) -> WordList:
    """Each label is a word of these marks alone. "cluster 12", which an export writes, names
    nothing, and so is older than any name."""
    marks = [mark for mark in marks if mark.label or mark.rejected]
    salt = digest([(mark.recording, mark.start, mark.label) for mark in marks])
    ids = {mark.label: digest(salt, mark.label)[:12] for mark in marks if mark.label}
    words = [Word(id=ids[t], form="" if is_unnamed(t) else t, edited=LONG_AGO) for t in ids]
    tokens = [
        Token(**mark.model_dump(exclude={"label"}) | age, word=ids.get(mark.label))
        for mark in marks
        for age in [{"edited": LONG_AGO} if is_unnamed(mark.label) else {}]
    ]
    return WordList(words=words, tokens=tokens, recordings=recordings)


def _word_intervals(document: Document) -> list[Interval]:
    """Takes the tiers that an export wrote, or else those of words, or else the only one."""
    if not document.tiers:
        if document.intervals and not any(i.label for i in document.intervals):
            raise InputError("no row has a label. Expected the column 'label'.", document.path)
        return document.intervals
    used = list(dict.fromkeys(interval.tier for interval in document.intervals))
    tiers = [tier for tier in document.tiers if tier.startswith(EXPORTED)]
    tiers = tiers or [tier for tier in used if interpret(tier).role == "words"]
    if len(used) > 1 and not tiers:
        message = f"any of {some(used)} could hold the words. Name that tier 'words'."
        raise InputError(message, document.path)
    return [i for i in document.intervals if i.label and i.tier in (tiers or used)]


def _once_each(intervals: list[Interval], path: Path) -> Iterator[Mark]:
    """Of several labels for one stretch, the last holds."""
    labels = defaultdict(list)
    for i in intervals:
        labels[i.recording, round(max(i.start, 0), 6), round(i.end, 6)].append(i.label)
    edited = modified(path)
    for (recording, start, end), own in labels.items():
        if len(named := [label for label in dict.fromkeys(own) if not is_unnamed(label)]) > 1:
            warn(f"{path} labels {recording} {start}-{end} as {some(named)}. The last holds.")
        label = (named or own)[-1]
        yield Mark(
            recording=recording,
            start=start,
            end=end,
            label="" if label == REJECTION else label,
            rejected=label == REJECTION,
            edited=edited,
        )


def read_marks(given: Path, run: Run) -> Iterator[tuple[Path, list[Mark]]]:
    """Reads a table, a TextGrid or an .eaf, or a folder of the last two."""
    inside = (p for p in sorted(given.rglob("[!.]*")) if p.suffix.lower() in (".textgrid", ".eaf"))
    if not (paths := list(inside) if given.is_dir() else [given]):
        raise InputError(f"{given} holds no TextGrid and no .eaf.")
    recordings = run.corpus.recordings
    # A copy of one of the user's own files has its name, and so its offset.
    theirs = Placement(recordings, run.record["options"].get("offset", {}))
    ours = Placement(recordings, {})
    for path in paths:
        document = READERS[path.suffix.lower()](path)
        document.intervals = intervals = _word_intervals(document)
        if not any(interval.recording for interval in intervals):
            placement = ours if all(t.startswith(EXPORTED) for t in document.tiers) else theirs
            depth = len(path.relative_to(given).parts) - 1 if given.is_dir() else 0
            placed = placement.place(document, depth, not given.is_dir()).intervals
            found = [i._replace(recording=recordings[k].id) for k in placed for i in placed[k]]
            intervals = found or [i._replace(recording=path.stem) for i in intervals]
        for problem in document.problems:
            if problem.error:
                raise InputError(*problem[:3])
            warn(str(problem))
        yield path, list(_once_each(intervals, path))

"""Word lists from plain marks: those of labels format 1, of a table, or of a tier."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from ..corpus.placement import Placement
from ..errors import InputError, counted, some, warn
from ..formats.document import Document, Interval, Reader
from ..formats.eaf import read_eaf
from ..formats.table import read_table
from ..formats.textgrid import read_textgrid
from ..formats.tiers import EXPORTED, interpret
from ..spans import Cover
from .run import Run
from .word_list import NEVER, Identity, Line, Token, Word, WordList, pair_up

REJECTION = "-"
READERS: dict[str, Reader] = {
    ".csv": read_table,
    ".tsv": read_table,
    ".textgrid": read_textgrid,
    ".eaf": read_eaf,
}
LONG_AGO = datetime.fromtimestamp(1, UTC)
_is_unnamed = re.compile(r"cluster \d+").fullmatch


class Mark(BaseModel):
    recording: str
    start: float
    end: float
    label: Line = ""
    rejected: bool = False
    edited: datetime = NEVER


def modified(path: Path) -> datetime:
    return datetime.fromtimestamp(round(path.stat().st_mtime, 3), UTC)


def from_marks(marks: Iterable[Mark], recordings: dict[str, Identity]) -> WordList:
    """A label is its word's id too. "cluster 12", which an export writes, names nothing."""
    marks = [mark for mark in marks if mark.label or mark.rejected]
    labels = dict.fromkeys(mark.label for mark in marks if mark.label)
    # A mark says nothing of its word's gloss, so any record of that word is later than this one.
    words = [Word(id=t, form="" if _is_unnamed(t) else t, edited=LONG_AGO) for t in labels]
    tokens = [Token(**m.model_dump(exclude={"label"}), word=m.label or None) for m in marks]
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


def _deleted(run: Run, tokens: Sequence[Token], exported: dict[str, datetime]) -> Iterator[Mark]:
    """Yields a rejection for each fragment that was deleted from an export of this run. `exported`
    has the date of each recording's file."""
    own = [token for token in tokens if token.recording in exported]
    paired = pair_up(run.places, [token.place for token in own])
    unmoved = sum(abs(own[n].start - run.places[row].span[0]) < 0.002 for n, row in paired.items())
    if 2 * unmoved <= len(own):
        return
    is_whole = run.words or any(_is_unnamed(token.word or "") for token in own)
    clusters, present = run.lexicon.cluster.tolist(), defaultdict[str, Cover](Cover)
    shown = set(clusters) if is_whole else {clusters[row] for row in paired.values()}
    for token in own:
        present[token.recording].add(token.place.span)
    for cluster, (name, (start, end), _) in zip(clusters, run.places, strict=True):
        is_gone = name in exported and present[name].shared((start, end)) < 0.02
        if is_gone and cluster in shown:
            yield Mark(recording=name, start=start, end=end, rejected=True, edited=exported[name])


def read_marks(given: Path, run: Run) -> WordList:
    """Reads a table, a TextGrid or an .eaf, or a folder of the last two."""
    inside = (p for p in sorted(given.rglob("[!.]*")) if p.suffix.lower() in (".textgrid", ".eaf"))
    if not (paths := list(inside) if given.is_dir() else [given]):
        raise InputError(f"{given} holds no TextGrid and no .eaf.")
    recordings, marks, exported = run.corpus.recordings, [], dict[str, datetime]()
    # A copy of one of the user's own files has its name, and so its offset.
    theirs = Placement(recordings, run.record["options"].get("offset", {}))
    ours = Placement(recordings, {})
    for path in paths:
        document = READERS[path.suffix.lower()](path)
        document.intervals = intervals = _word_intervals(document)
        if not any(interval.recording for interval in intervals):
            is_ours = [tier.startswith(EXPORTED) for tier in document.tiers]
            placement = ours if all(is_ours) else theirs
            depth = len(path.relative_to(given).parts) - 1 if given.is_dir() else 0
            placed = placement.place(document, depth, not given.is_dir()).intervals
            found = [i._replace(recording=recordings[k].id) for k in placed for i in placed[k]]
            intervals = found or [i._replace(recording=path.stem) for i in intervals]
            exported |= {recordings[k].id: modified(path) for k in placed if any(is_ours)}
        for problem in document.problems:
            if problem.error:
                raise InputError(*problem[:3])
            warn(str(problem))
        marks += [
            Mark(
                recording=i.recording,
                start=round(max(i.start, 0), 6),
                end=round(i.end, 6),
                label="" if i.label == REJECTION else i.label,
                rejected=i.label == REJECTION,
                edited=modified(path),
            )
            for i in intervals
        ]
    if deleted := list(_deleted(run, from_marks(marks, {}).tokens, exported)):
        warn(f"Missing from {given}, and so rejected: {counted(len(deleted), 'fragment')}.")
    return from_marks([*marks, *deleted], {})

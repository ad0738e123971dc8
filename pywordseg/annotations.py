"""Finds the annotation files that say who spoke when, and reads them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from .discovery import absolute, walk
from .errors import InputError, OptionError, some
from .formats import eaf, kaldi
from .formats.chat import read_chat
from .formats.document import Document, Interval, Problem
from .formats.rttm import read_rttm
from .formats.table import find_header, read_table
from .formats.textgrid import read_textgrid
from .formats.tiers import interpret
from .pairing import Pairing
from .selection import Selection

Reader = Callable[[Path], Document]

READERS: dict[str, Reader] = {
    ".cha": read_chat,
    ".textgrid": read_textgrid,
    ".eaf": eaf.read_eaf,
    ".rttm": read_rttm,
    ".vad": read_table,
}
TABLES = (".csv", ".tsv")


class Annotation(NamedTuple):
    """One file's utterances in one recording."""

    document: Document
    intervals: list[Interval]


def read_document(path: Path, reader: Reader) -> Document:
    """A file that cannot be read gives an empty document with that problem."""
    try:
        return reader(path)
    except InputError as error:
        return Document(path, problems=[Problem.of(error, path)])


def _lists_utterances(path: Path) -> bool:
    """A corpus holds tables of all kinds, and lists of clusters are among them."""
    with suppress(OSError), path.open("rb") as file:
        # Without its zero bytes a UTF-16 table is noticed too, and then refused by name.
        head = file.read(1 << 16).replace(b"\0", b"").decode("ascii", "ignore")
        header = find_header(head.splitlines())
        return header is not None and "cluster" not in header[2]
    return False


def _reader(path: Path) -> Reader | None:
    if path.name == kaldi.SEGMENTS or path.name == kaldi.RECORDINGS:
        return kaldi.read_kaldi
    if path.suffix.lower() in TABLES:
        return read_table if _lists_utterances(path) else None
    return READERS.get(path.suffix.lower())


def _readable(files: Sequence[Path]) -> dict[Path, Reader]:
    listed = {file.parent for file in files if file.name == kaldi.SEGMENTS}
    files = [f for f in files if f.name != kaldi.RECORDINGS or f.parent not in listed]
    return {file: reader for file in files if (reader := _reader(file))}


def _given(paths: Sequence[Path]) -> dict[Path, Reader]:
    readers: dict[Path, Reader] = {}
    for path in map(absolute, paths):
        if not path.exists():
            raise InputError(f"The segments {path} do not exist.")
        found = _readable(walk(path)) if path.is_dir() else {path: _reader(path) or read_table}
        if not found:
            looked = ", ".join([*READERS, *TABLES, kaldi.SEGMENTS])
            raise InputError(f"{path} holds no annotation files. Looked for: {looked}.")
        readers |= found
    return readers


def _joined(words: list[Interval], pause: float) -> list[Interval]:
    """Each speaker's words or phones, run together into utterances."""
    joined: list[Interval] = []
    for word in sorted(words, key=lambda word: (word.speaker, word.start)):
        if joined and joined[-1].speaker == word.speaker and word.start - joined[-1].end < pause:
            joined[-1] = joined[-1]._replace(end=max(word.end, joined[-1].end))
        else:
            joined.append(word)
    return joined


def _speech(document: Document, selection: Selection, pause: float) -> list[Interval]:
    """The intervals that stand for utterances."""
    intervals, suffix = document.intervals, document.path.suffix.lower()
    if suffix == ".rttm" and "SPEECH" not in selection.speakers:
        # Voice type classifiers mark all speech once more, under this name.
        return [i for i in intervals if i.speaker != "SPEECH"] or intervals
    if suffix not in (".textgrid", ".eaf"):
        return intervals
    if suffix == ".textgrid":
        silences = {"", "silent", *selection.silences}
        intervals = [i for i in intervals if i.label not in silences]
    if selection.tiers:
        intervals = [i for i in intervals if i.tier in selection.tiers]
    elif suffix == ".eaf":
        intervals = [i for i in intervals if i.label != eaf.DEPENDENT]
    roles: dict[str, list[Interval]] = defaultdict(list)
    for interval in intervals:
        roles[interpret(interval.tier)[0]].append(interval)
    aligned = roles["words"] or roles["phones"]
    if selection.tiers:
        return roles["utterances"] + roles["other"] + _joined(aligned, pause)
    # A bare alignment is gold, which reaches no run unless the user hands it over as segments.
    usable = selection.segments or suffix == ".eaf" or any(i.speaker for i in aligned)
    return roles["utterances"] or (_joined(aligned, pause) if usable else [])


def _rivals(first: Annotation, second: Annotation) -> bool:
    """Whether two files cover one stretch of time, and cut it differently."""
    a, b = ({(round(i.start, 2), round(i.end, 2)) for i in x.intervals} for x in (first, second))
    return a != b and max(min(a)[0], min(b)[0]) < min(max(a)[1], max(b)[1])


def read_annotations(
    beside: Sequence[Path],
    pairing: Pairing,
    selection: Selection,
    pause: float,
    problems: list[Problem],
) -> dict[int, list[Annotation]]:
    """By recording. One whose file is unreadable has an annotation without intervals."""
    readers = _given(selection.segments) if selection.segments else _readable(beside)
    annotations: dict[int, list[Annotation]] = defaultdict(list)
    tiers: dict[str, None] = {}
    strays: list[str] = []
    for path, reader in readers.items():
        document = read_document(path, reader)
        tiers |= dict.fromkeys(interval.tier for interval in document.intervals if interval.tier)
        document.intervals = _speech(document, selection, pause)
        placed, unmatched = pairing.place(
            document, chosen=len(readers) == 1 and path in map(absolute, selection.segments)
        )
        broken = any(problem.error for problem in document.problems)
        for recording, intervals in placed.items():
            if intervals or broken or selection.tiers:
                annotations[recording].append(Annotation(document, intervals))
        if unmatched and document.intervals:
            strays += unmatched
            document.warn(f"the corpus has no recording {some(unmatched)}.")
        problems += document.problems
    if missing := [tier for tier in selection.tiers if tier not in tiers]:
        raise OptionError(
            f"No file has a tier '{missing[0]}'. The tiers: {some(tiers, 20) or 'none'}."
        )
    if selection.segments and not annotations and not any(p.error for p in problems):
        raise InputError(
            f"The segments match no recording. They name {some(strays, 3) or 'no utterances'}; "
            f"the recordings are {some((r.id for r in pairing.recordings), 3)}."
        )
    for recording, own in annotations.items():
        timed = sorted(
            (a for a in own if a.intervals), key=lambda a: min(i.start for i in a.intervals)
        )
        for first, second in pairwise(timed):
            if not selection.segments and _rivals(first, second):
                message = (
                    f"this and {first.document.path} cut {pairing.recordings[recording].id} "
                    "differently. Choose with --segments."
                )
                problems.append(Problem(message, second.document.path))
                annotations[recording] = [Annotation(second.document, [])]
    return annotations

"""The untimed text that people have for their utterances. No matcher may see it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..data import Corpus, Text, TextKind
from ..errors import InputError, some, warn
from ..formats.chat import read_chat
from ..formats.document import Document, Interval, read_document
from ..formats.text import clean_name
from ..formats.text_table import read_text_table
from ..spans import intersection_over_union, overlap
from . import annotation_files
from .placement import Placement
from .selection import Selection
from .survey import Survey

_is_translation = re.compile(
    r"(?i)transla|tradu|gloss|(?<![a-z])(?:ft|fte|tf|tn|gls)(?![a-z])"
).search
_is_transcription = re.compile(r"(?i)transcri|ortho|(?<![a-z])(?:te?xt?|trs)(?![a-z])").search
_is_note = re.compile(r"(?i)(?:note|comment)s?").fullmatch


def _kind(tier: str) -> TextKind:
    return "translation" if _is_translation(tier) else "transcription"


def _candidates(document: Document, used: set[str]) -> Iterator[Interval]:
    """Gives the utterances' own labels, then the tiers that are named as text, which outrank an
    utterance's number."""
    intervals = [i for i in document.intervals if re.search(r"[^\W\d]", i.label)]
    yield from (i for i in intervals if not i.tier or i.tier in used)
    yield from (i for i in intervals if _is_transcription(i.tier) or _is_translation(i.tier))


def children_of(found: Survey) -> dict[str, dict[str, str]]:
    """Gives each recording the child's name and age, where a CHAT header has either."""
    children = {}
    for recording, paths in found.annotations.items():
        for path in (path for path in paths if path.suffix.lower() == ".cha"):
            document = read_document(path, read_chat)
            if document.family or document.age:
                children[recording] = {"name": clean_name(document.family), "age": document.age}
    return children


def annotated_texts(found: Survey, corpus: Corpus, selection: Selection) -> list[Text]:
    """Gives the text of the corpus's utterances, and of no other speaker's."""
    placement = Placement(corpus.recordings, selection.offset)
    paths = list(dict.fromkeys(path for own in found.annotations.values() for path in own))
    by_second: dict[tuple[int, int], list[Interval]] = defaultdict(list)
    for path, form, _ in annotation_files.given(paths):
        document = read_document(path, form.reader)
        used = {each.tier for each in found.tiers.get(path, ()) if each.use == "utterances"}
        document.intervals = list(_candidates(document, used))
        for k, intervals in placement.place(document, 0, len(paths) == 1).intervals.items():
            recording = corpus.recordings[k]
            for i in intervals if path in found.annotations.get(recording.id, ()) else ():
                for second in range(int(i.start), int(min(i.end, recording.duration)) + 1):
                    by_second[k, second].append(i)
    texts = []
    for u in corpus.utterances if by_second else ():
        span, best = (u.start, u.end), {}
        near = by_second.get((u.recording, int(sum(span) / 2)), [])
        for i in sorted(near, key=lambda i: intersection_over_union(i[1:3], span)):
            if overlap(i[1:3], span) > 0.9 * (u.end - u.start):
                best[_kind(i.tier)] = i
        texts += [Text(u.recording, i.start, i.end, kind, i.label) for kind, i in best.items()]
    return list(dict.fromkeys(texts))


def _is_heard(text: Text, corpus: Corpus) -> bool:
    """A table may hold the turns of speakers that the run left out."""
    span = text.start, text.end
    if (k := corpus.utterance_at(corpus.recordings[text.recording].id, *span)) is None:
        return False
    u = corpus.utterances[k]
    return 2 * overlap(span, (u.start, u.end)) > min(u.end - u.start, text.end - text.start)


def read_texts(paths: Sequence[Path], corpus: Corpus) -> list[Text]:
    """Reads the tables of --text. Of a table's columns of one kind, the first is used."""
    placement, texts = Placement(corpus.recordings, {}), []
    for path in paths:
        document = read_text_table(path)
        tiers = [t for t in dict.fromkeys(i.tier for i in document.intervals) if not _is_note(t)]
        tiers.sort(key=lambda tier: not (_is_transcription(tier) or _is_translation(tier)))
        chosen = {_kind(tier): tier for tier in reversed(tiers)}.values()
        document.intervals = [i for i in document.intervals if i.tier in chosen]
        placed, unmatched = placement.place(document, 0)
        if errors := [problem for problem in document.problems if problem.error]:
            raise InputError(*errors[0][:3])
        if not document.intervals:
            raise InputError("this table holds no text.", path)
        if not placed:
            ids = some((recording.id for recording in corpus.recordings), 3)
            raise InputError(f"this names {some(unmatched, 3)}, but the run has {ids}.", path)
        if unmatched:
            warn(f"{path} has text for recordings that this run lacks: {some(unmatched)}.")
        texts += [
            Text(k, i.start, i.end, _kind(i.tier), i.label) for k in placed for i in placed[k]
        ]
    return [text for text in texts if _is_heard(text, corpus)]

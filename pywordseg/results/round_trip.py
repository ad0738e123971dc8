"""Tells what a user has changed in exported tiers, from a hidden record of what was exported."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter

from ..errors import counted, warn
from ..formats.text import read_text
from ..spans import intersection_over_union
from .marks import Mark, from_marks, is_unnamed, modified, read_marks
from .reviewed import Reviewed
from .run import Run
from .word_list import LONG_AGO, SAME_EDGE, Word, WordList

# An export nests its files no deeper than this.
FOLDER_LEVELS = 8


class Exported(NamedTuple):
    recording: str
    start: float
    end: float
    label: str
    word: str
    """Its id, or nothing."""
    is_guess: bool


_RECORD = TypeAdapter(dict[str, list[Exported]])


def record_name(suffix: str) -> str:
    return f".pywordseg-{suffix.lower().lstrip('.')}.json"


def encode_record(source: Reviewed, recordings: Mapping[str, str]) -> bytes:
    """`recordings` has the one that each file is about."""
    own = defaultdict(list)
    for (cluster, name, *span, _), judged in zip(source.lexicon.rows(), source.judged, strict=True):
        word = source.words[cluster].id if cluster in source.words else ""
        own[name].append(Exported(name, span[0], span[1], source.name(cluster), word, not judged))
    return _RECORD.dump_json({file: own[name] for file, name in recordings.items()})


def _pairs(
    then: Sequence[Exported], now: Sequence[Mark]
) -> Iterator[tuple[Exported | None, Mark | None]]:
    """Any overlap will do, since an edge may have been moved far."""
    near = defaultdict(list)
    for k, old in enumerate(then):
        for second in range(int(old.start), int(old.end) + 1):
            near[second].append(k)
    fits = sorted(
        (-intersection_over_union(then[k][1:3], (new.start, new.end)), k, n)
        for n, new in enumerate(now)
        for k in {k for s in range(int(new.start), int(new.end) + 1) for k in near.get(s, ())}
    )
    olds, news = dict(enumerate(then)), dict(enumerate(now))
    for fit, k, n in fits:
        if fit < 0 and k in olds and n in news:
            yield olds.pop(k), news.pop(n)
    yield from ((old, None) for old in olds.values())
    yield from ((None, new) for new in news.values())


def _compared(given: Path, run: Run) -> Iterator[tuple[Exported | None, Mark]]:
    """A deleted annotation is a rejection."""
    read = cache(lambda path: _RECORD.validate_json(read_text(path)) if path.is_file() else {})
    for path, marks in read_marks(given, run):
        whole, then = path.absolute(), list[Exported]()
        for folder in whole.parents[:FOLDER_LEVELS]:
            record = read(folder / record_name(path.suffix))
            then = then or record.get(whole.relative_to(folder).as_posix(), [])
        for old, new in _pairs(then, marks):
            if old and not new:
                name = marks[0].recording if marks else old.recording
                new = Mark(
                    recording=name,
                    start=old.start,
                    end=old.end,
                    rejected=True,
                    edited=modified(path),
                )
            assert new
            yield old, new


def read_corrections(given: Path, run: Run, known: Mapping[str, Word]) -> WordList:
    """What is as it was exported overrules nothing, and a guess stays one. A word that is spelt
    anew everywhere keeps the gloss and the note that it has in `known`."""
    pairs = [(old, new) for old, new in _compared(given, run) if new.label or new.rejected]
    plain = from_marks((new for _, new in pairs), {})
    words, tokens = {word.id: word for word in plain.words}, []
    labels: dict[str, set[str]] = defaultdict(set)
    for old, new in pairs:
        if old and not new.rejected:
            labels[old.word or old.label].add(new.label)
    for (old, new), token in zip(pairs, plain.tokens, strict=True):
        if old is None:
            tokens.append(token)
            continue
        is_moved = max(abs(old.start - new.start), abs(old.end - new.end)) > SAME_EDGE
        is_same = not is_moved and old.label == new.label
        is_respelt = old.word in known and labels[old.word] == {new.label} != {old.label}
        changes: dict[str, object] = {
            "edited": LONG_AGO if is_same else new.edited,
            "origin": old[1:3] if is_moved else None,
        }
        if old.word and (old.label == new.label or is_respelt or new.rejected):
            form, edited = (new.label, new.edited) if is_respelt else (old.label, LONG_AGO)
            word = known.get(old.word, Word(id=old.word)) if is_respelt else Word(id=old.word)
            if is_respelt or old.word not in words:
                update = {"form": "" if is_unnamed(form) else form, "edited": edited}
                words[old.word] = word.model_copy(update=update)
            changes["word"] = old.word
        # A guess is pinned only where it would otherwise follow a fellow to another word.
        if not (
            is_same and old.is_guess and (run.words or len(labels[old.word or old.label]) == 1)
        ):
            tokens.append(token.model_copy(update=changes))
    if deleted := sum(bool(old and new.rejected) for old, new in pairs):
        warn(f"Deleted or marked - in {given}, and so rejected: {counted(deleted, 'fragment')}.")
    used = {token.word for token in tokens}
    return WordList(words=[word for word in words.values() if word.id in used], tokens=tokens)

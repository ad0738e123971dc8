"""Reads word lists from labels files, tables and tiers, and saves a run's own."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ..corpus.recording_index import RecordingIndex
from ..data import Recording
from ..errors import InputError, counted, some, warn
from ..formats.text import BadLine, clean_name, read_text
from ..spans import intersection_over_union
from ..storage.atomic import replace_file
from .marks import READERS, Mark, from_marks, modified
from .reviewed import Reviewed, apply_word_list
from .round_trip import read_corrections
from .run import Run
from .word_list import FORMAT, NEVER, Identity, Token, Word, WordList, merge, pair_up

LABELS = "labels.json"
LARGEST_FILE = 256 << 20
# Of two recordings of one name, tokens go to the one that they fit better by this much on average.
CLEAR_LEAD = 0.15


class _Version(BaseModel):
    format: int = Field(ge=1, le=FORMAT)


class _FirstFormat(BaseModel):
    format: Literal[1] = 1
    fragments: list[Mark]
    recordings: dict[str, Identity] = Field(default_factory=dict)


def identity(recording: Recording) -> Identity:
    folder = recording.path.parent.name if recording.path else ""
    return Identity(
        sha256=recording.sha256[:16],
        folder=clean_name(folder),
        seconds=round(recording.duration, 4),
    )


def _read_json(path: Path) -> WordList:
    text = read_text(path, LARGEST_FILE)
    if _Version.model_validate_json(text).format == 1:
        stored = _FirstFormat.model_validate_json(text)
        return from_marks(stored.fragments, stored.recordings)
    listed = WordList.model_validate_json(text)
    if not listed.model_fields_set & {"words", "tokens"}:
        raise InputError("this is not a labels file: it has no words and no tokens.", path)
    used = dict.fromkeys(token.word for token in listed.tokens if token.word is not None)
    return listed.with_words(Word(id=name, form=name) for name in used)


def _recording_of(
    run: Run, index: RecordingIndex, name: str, known: Identity | None, tokens: list[Token]
) -> Recording | None:
    """An id changes when a recording of the same name joins the corpus, or leaves it."""
    recordings = run.corpus.recordings
    candidates = [recordings[k] for k in index.candidates(name)]
    if known:
        same = (r for own in (candidates, recordings) for r in own)
        if found := next((r for r in same if r.sha256.startswith(known.sha256)), None):
            return found
        candidates = [r for r in candidates if known.is_converted(identity(r))]
    if len(candidates) < 2:
        return candidates[0] if candidates else None

    def fit(recording: Recording) -> float:
        own = [place for place in run.places if place.recording == recording.id]
        theirs = [token.place._replace(recording=recording.id) for token in tokens]
        pairs = pair_up(own, theirs).items()
        return sum(intersection_over_union(theirs[n].span, own[k].span) for n, k in pairs)

    # A file without hashes says which it means only by where its tokens fall.
    fits = sorted((fit(recording) / len(tokens), recording) for recording in candidates)
    if fits[-1][0] < fits[-2][0] + CLEAR_LEAD:
        raise BadLine(f"'{name}' could be any of {some(r.id for r in candidates)}. Name one.")
    return fits[-1][1]


def as_in(run: Run, listed: WordList, edited: datetime = NEVER) -> WordList:
    """Gives the recordings the ids that they have in the run, and undated records a date."""
    by_name: dict[str, list[Token]] = defaultdict(list)
    for token in listed.tokens:
        by_name[token.recording].append(token)
    index, ids = RecordingIndex(run.corpus.recordings), {}
    identities: dict[str, Identity] = {}
    taken = {recording.id for recording in run.corpus.recordings}
    for name, own in by_name.items():
        known = listed.recordings.get(name)
        if found := _recording_of(run, index, name, known, own):
            ids[name], known = found.id, identity(found)
        else:
            ids[name] = f"{name} {known.sha256[:8]}" if known and name in taken else name
        identities |= {ids[name]: known} if known else {}

    def date(record: Word | Token) -> dict[str, Any]:
        return {"edited": edited} if record.edited == NEVER else {}

    return WordList(
        words=[word.model_copy(update=date(word)) for word in listed.words],
        tokens=[
            t.model_copy(update=date(t) | {"recording": ids[t.recording]}) for t in listed.tokens
        ],
        recordings=identities,
    )


def _own_words(run: Run) -> dict[str, Word]:
    path = run.folder / LABELS if run.folder else None
    listed = read_labels(path, run) if path and path.exists() else WordList()
    return listed.with_words(run.words.values()).entries()


def read_labels(path: Path, run: Run) -> WordList:
    """Tokens of recordings that the run lacks are kept. An undated record is as old as its file."""
    try:
        is_annotation = path.is_dir() or path.suffix.lower() in READERS
        listed = read_corrections(path, run, _own_words(run)) if is_annotation else _read_json(path)
        return as_in(run, listed, modified(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{path} is not a labels file of format 1 or {FORMAT}, a table, a TextGrid or an .eaf "
            f"that can be used. {first['msg']}{f' at {place}' if place else ''}."
        ) from None
    except BadLine as error:
        raise InputError(str(error), path) from None


def merged(lists: Sequence[WordList]) -> WordList:
    """Warns of every conflict."""
    whole, conflicts = lists[0] if lists else WordList(), []
    for listed in lists[1:]:
        whole, more = merge(whole, listed)
        conflicts += more
    if conflicts:
        head = f"The labels have {counted(len(conflicts), 'conflict')}, and the later edit holds:"
        warn("\n  ".join([head, *conflicts]))
    return whole


def save_labels(folder: Path, listed: WordList) -> None:
    """The folder must be held from the reading of its labels until now."""
    replace_file(folder / LABELS, listed.encode(), flush=True)


def carry_labels(listed: WordList, run: Run) -> None:
    """Gives a new run the word list of the one that it was made from, beside any of its own."""
    if run.folder and (listed.words or listed.tokens):
        there = [read_labels(path, run) for path in [run.folder / LABELS] if path.exists()]
        save_labels(run.folder, merged([*there, as_in(run, listed)]))


def apply_labels(run: Run, labels: Sequence[Path] | None = None) -> Reviewed:
    """Applies these files, or else the run's own, and says which."""
    own = [run.folder / LABELS] if run.folder and (run.folder / LABELS).exists() else []
    paths = own if labels is None else labels
    result = apply_word_list(run, merged([read_labels(path, run) for path in paths]))
    if paths:
        tokens = [token for token in result.word_list.tokens if token.is_judged]
        ids = {recording.id for recording in run.corpus.recordings}
        strays = [token.recording for token in tokens if token.recording not in ids]
        named = sum(map(bool, map(result.form, result.lexicon.clusters)))
        logging.getLogger("pywordseg").info(
            "Labels applied from %s: %s, %s and %s.%s",
            ", ".join(map(str, paths)),
            counted(named, "named word"),
            counted(int(result.judged.sum()), "token"),
            counted(sum(t.rejected and t.recording in ids for t in tokens), "rejection"),
            f" {len(strays)} more are in other recordings." if strays else "",
        )
        here = (t for t in tokens if t.recording in ids)
        if outside := [
            t for t in here if run.corpus.utterance_at(t.recording, t.start, t.end) is None
        ]:
            places = some(f"{t.recording} {t.start:g}" for t in outside)
            warn(f"These tokens lie outside the run's audio, and are not shown: {places}.")
        if strays and len(strays) == len(tokens) and not run.words:
            warn(
                f"The labels are of recordings that this run lacks: {some(dict.fromkeys(strays))}."
            )
    return result

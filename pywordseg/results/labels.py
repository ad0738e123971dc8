"""A listener's labels and rejections. They are keyed by recording and time, so they outlive the
clustering that they were made on."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ..corpus.recording_index import RecordingIndex
from ..data import Recording
from ..errors import InputError, some, warn
from ..formats.text import BadLine, clean_name, read_text
from ..graph import SAME, lexicon_order
from ..spans import intersection_over_union
from .run import Run

LABELS = "labels.json"
FORMAT = 1
# Of two recordings of one name, marks go to the one that they fit better by this much on average.
CLEAR_LEAD = 0.15


class Mark(BaseModel, allow_inf_nan=False):
    recording: str
    start: float
    end: float
    label: str = ""
    rejected: bool = False


class Identity(BaseModel):
    """Tells a recording from others of its name."""

    sha256: str = Field(min_length=8)
    folder: str


class _Labels(BaseModel):
    format: int = Field(ge=1, le=FORMAT)
    fragments: list[Mark]
    recordings: dict[str, Identity] = Field(default_factory=dict)


def identity(recording: Recording) -> Identity:
    folder = recording.path.parent.name if recording.path else ""
    return Identity(sha256=recording.sha256[:16], folder=clean_name(folder))


def _best_fits(
    run: Run, marks: Sequence[Mark], recording: str
) -> Iterator[tuple[int, Mark, float]]:
    """Yields each row of one recording that overlaps a mark, with the mark that fits it best."""
    marks = sorted(marks, key=lambda mark: mark.start)
    for row in run.rows_by_recording.get(recording, ()):
        span = start, end = float(run.lexicon.start[row]), float(run.lexicon.end[row])
        first, last = (bisect_left(marks, t, key=lambda m: m.start) for t in (2 * start - end, end))
        fits = [(intersection_over_union(span, (m.start, m.end)), m) for m in marks[first:last]]
        if fits:
            fit, mark = max(reversed(fits), key=lambda each: each[0])
            yield row, mark, fit


def _recording_of(
    run: Run, index: RecordingIndex, name: str, known: Identity | None, marks: list[Mark]
) -> str | None:
    """An id changes when a recording of the same name joins the corpus, or leaves it."""
    recordings = run.corpus.recordings
    candidates = [recordings[k] for k in index.candidates(name)]
    if known:
        same = [r for r in [*candidates, *recordings] if r.sha256.startswith(known.sha256)]
        candidates = same[:1] or [r for r in candidates if identity(r).folder == known.folder]
    if len(candidates) < 2:
        return candidates[0].id if candidates else None
    # A file without hashes says which it means only by where its marks fall.
    fits = sorted(
        (sum(fit for *_, fit in _best_fits(run, marks, r.id) if fit >= SAME) / len(marks), r.id)
        for r in candidates
    )
    if fits[-1][0] < max(fits[-2][0] + CLEAR_LEAD, CLEAR_LEAD):
        raise BadLine(f"'{name}' could be any of {some(r.id for r in candidates)}. Name one.")
    return fits[-1][1]


def read_labels(path: Path, run: Run) -> list[Mark]:
    """Gives the marks, with the ids that their recordings have in this run."""
    try:
        stored = _Labels.model_validate_json(read_text(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{path} is not a labels file of format {FORMAT}, as the report saves them. "
            f"{first['msg']}{f' at {place}' if place else ''}."
        ) from None
    by_name: dict[str, list[Mark]] = defaultdict(list)
    for mark in stored.fragments:
        by_name[mark.recording].append(mark)
    index, marks, strays = RecordingIndex(run.corpus.recordings), [], []
    for name, own in by_name.items():
        try:
            found = _recording_of(run, index, name, stored.recordings.get(name), own)
        except BadLine as error:
            raise InputError(str(error), path) from None
        if found is None:
            strays.append(name)
        marks += [mark.model_copy(update={"recording": found}) for mark in own if found]
    if strays:
        warn(f"{path} labels recordings that this run does not have: {some(strays)}.")
    return marks


def marks_by_row(run: Run, marks: list[Mark]) -> dict[int, Mark]:
    """Gives each row of the lexicon that has one the mark of nearly the same span."""
    own: dict[str, list[Mark]] = defaultdict(list)
    for mark in marks:
        own[mark.recording].append(mark)
    fits = (each for recording in own for each in _best_fits(run, own[recording], recording))
    found = {row: mark for row, mark, fit in fits if fit >= SAME}
    if unused := len(marks) - len(set(map(id, found.values()))):
        warn(f"{unused} of {len(marks)} marked fragments are in no cluster of this run.")
    return dict(sorted(found.items()))


def apply_labels(run: Run, marks: list[Mark]) -> Run:
    """Drops the rejected fragments. A cluster takes the commonest label of the rest."""
    clusters, order = run.clusters.copy(), lexicon_order(run.graph.fragments, run.clusters)
    votes: dict[int, Counter[str]] = defaultdict(Counter)
    for row, mark in marks_by_row(run, marks).items():
        if mark.rejected:
            clusters[order[row]] = 0
        elif label := clean_name(" ".join(mark.label.split())):
            votes[int(clusters[order[row]])][label] += 1
    labels = {cluster: counts.most_common(1)[0][0] for cluster, counts in votes.items()}
    return replace(run, clusters=clusters, labels=labels)

"""A listener's labels and rejections. They are keyed by recording and time, so they outlive the
clustering that they were made on."""

import logging
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from .clustering import lexicon_order
from .conflation import SAME
from .errors import InputError
from .formats.text import clean_name, read_text
from .run_folder import Run

LABELS = "labels.json"
FORMAT = 1


class Mark(BaseModel, allow_inf_nan=False):
    recording: str
    start: float
    end: float
    label: str = ""
    rejected: bool = False


class _Labels(BaseModel):
    format: int = Field(ge=1, le=FORMAT)
    fragments: list[Mark]


def read_labels(path: Path) -> list[Mark]:
    try:
        return _Labels.model_validate_json(read_text(path)).fragments
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"{path} is not a labels file of format {FORMAT}, as the report saves them. "
            f"{first['msg']}{f' at {place}' if place else ''}."
        ) from None


def marks_by_row(run: Run, marks: list[Mark]) -> dict[int, Mark]:
    """For each row of the lexicon that has one, the mark of nearly the same span."""
    own: dict[str, list[Mark]] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: mark.start):
        own[clean_name(mark.recording)].append(mark)
    found = {}
    for row, (_, recording, start, end, _) in enumerate(run.lexicon.rows()):
        first, last = (
            bisect_left(own[recording], time, key=lambda mark: mark.start)
            for time in (2 * start - end, end)
        )
        best = SAME
        for mark in own[recording][first:last]:
            shared = min(end, mark.end) - max(start, mark.start)
            if (fit := shared / (max(end, mark.end) - min(start, mark.start))) >= best:
                best, found[row] = fit, mark
    if unused := len(marks) - len(set(map(id, found.values()))):
        message = "%d of %d marked fragments are in no cluster of this run."
        logging.getLogger("pywordseg").warning(message, unused, len(marks))
    return found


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

"""How repetitive speech is, by recording, speaker or folder."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal

import numpy as np

from ..data import Corpus, Flags, Ints, Lexicon, Reals
from ..errors import OptionError, warn
from ..formats.chat import age_in_months
from ..formats.tidy import Table
from ..results.repetition import (
    POSITIONS,
    Repetitions,
    Sessions,
    folder_of,
    gold_tokens,
    repetitions,
    speech_bounds,
)
from ..results.run import Run
from ..spans import Cover
from ..stages.groups import members_by_key
from .finished_run import gold_of, reviewed
from .paths import Paths, StrPath

RECENT_UTTERANCES, RECENT_SECONDS = 10, 60
MEASURES = {
    "fragments": int,
    "clusters": int,
    "repeated_10_utterances": float,
    "repeated_60_seconds": float,
    "lag_seconds": float,
    "lag_utterances": float,
    "whole": float,
    "initial": float,
    "final": float,
}


def _units(corpus: Corpus, by: str) -> list[str]:
    """Names each utterance's row. A folder is named from where the folders begin to differ."""
    if by == "speaker":
        return [u.speaker for u in corpus.utterances]
    names = [recording.id for recording in corpus.recordings]
    if by == "folder" and names:
        folders = [folder_of(corpus, k).parts for k in range(len(names))]
        shared = min(
            len([*takewhile(lambda own: len(set(own)) == 1, zip(*folders, strict=False))]),
            min(map(len, folders)) - 1,
        )
        names = ["/".join(parts[shared:]) for parts in folders]
    return [names[u.recording] for u in corpus.utterances]


def _covered(tokens: Lexicon, rows: Ints) -> float:
    """Some matchers' fragments overlap."""
    covers: dict[int, Cover] = defaultdict(Cover)
    for row in rows.tolist():
        covers[int(tokens.utterance[row])].add((tokens.start[row], tokens.end[row]))
    return sum(cover.length for cover in covers.values())


def _measure(tokens: Lexicon, found: Repetitions, rows: Ints, seconds: float) -> Iterator[object]:
    def share(which: Flags) -> float | None:
        return round(float(which.mean()), 4) if len(rows) else None

    yield from (len(rows), len(np.unique(tokens.cluster[rows])))
    for lag, most in (
        (found.lag_utterances, RECENT_UTTERANCES),
        (found.lag_seconds, RECENT_SECONDS),
    ):
        yield round(float(_covered(tokens, rows[lag[rows] <= most]) / seconds), 4)
    repeats = rows[~np.isnan(found.lag_seconds[rows])]
    for lag in (found.lag_seconds, found.lag_utterances):
        yield round(float(np.median(lag[repeats])), 2) if len(repeats) else None
    for position in ("whole", "initial", "final"):
        yield share(found.position[rows] == POSITIONS.index(position))


def _child(run: Run, utterances: Sequence[int]) -> tuple[str | None, str | None, float | None]:
    """A row of several recordings has their one name and age, and their mean age in months."""
    known = run.record["children"]
    ids = {run.corpus.recordings[run.corpus.utterances[k].recording].id for k in utterances}
    names, ages = (
        [known[k][key] for k in ids if known.get(k, {}).get(key)] for key in ("name", "age")
    )
    name, age = (own[0] if len(set(own)) == 1 else None for own in (names, ages))
    return name, age, round(float(np.mean([*map(age_in_months, ages)])), 2) if ages else None


def measures(
    source: Run | StrPath,
    by: Literal["recording", "speaker", "folder"] = "recording",
    *,
    gold: Paths = (),
    labels: Paths | None = None,
    sessions: Sessions | None = None,
) -> Table:
    """Measures how much of the speech repeats, how soon, and where in its utterances.

    Args:
        source: A run or its folder.
        by: What a row is.
        gold: The default is the run's. Its words give each measure a twin, named gold_ and so on.
        labels: Files of labels, which are merged. The default is the run's labels.json.
        sessions: What a lag is counted within. The default is the recording, but the folder where
            its files are clips of under 30 s.
    """
    if by not in ("recording", "speaker", "folder") or sessions not in (
        None,
        "recording",
        "folder",
    ):
        raise OptionError(
            "Measures go by recording, speaker or folder, in sessions of the first or last."
        )
    words = reviewed(source, labels)
    run, corpus = words.run, words.run.corpus
    names = _units(corpus, by)
    places = {name: k for k, name in enumerate(dict.fromkeys(names))}
    unit = np.array([places[name] for name in names], np.int64)
    seconds = np.array([u.end - u.start for u in corpus.utterances])
    columns: dict[str, type] = {by: str}
    rows: list[list[object]] = [[name] for name in places]
    utterances = members_by_key(unit, len(places))
    if run.record.get("children"):
        columns |= {"child": str, "age": str, "age_months": float}
        rows = [
            [*row, *_child(run, own.tolist())] for row, own in zip(rows, utterances, strict=True)
        ]
    columns |= {"minutes": float, "utterances": int}
    for row, own in zip(rows, utterances, strict=True):
        row += [round(float(seconds[own].sum()) / 60, 3), len(own)]

    def measured(tokens: Lexicon, found: Repetitions, seconds: Reals) -> list[list[object]]:
        totals = np.bincount(unit, seconds, len(places)).tolist()
        return [
            list(_measure(tokens, found, own, total)) if total else [None] * len(MEASURES)
            for own, total in zip(
                members_by_key(unit[tokens.utterance], len(places)), totals, strict=True
            )
        ]

    found = repetitions(words.lexicon, speech_bounds(run), sessions)
    sides = {"": measured(words.lexicon, found, seconds)}
    if (alignment := gold_of(run, gold)) and not len(alignment.words):
        warn("The gold has no words, so the measures have no gold twins.")
    elif alignment:
        tokens, bounds = gold_tokens(corpus, alignment)
        found = repetitions(tokens, bounds, sessions, tolerance=0)
        sides["gold_"] = measured(tokens, found, seconds * np.isfinite(bounds[:, 0]))
    columns |= {side + name: kind for name, kind in MEASURES.items() for side in sides}
    for row, *values in zip(rows, *sides.values(), strict=True):
        row += [value for twins in zip(*values, strict=True) for value in twins]
    return Table(columns, rows)

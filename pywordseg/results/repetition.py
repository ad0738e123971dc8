"""Where each token lies in its utterance, and how long ago its word was last said."""

from collections import defaultdict
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from ..data import Alignment, Corpus, Ints, Lexicon, Reals
from ..graph import to_lexicon, with_singletons
from ..scoring.overlap import UNKNOWN_WORDS, Transcription
from .run import Run

Sessions = Literal["recording", "folder"]
POSITIONS = ("medial", "initial", "final", "whole")
# Files that typically last less than this many seconds are clips from one session.
LONGEST_CLIP = 30.0
# A token is at an edge of its utterance within this many seconds.
EDGE_TOLERANCE = 0.12
# Shorter gold words are mostly function words, which recur everywhere and which no matcher seeks.
SHORTEST_WORD = 0.25


class Repetitions(NamedTuple):
    """Each has a value for each row of a lexicon."""

    utterance: Ints
    """Counted from 1 in its recording."""
    position: Ints
    """A place in POSITIONS."""
    lag_seconds: Reals
    """From the start of the last token of its cluster in the session; NaN for the first."""
    lag_utterances: Reals


def folder_of(corpus: Corpus, recording: int) -> Path:
    return (corpus.recordings[recording].path or Path("unknown")).parent


def _sessions(corpus: Corpus, sessions: Sessions | None) -> tuple[Ints, Reals]:
    """Gives each recording's session, and the time in that at which it starts."""
    folders = defaultdict(list)
    for k in range(len(corpus.recordings)):
        folders[folder_of(corpus, k)].append(k)
    session, origin = np.arange(len(corpus.recordings)), np.zeros(len(corpus.recordings))
    for own in folders.values():
        seconds = np.array([corpus.recordings[k].duration for k in own])
        if sessions == "folder" or (sessions is None and np.median(seconds) < LONGEST_CLIP):
            session[own], origin[own] = own[0], np.cumsum(seconds) - seconds
    return session, origin


def _bounds(tokens: Lexicon) -> Reals:
    """Gives the first start and the last end in each utterance."""
    bounds = np.tile([np.inf, -np.inf], (len(tokens.corpus.utterances), 1))
    np.minimum.at(bounds[:, 0], tokens.utterance, tokens.start)
    np.maximum.at(bounds[:, 1], tokens.utterance, tokens.end)
    return bounds


def speech_bounds(run: Run) -> Reals:
    """Annotators leave silence around an utterance. Where the matcher cut all speech into pieces,
    those show where it starts and ends."""
    spans = np.array([u[1:3] for u in run.corpus.utterances]).reshape(-1, 2)
    pieces = to_lexicon(run.corpus, run.graph.fragments, with_singletons(run.clusters), run.step)
    is_cut_whole = run.record["options"]["matcher"]["name"] == "seed-extend"
    bounds = _bounds(pieces) if is_cut_whole else spans
    return np.where(np.isfinite(bounds), bounds, spans)


def repetitions(
    tokens: Lexicon,
    bounds: Reals,
    sessions: Sessions | None = None,
    tolerance: float = EDGE_TOLERANCE,
) -> Repetitions:
    corpus, home = tokens.corpus, tokens.utterance
    recording = np.array([u.recording for u in corpus.utterances], np.int64)
    of_recording, origin = _sessions(corpus, sessions)
    session = of_recording[recording]
    # An utterance's place in its session, whose recordings may have others between them.
    place = np.argsort(np.argsort(session, kind="stable"))[home]
    time = origin[recording[home]] + tokens.start
    order = np.lexsort((time, session[home], tokens.cluster))
    later, earlier = order[1:], order[:-1]
    same = (np.diff(tokens.cluster[order]) == 0) & (np.diff(session[home][order]) == 0)
    lags = np.full((2, len(tokens)), np.nan)
    for lag, clock in zip(lags, (time, place), strict=True):
        lag[later[same]] = (clock[later] - clock[earlier])[same]
    begins = tokens.start <= bounds[home, 0] + tolerance
    ends = tokens.end >= bounds[home, 1] - tolerance
    number = home - np.searchsorted(recording, recording[home]) + 1
    return Repetitions(number, begins + 2 * ends.astype(np.int64), lags[0].round(3), lags[1])


def gold_tokens(corpus: Corpus, gold: Alignment) -> tuple[Lexicon, Reals]:
    """Gives the long gold words that recur, as clusters, and each utterance's bounds by all of its
    words. Those of an utterance without gold are infinite."""
    spans, words = np.array([u[1:3] for u in corpus.utterances]).reshape(-1, 2), gold.words
    each = np.arange(len(spans))
    whole = Lexicon(corpus, each, spans[:, 0], spans[:, 1], each)
    home, word = Transcription(whole, gold).overlapping(words).each()
    middle = (words.start[word] + words.end[word]) / 2
    inside = (spans[home, 0] <= middle) & (middle < spans[home, 1])
    home, word = home[inside], word[inside]
    start, end, label = words.start[word], words.end[word], words.label[word]
    kept = (end - start >= SHORTEST_WORD) & ~words.among(*UNKNOWN_WORDS)[word]
    kept &= np.bincount(label, kept)[label] > 1
    rows = np.flatnonzero(kept)[np.argsort(label[kept], kind="stable")]
    bounds = _bounds(Lexicon(corpus, home, start, end, label))
    return Lexicon(corpus, home[rows], start[rows], end[rows], label[rows] + 1), bounds

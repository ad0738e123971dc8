"""The two models of a phone string that entropy reduction compares.

A transcript is a string with one character for each phone, whose code is the phone's number.
"""

from collections.abc import Sequence

import numpy as np

from .. import _core
from ..data import Ints, Reals, offsets_of

MOST_ITERATIONS = 20
# Best alignments have converged when no probability moves by more than this.
TOLERANCE = 1e-4
# The first guess at how often a phone is kept, deleted and changed.
PRIOR = np.array([0.8, 0.1, 0.1])


def _encode(transcripts: Sequence[str]) -> tuple[Ints, Ints]:
    phones = np.fromiter(map(ord, "".join(transcripts)), np.int64)
    return phones, offsets_of([len(transcript) for transcript in transcripts])


class Bigrams:
    """Phone bigrams with additive smoothing. A first phone gets its unigram probability."""

    def __init__(self, utterances: Sequence[str], inventory: int, smoothing: float) -> None:
        self.inventory = inventory
        counts = np.zeros((inventory + 1, inventory))
        np.add.at(counts, self._contexts(utterances)[:2], 1)
        counts[-1] = counts.sum(axis=0)
        counts += smoothing
        self.table: Reals = counts / counts.sum(axis=1, keepdims=True)

    def _contexts(self, transcripts: Sequence[str]) -> tuple[Ints, Ints, Ints]:
        phones, offsets = _encode(transcripts)
        previous = np.roll(phones, 1)
        previous[offsets[:-1]] = self.inventory
        return previous, phones, offsets

    def log_probabilities(self, transcripts: Sequence[str]) -> Reals:
        """In bits; no transcript may be empty."""
        previous, phones, offsets = self._contexts(transcripts)
        return np.add.reduceat(np.log2(self.table[previous, phones]), offsets[:-1])


class EditModel:
    """P(target | source) by insertions, deletions and substitutions, over pairs of transcripts.
    The table's layout is that of cpp/edit/edit_model.hpp."""

    def __init__(
        self, transcripts: Sequence[str], pairs: Ints, unigrams: Reals, threads: int
    ) -> None:
        self.unigrams = unigrams
        self.pairs = _core.EditPairs(*_encode(transcripts), len(unigrams), pairs, threads)
        self.table = self.estimate(np.zeros((len(unigrams) + 1,) * 2))

    def estimate(self, counts: Reals) -> Reals:
        """Each row's counts, plus one count shared out as in the model of all phones pooled."""
        size = len(self.unigrams)
        same, deleted = counts.diagonal()[:-1].sum(), counts[:-1, -1].sum()
        kinds = np.array([same, deleted, counts[:-1].sum() - same - deleted]) + PRIOR
        keep, delete, change = kinds / kinds.sum()
        insert = (counts[-1, :-1].sum() + 0.1) / (counts[-1].sum() + 1)
        pooled = np.empty_like(counts)
        pooled[:-1, :-1] = keep * np.eye(size) + change * self.unigrams
        pooled[:-1, -1] = delete
        pooled[-1] = np.append(insert * self.unigrams, 1 - insert)
        return np.asarray((counts + pooled) / (counts.sum(axis=1, keepdims=True) + 1))

    def fit(self, weights: Reals) -> None:
        """Alternates best alignment and re-estimation."""
        for _ in range(MOST_ITERATIONS):
            before, self.table = (
                self.table,
                self.estimate(self.pairs.count_edits(weights, self.table)),
            )
            if np.abs(self.table - before).max() < TOLERANCE:
                break

    def log_probabilities(self) -> Reals:
        """In bits, for each pair of source and target, over all alignments."""
        return self.pairs.log_probabilities(self.table)

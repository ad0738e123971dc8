"""Bigram tables. Their last row counts what starts a turn, and their last column what ends one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data import Flags, Ints, Reals, Transcript


def count_bigrams(transcript: Transcript) -> Ints:
    """Rows are the preceding phones, and columns the following ones."""
    phones, edge = transcript.phones, len(transcript.inventory)
    pairs = phones * (edge + 1) + np.where(transcript.final, edge, np.roll(phones, -1))
    counts = np.bincount(pairs, minlength=(edge + 1) ** 2).reshape(edge + 1, edge + 1)
    counts[edge] = np.bincount(phones[transcript.offsets[:-1]], minlength=edge + 1)
    return counts


def pooled(counts: Ints, groups: Sequence[int] | Ints, count: int = 0) -> Ints:
    """Gives the table over groups of phones, which are numbered from 0."""
    member = np.eye(max(max(groups) + 1, count) + 1, dtype=np.int64)[[*groups, -1]]
    return np.asarray(member.T @ counts @ member)


def with_unseen(table: NDArray[Any]) -> NDArray[Any]:
    """With zeros for one more phone, as in `Transcript.coded`."""
    return np.insert(np.insert(table, -1, 0, axis=0), -1, 0, axis=1)


def shares(counts: NDArray[Any], axis: int | None = None) -> Reals:
    """Zeros where there is nothing to share."""
    return np.asarray(counts / np.maximum(counts.sum(axis, keepdims=True), 1e-300))


def find_vowels(counts: Ints) -> Flags:
    """Gives one side of the split of the phones that speech crosses most often. With two phones or
    more, neither side is empty."""
    if len(counts) < 3:
        return np.ones(1, bool)
    touches = counts[:-1, :-1] + counts[:-1, :-1].T + 1e-6
    np.fill_diagonal(touches, 0)
    degree = np.sqrt(touches.sum(1))
    side = np.linalg.eigh(touches / degree / degree[:, None])[1][:, 0]
    return name_vowels(counts, side * np.sign(side[np.abs(side).argmax()]) > 0)


def name_vowels(counts: Ints, side: Flags) -> Flags:
    """Gives the side of a split of the phones that holds the vowels."""
    # Vowels follow their own kind less than consonants do (Sukhotin). Where consonants never
    # cluster that misleads, but there turns start with consonants and end with vowels.
    table = pooled(counts, side.astype(np.int64))
    repeats = np.diag(shares(table[:2, :2], 1))
    ends, starts = shares(table[:2, 2]), shares(table[2, :2])
    return np.asarray(side == (repeats[0] - repeats[1] + ends[1] - starts[1] > 0))

"""Every stretch of a transcript that could be a word, as a trie in arrays."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..data import Ints, Reals, Transcript


class Substrings:
    """The distinct substrings, numbered by length. Number 0 is the empty one."""

    def __init__(self, transcript: Transcript, longest: int) -> None:
        phones, final, size = transcript.phones, transcript.final, len(transcript.inventory)
        self.at = np.full((len(phones), longest), -1, np.int32)
        """By its first phone and its length less one; -1 past the utterance's end."""
        places, prefixes = np.arange(len(phones)), np.zeros(len(phones), np.int64)
        bounds, levels = [0, 1], [np.zeros((4, 1), np.int32)]
        for k in range(longest):
            if not len(places):
                break
            # The places stay sorted by prefix, so each sort only has short runs to order.
            keys = prefixes * size + phones[places + k]
            order = np.argsort(keys, kind="stable")
            keys, places = keys[order], places[order]
            fresh = np.append(True, keys[1:] != keys[:-1])
            self.at[places, k] = numbers = np.cumsum(fresh) + (bounds[-1] - 1)
            firsts, count = places[fresh], np.diff(np.flatnonzero(fresh), append=len(keys))
            suffix = self.at[firsts + 1, k - 1] if k else np.zeros(len(firsts))
            levels.append(np.array([*np.divmod(keys[fresh], size), suffix, count], np.int32))
            bounds.append(bounds[-1] + len(firsts))
            going = ~final[places + k]
            places, prefixes = places[going], numbers[going]
        self.prefix, self.last, self.suffix, self.count = np.hstack(levels).astype(np.int64)
        """Each one without its last phone, that phone, it without its first, and its tokens."""
        self.length = np.repeat(np.arange(len(levels)), np.diff(bounds))
        self.levels = [slice(*pair) for pair in pairwise(bounds[1:])]

    def __len__(self) -> int:
        return len(self.count)

    def summed(self, values: NDArray[Any], factor: Any = 1) -> NDArray[Any]:
        """Each one's value, plus `factor` times the result for its prefix."""
        sums = values.copy()
        sums[0] = 0
        for level in self.levels:
            sums[level] += factor * sums[self.prefix[level]]
        return sums

    def with_extensions(self, values: Reals) -> Reals:
        """Each one's value, plus those of all that begin with it."""
        sums = values.copy()
        for level in reversed(self.levels):
            np.add.at(sums, self.prefix[level], sums[level].copy())
        return sums

    def spelled(self, number: int) -> list[int]:
        return [*self.spelled(int(self.prefix[number])), int(self.last[number])] if number else []

    def autonomy(self, shorter: Ints) -> Reals:
        """How much freer each one's neighbour is than that of the substring one shorter, beyond
        what is usual at its length (Magistry and Sagot 2012). `shorter` is `prefix` for the right
        neighbour and `suffix` for the left. Each utterance edge counts as a new neighbour."""
        count = np.append(self.count[self.levels[0]].sum(), self.count[1:])
        logs = np.log(count)
        entropy = logs - np.bincount(shorter[1:], (count * logs)[1:], len(self)) / count
        rise = entropy - entropy[shorter]
        for level in self.levels:
            rise[level] -= rise[level].mean()
        return np.asarray(rise)

    def finality(self, rate: float, backoff: float) -> Reals:
        """The log of how much likelier each one is to end an utterance than `rate`. Its suffix's
        estimate weighs as much as `backoff` tokens."""
        ends = self.count - np.bincount(self.prefix, self.count, len(self))
        # The longest have no extensions to tell by, and lean on their suffixes alone.
        known = self.length < self.at.shape[1]
        ends, count, chance = ends * known, self.count * known, np.full(len(self), rate)
        for level in self.levels:
            chance[level] = (ends[level] + backoff * chance[self.suffix[level]]) / (
                count[level] + backoff
            )
        return np.asarray(np.log(chance / rate))

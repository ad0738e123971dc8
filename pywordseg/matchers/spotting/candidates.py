"""Picks the places where each word is worth aligning."""

import numpy as np

from ...data import Ints, offsets_of, ranges
from ...parallel.context import Context
from ..seed_extend.growth import HOP, WINDOW
from ..seed_extend.neighbours import embed, nearest
from ..seed_extend.space import Space

# An example is looked up by a window for about every so many seconds of it.
QUERY_SPACING = 0.15
# Hits within this many seconds vote for one place, each by one over its rank plus RANK_OFFSET.
SAME_PLACE, RANK_OFFSET = 0.12, 20


class Windows:
    """Short windows all through the frames."""

    def __init__(self, space: Space, context: Context) -> None:
        frames = space.frames
        self.frames, self.size, self.hop = frames, frames.count(WINDOW), frames.count(HOP)
        starts = np.arange(0, len(space.vectors), self.hop)
        self.points = embed(space.vectors, np.column_stack([starts, starts + self.size]), context)

    def places(self, spans: Ints, word: Ints, most: int, context: Context) -> tuple[Ints, Ints]:
        """Gives up to `most` places for each word, as the word and the row of its middle."""
        frames, lengths = self.frames, np.diff(spans)[:, 0]
        counts = (lengths - self.size).clip(0) // frames.count(QUERY_SPACING) + 1
        example, part = np.repeat(np.arange(len(spans)), counts), ranges(0 * counts, counts)
        starts = spans[example, 0] + (lengths - self.size)[example] * (part + 0.5) / counts[example]
        queries = np.rint(starts / self.hop).astype(np.int64).clip(0, len(self.points) - 1)
        found = nearest(self.points, self.points[queries], range(most), context)
        query, rank = np.nonzero(found >= 0)
        shift = (found[query, rank] - queries[query]) * self.hop
        middle = (spans.sum(axis=1)[example[query]] // 2 + shift).clip(0, len(frames.values) - 1)
        reach = frames.count(SAME_PLACE)
        stride = len(frames.values) + 2 * reach
        keys = word[example[query]] * stride + middle
        order = np.argsort(keys, kind="stable")
        keys, votes = keys[order], 1 / (rank[order] + RANK_OFFSET)
        # A place is a run of hits with no gap, cut where it would outgrow twice the reach.
        gaps = np.diff(keys, prepend=-reach - 1) > reach
        along = (keys - keys[gaps][np.cumsum(gaps) - 1]) // (2 * reach)
        place = np.cumsum(gaps | (np.diff(along, prepend=0) != 0)) - 1
        total = np.bincount(place, votes)
        middles = np.rint(np.bincount(place, votes * (keys % stride)) / total).astype(np.int64)
        words = (keys // stride)[np.diff(place, prepend=-1) > 0]
        order = np.lexsort((-total, words))
        ranks = np.arange(len(order)) - offsets_of(np.bincount(words))[words[order]]
        return words[order[ranks < most]], middles[order[ranks < most]]

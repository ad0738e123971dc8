"""Finds seeds, and grows them into matches."""

from itertools import pairwise
from typing import Any

import numpy as np

from ...data import Ints, Reals, place_of, ranges
from ...dtw.search import GainDtw, WarpingPaths
from ...parallel.context import Context
from ...storage.checkpoints import Arrays
from ...storage.memmap import Pile, release
from .neighbours import embed, nearest, nearest_in_other_voices
from .space import Space

# The constants here were tuned on ljspeech, arctic-slt and mboshi-kouarata.
# Windows of this many seconds are indexed at every hop, and every third one is a query.
WINDOW, HOP, QUERY_EVERY = 0.26, 0.03, 3
# Where a phrase repeats, the nearest neighbours are all that phrase. The farther ranks find its
# words in other company, and those matches end at the words' edges.
RANKS = (0, 1, 2, 3, 4, 5, 6, 8, 12, 18, 28, 47)
OTHER_VOICES = 3
SAME_PLACE = 0.1
SHORTEST, REACH = 0.2, 1.5
# Growth stops after losing this much, in cosine times seconds.
DROP = 0.03
TYPICAL_PATH = 0.4
SEEDS_PER_BLOCK = 16_384


def merit(matches: WarpingPaths, step: float) -> Reals:
    """Gives the total gain over the fourth root of length: long matches gain more by chance too."""
    frames = np.diff(matches.spans)[:, ::2].sum(axis=1)
    return np.asarray(matches.gain * (frames * step) ** 0.75)


def _seeds(space: Space, context: Context) -> Ints:
    """Gives pairs of frames, the earlier first, with each query's nearest neighbour first."""
    frames = space.frames
    window, hop = frames.count(WINDOW), frames.count(HOP)
    counts = np.maximum((frames.lengths - window) // hop + 1, 0)
    starts = np.repeat(frames.offsets[:-1], counts) + hop * ranges(0 * counts, counts)
    starts = starts[~space.ignored[starts + window // 2]]
    if len(starts) < 2:
        return np.zeros((0, 2), np.int64)
    points = embed(space.vectors, np.column_stack([starts, starts + window]), context)
    found = nearest(points, points[::QUERY_EVERY], RANKS, context)
    voices = frames.speakers[frames.utterance_of(starts)]
    across = nearest_in_other_voices(points, voices, QUERY_EVERY, OTHER_VOICES, context)
    found = np.hstack([found, across]).T
    del points
    own, other = np.broadcast_arrays(starts[::QUERY_EVERY], starts[found])
    wanted = (found >= 0) & (abs(own - other) >= 0.8 * window)
    for rank in range(1, len(found)):
        wanted[rank] &= (abs(other[:rank] - other[rank]) > frames.count(SAME_PLACE)).all(axis=0)
    seeds: Ints = np.column_stack([own[wanted], other[wanted]]) + window // 2
    return np.sort(seeds, axis=1)


def _grow(shared: tuple[GainDtw, Ints, Ints, tuple[Any, ...]], rows: slice, _: Context) -> Arrays:
    dtw, offsets, seeds, options = shared
    utterances = place_of(seeds[rows], offsets)
    pairs = offsets[utterances[:, :, None] + np.array([0, 1])]
    return dtw.grow_seeds(pairs, seeds[rows], *options)._asdict()


def grow_matches(space: Space, margin: float, radius: float, context: Context) -> WarpingPaths:
    """`margin` is how far over their thresholds two frames' cosine must be to gain."""
    frames, seeds = space.frames, _seeds(space, context)
    home = np.repeat(np.arange(len(frames), dtype=np.int32), frames.lengths)
    pair = home[seeds[:, 1]].astype(np.int64) * len(frames) + home[seeds[:, 0]]
    order = np.argsort(pair, kind="stable")
    seeds, pair = seeds[order], pair[order]
    # A match makes its pair's other seeds needless, so no pair is split between blocks.
    firsts = np.unique([0, *np.searchsorted(pair, pair[::SEEDS_PER_BLOCK])]).tolist()
    del home, order, pair
    options = frames.count(radius), frames.count(REACH), DROP / frames.step, frames.count(SHORTEST)
    shared = space.dtw(margin), frames.offsets, seeds, options
    # A seed gives one match at most.
    counts = [len(seeds)] * 3 + [len(seeds) * frames.count(TYPICAL_PATH)]
    piles = [Pile(count, context.checkpoints.folder) for count in counts]
    blocks = [slice(*ends) for ends in pairwise([*firsts, None])]
    for part in context.blocks("growth", _grow, shared, blocks):
        for pile, name in zip(piles, WarpingPaths._fields, strict=True):
            pile.add(part[name])
    release(space.vectors)
    return WarpingPaths._make(pile.rows() for pile in piles)

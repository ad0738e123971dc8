"""Links the pieces that sound alike."""

import numpy as np

from ...context import Context
from ...data import Ints, MatchGraph
from .neighbours import embed, nearest
from .parsing import Projector
from .space import Space

NEIGHBOURS = 24
# A piece's image falls on another piece if their edges differ by less than this share of it.
MISFIT = 0.4
# A link's score is its mean gain, times the root of its length in units of this many seconds.
UNIT_LENGTH = 0.3
# It loses this share of what it lacks of the best score that its two pieces have.
RIVALRY = 0.3
# Similarity climbs from 0 to 1 over this range of scores.
SIMILARITY_RANGE = 0.25


def _candidates(space: Space, pieces: Ints, projector: Projector, context: Context) -> Ints:
    """Pairs of pieces, sorted by the second: near neighbours, and the two ends of matches."""
    points = embed(space.vectors, pieces, context)
    found = nearest(points, points, range(NEIGHBOURS + 1), context)
    source, image, _ = projector(pieces)
    target = (np.searchsorted(pieces[:, 0], image.sum(axis=1) // 2, side="right") - 1).clip(0)
    fits = abs(pieces[target] - image).sum(axis=1) < MISFIT * np.diff(pieces)[target, 0]
    a = np.concatenate([np.repeat(np.arange(len(pieces)), found.shape[1]), source[fits]])
    b = np.concatenate([found.ravel(), target[fits]])
    keys = np.sort((np.maximum(a, b) * len(pieces) + np.minimum(a, b))[(a != b) & (b >= 0)])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([keys % len(pieces), keys // len(pieces)])


def link_pieces(
    space: Space, pieces: Ints, projector: Projector, least: float, context: Context
) -> MatchGraph:
    """The graph of the links that score over `least`. A distortion is one less the mean gain."""
    if len(pieces) < 2:
        return MatchGraph.join([])
    edges = _candidates(space, pieces, projector, context)
    gain = space.dtw(0).align_whole(pieces[edges])
    edges, gain = edges[np.isfinite(gain)], gain[np.isfinite(gain)]
    seconds = np.diff(pieces)[edges, 0].mean(axis=1) * space.frames.step
    score = gain * np.sqrt(seconds / UNIT_LENGTH)
    best = np.full(len(pieces), -1.0)
    for end in edges.T:
        np.maximum.at(best, end, score)
    score -= RIVALRY * (best[edges].mean(axis=1) - score)
    kept = score > least
    linked, renumbered = np.unique(edges[kept], return_inverse=True)
    utterance = space.utterance_of(pieces[linked, 0])
    fragments = np.column_stack([utterance, pieces[linked] - space.frames.offsets[utterance, None]])
    similarity = ((score[kept] - least) / SIMILARITY_RANGE).clip(0, 1)
    return MatchGraph(fragments, renumbered.reshape(-1, 2), 1 - gain[kept], similarity)

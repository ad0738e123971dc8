"""Links the pieces that sound alike."""

import numpy as np

from ...data import Floats, Ints, MatchGraph, Reals, offsets_of, place_of
from ...dtw.search import GainDtw
from ...parallel.context import Context
from ...storage.checkpoints import Arrays
from .neighbours import embed, nearest
from .parsing import Images
from .space import Space

NEIGHBOURS = 24
PAIRS_PER_BLOCK = 32_768
# A piece's image falls on another piece if their edges differ by less than this share of it.
MISFIT = 0.4
# A link's score is its mean gain, times a power of its length in units of this many seconds.
UNIT_LENGTH, LENGTH_POWER = 0.3, 0.75
# A held vowel matches too easily, so the score is scaled by this power of the pieces' variety.
VARIETY = 0.3
# It loses this share of what it lacks of the best score that its two pieces have.
RIVALRY = 0.65
# The score that a link needs rises by this share of the background, up to a limit.
CROWDING, BACKGROUND_RANK, HIGHEST_BACKGROUND = 0.3, 8, 0.12
# Similarity climbs from 0 to 1 over this range of scores.
SIMILARITY_RANGE = 0.22


def _candidates(space: Space, pieces: Ints, images: Images, context: Context) -> Ints:
    """Pairs of pieces, sorted by the second: near neighbours, and the two ends of matches."""
    points = embed(space.vectors, pieces, context)
    found = nearest(points, 1, range(NEIGHBOURS + 1), context)
    source, image, _ = images
    target = (place_of(image.sum(axis=1) // 2, pieces[:, 0])).clip(0)
    fits = abs(pieces[target] - image).sum(axis=1) < MISFIT * np.diff(pieces)[target, 0]
    a = np.concatenate([np.repeat(np.arange(len(pieces)), found.shape[1]), source[fits]])
    b = np.concatenate([found.ravel(), target[fits]])
    keys = np.sort((np.maximum(a, b) * len(pieces) + np.minimum(a, b))[(a != b) & (b >= 0)])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([keys % len(pieces), keys // len(pieces)])


def _variety(vectors: Floats, pieces: Ints) -> Reals:
    """How far each piece's frames spread around their mean, against the median piece."""
    edges = pieces.ravel()
    sums = np.add.reduceat(vectors, edges[edges < len(vectors)])[::2]
    spread = (1 - np.square(sums / np.diff(pieces)).sum(axis=1)).clip(1e-3)
    return np.asarray(spread / np.median(spread))


def _background(edges: Ints, score: Reals, pieces: int) -> float:
    """The median piece's score with its BACKGROUND_RANK-th best candidate. It grows with the
    corpus, as wrong neighbours come nearer."""
    ends, scores = edges.ravel(), np.repeat(score, 2)
    order = np.lexsort((-scores, ends))
    counts = np.bincount(ends, minlength=pieces)
    places = offsets_of(counts)[:-1][counts >= BACKGROUND_RANK] + BACKGROUND_RANK - 1
    return float(np.median(scores[order[places]])) if len(places) else 0.0


def _align(shared: tuple[GainDtw, Ints, Ints], first: int, _: Context) -> Arrays:
    dtw, pieces, edges = shared
    return {"gain": dtw.align_whole(pieces[edges[first : first + PAIRS_PER_BLOCK]])}


def link_pieces(
    space: Space, pieces: Ints, images: Images, least: float, context: Context
) -> MatchGraph:
    """The graph of the links that score over `least`. A distortion is one less the mean gain."""
    if len(pieces) < 2:
        return MatchGraph.join([])
    edges = _candidates(space, pieces, images, context)
    shared, firsts = (space.dtw(0), pieces, edges), range(0, len(edges) + 1, PAIRS_PER_BLOCK)
    gain = np.concatenate(
        [part["gain"] for part in context.blocks("links", _align, shared, firsts)]
    )
    edges, gain = edges[np.isfinite(gain)], gain[np.isfinite(gain)]
    seconds = np.diff(pieces)[edges, 0].mean(axis=1) * space.frames.step
    score = gain * (seconds / UNIT_LENGTH) ** LENGTH_POWER
    score *= _variety(space.vectors, pieces)[edges].mean(axis=1) ** VARIETY
    best = np.full(len(pieces), -1.0)
    for end in edges.T:
        np.maximum.at(best, end, score)
    score -= RIVALRY * (best[edges].mean(axis=1) - score)
    least += CROWDING * float(
        np.clip(_background(edges, score, len(pieces)), 0, HIGHEST_BACKGROUND)
    )
    kept = score > least
    linked, renumbered = np.unique(edges[kept], return_inverse=True)
    utterance = space.frames.utterance_of(pieces[linked, 0])
    fragments = np.column_stack([utterance, pieces[linked] - space.frames.offsets[utterance, None]])
    similarity = ((score[kept] - least) / SIMILARITY_RANGE).clip(0, 1)
    return MatchGraph(fragments, renumbered.reshape(-1, 2), 1 - gain[kept], similarity)

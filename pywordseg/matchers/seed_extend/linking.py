"""Links the pieces that sound alike."""

from typing import NamedTuple

import numpy as np

from ...data import Floats, Ints, Reals, offsets_of, place_of, ranges
from ...dtw.search import GainDtw
from ...parallel.context import Context
from ...storage.checkpoints import Arrays
from ...storage.memmap import gathered
from .blocks import in_blocks
from .neighbours import embed, nearest, nearest_in_other_voices
from .parsing import Images
from .space import Space

# These were tuned together by a search over ljspeech (clean and under five conditions), arctic-slt,
# mboshi-kouarata and librispeech. benchmarks/tune.py tries others.
NEIGHBOURS, OTHER_VOICES = 24, 12
# The first pieces of a block of pairs lie in one tile, so that it reads few frames.
PAIRS_PER_BLOCK, PIECES_PER_TILE = 65_536, 16_384
# A piece's image falls on another piece if their edges differ by less than this share of it.
MISFIT = 0.4
UNIT_LENGTH = 0.3
# Two voices never sound as alike as one, so a link across voices gains this much.
ACROSS_BONUS = 0.035
# A link needs this much more for each factor of e in the number of voices over two.
PER_VOICES = 0.037
BACKGROUND_RANK, HIGHEST_BACKGROUND, MOST_VOICES = 8, 0.16, 8
# Similarity climbs from 0 to 1 over this range of scores.
SIMILARITY_RANGE = 0.17


class Scoring(NamedTuple):
    """A link's score is its mean gain, changed in these ways."""

    length_power: float
    """It is scaled by this power of its length, in UNIT_LENGTH seconds."""
    variety_power: float
    """A held vowel matches too easily, so it is scaled by this power of the pieces' variety."""
    margin_weight: float
    """It loses this share of its margin to the best score that its two pieces have."""
    least: float
    background_weight: float
    """A link needs the least score, and this share of the corpus's background score."""


def _distinct(keys: Ints, count: int) -> Ints:
    """Gives the pairs of these keys, sorted by the second. The keys are sorted in place."""
    keys.sort()
    keys = keys[np.append(True, keys[1:] != keys[:-1])[: len(keys)]]
    pairs = np.empty((len(keys), 2), np.int64)
    np.divmod(keys, count, out=(pairs[:, 1], pairs[:, 0]))
    return pairs


def _keys(a: Ints, b: Ints, count: int) -> Ints:
    return np.asarray((np.maximum(a, b) * count + np.minimum(a, b))[(a != b) & (b >= 0)])


def carried_pairs(pieces: Ints, images: Images) -> Ints:
    """Gives the pairs of pieces that are the two ends of a match."""
    source, image, _ = images
    target = (place_of(image.sum(axis=1) // 2, pieces[:, 0])).clip(0)
    fits = abs(pieces[target] - image).sum(axis=1) < MISFIT * np.diff(pieces)[target, 0]
    return _distinct(_keys(source[fits], target[fits], len(pieces)), len(pieces))


def _candidates(space: Space, pieces: Ints, voices: Ints, carried: Ints, context: Context) -> Ints:
    """Gives pairs of pieces, sorted by the second: near neighbours, and those that are carried."""
    points, count = embed(space.vectors, pieces, context), len(pieces)
    found = nearest(points, points, range(NEIGHBOURS + 1), context)
    across = nearest_in_other_voices(points, voices, 1, OTHER_VOICES, context)
    keys = [_keys(np.arange(count), column, count) for column in (*found.T, *across.T)]
    del points, found, across
    return _distinct(np.concatenate([*keys, _keys(carried[:, 0], carried[:, 1], count)]), count)


def _variety(vectors: Floats, pieces: Ints, context: Context) -> Reals:
    """Gives how far each piece's frames spread around their mean, against the median piece."""

    def spread_of(rows: Ints) -> Reals:
        edges, own = pieces[rows].ravel(), vectors[: pieces[rows[-1], 1]]
        sums = np.add.reduceat(own, edges[edges < len(own)])[::2]
        return np.asarray(1 - np.square(sums / np.diff(pieces[rows])).sum(axis=1))

    spread = in_blocks(spread_of, len(pieces), vectors, context).clip(1e-3)
    return np.asarray(spread / np.median(spread))


def _background(edges: Ints, score: Reals, pieces: int) -> float:
    """Gives the median piece's score with its BACKGROUND_RANK-th best candidate. It grows with the
    corpus, as wrong neighbours come nearer."""
    counts = np.bincount(edges.ravel(), minlength=pieces)
    # A score lies within a few units of zero, so one sort orders by piece and then by score.
    keys = (edges * 64.0 - score[:, None]).ravel()
    keys.sort()
    places = offsets_of(counts)[:-1][counts >= BACKGROUND_RANK] + BACKGROUND_RANK - 1
    return (
        float(np.median(np.flatnonzero(counts >= BACKGROUND_RANK) * 64.0 - keys[places]))
        if len(places)
        else 0.0
    )


def _align(shared: tuple[Floats, Floats, Ints, Ints], first: int, _: Context) -> Arrays:
    """Only the block's own pieces are read, since all the frames may not fit in memory."""
    vectors, thresholds, pieces, edges = shared
    used, local = np.unique(edges[first : first + PAIRS_PER_BLOCK], return_inverse=True)
    if not len(used):
        return {"gain": np.zeros(0)}
    lengths = np.diff(pieces[used])[:, 0]
    rows, ends = ranges(pieces[used, 0], lengths), offsets_of(lengths)
    dtw = GainDtw(gathered(vectors, rows), thresholds[rows])
    return {"gain": dtw.align_whole(np.column_stack([ends[:-1], ends[1:]])[local.reshape(-1, 2)])}


def _least_score(edges: Ints, score: Reals, voices: Ints, scoring: Scoring) -> float:
    """Wrong neighbours come nearer in a large corpus, and are likelier among many voices."""
    background = np.clip(_background(edges, score, len(voices)), 0, HIGHEST_BACKGROUND)
    # A voice with little speech counts for little.
    effective = len(voices) ** 2 / np.square(np.bincount(voices)).sum()
    crowd = np.log(np.clip(effective, 2, MOST_VOICES) / 2)
    return float(scoring.least + scoring.background_weight * background + PER_VOICES * crowd)


def link_pieces(
    space: Space, pieces: Ints, carried: Ints, scoring: Scoring, context: Context
) -> tuple[Ints, Reals, Reals]:
    """Gives the links that score what the corpus asks for, as pairs of pieces,
    distortions and similarities. A distortion is one less the mean gain."""
    if len(pieces) < 2:
        return np.zeros((0, 2), np.int64), np.zeros(0), np.zeros(0)
    voices = space.frames.speakers[space.frames.utterance_of(pieces[:, 0])]
    edges = _candidates(space, pieces, voices, carried, context)
    edges = edges[np.argsort(edges[:, 0] // PIECES_PER_TILE, kind="stable")]
    shared, firsts = (
        (space.vectors, space.thresholds, pieces, edges),
        range(0, len(edges) + 1, PAIRS_PER_BLOCK),
    )
    gain = np.concatenate(
        [part["gain"] for part in context.blocks("links", _align, shared, firsts)]
    )
    edges, gain = edges[np.isfinite(gain)], gain[np.isfinite(gain)]
    seconds = np.diff(pieces)[edges, 0].mean(axis=1) * space.frames.step
    score = gain * (seconds / UNIT_LENGTH) ** scoring.length_power
    score *= _variety(space.vectors, pieces, context)[edges].mean(axis=1) ** scoring.variety_power
    least, best = _least_score(edges, score, voices, scoring), np.full(len(pieces), -1.0)
    for end in edges.T:
        np.maximum.at(best, end, score)
    score -= scoring.margin_weight * (best[edges].mean(axis=1) - score)
    score += ACROSS_BONUS * (voices[edges[:, 0]] != voices[edges[:, 1]])
    kept = score > least
    return edges[kept], 1 - gain[kept], ((score[kept] - least) / SIMILARITY_RANGE).clip(0, 1)

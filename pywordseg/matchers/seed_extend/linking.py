"""Links the pieces that sound alike."""

from typing import NamedTuple

import numpy as np

from ...data import Floats, Ints, Reals, offsets_of, place_of
from ...dtw.search import GainDtw
from ...parallel.context import Context
from ...storage.checkpoints import Arrays
from .neighbours import embed, nearest, nearest_in_other_voices
from .parsing import Images
from .space import Space

# These were tuned together by a search over ljspeech (clean and under five conditions), arctic-slt,
# mboshi-kouarata and librispeech. benchmarks/tune.py tries others.
NEIGHBOURS, OTHER_VOICES = 24, 12
PAIRS_PER_BLOCK = 32_768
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


def _candidates(space: Space, pieces: Ints, voices: Ints, images: Images, context: Context) -> Ints:
    """Gives pairs of pieces, sorted by the second: near neighbours, and the two ends of matches."""
    points = embed(space.vectors, pieces, context)
    found = nearest(points, points, range(NEIGHBOURS + 1), context)
    found = np.hstack([found, nearest_in_other_voices(points, voices, 1, OTHER_VOICES, context)])
    source, image, _ = images
    target = (place_of(image.sum(axis=1) // 2, pieces[:, 0])).clip(0)
    fits = abs(pieces[target] - image).sum(axis=1) < MISFIT * np.diff(pieces)[target, 0]
    a = np.concatenate([np.repeat(np.arange(len(pieces)), found.shape[1]), source[fits]])
    b = np.concatenate([found.ravel(), target[fits]])
    keys = np.sort((np.maximum(a, b) * len(pieces) + np.minimum(a, b))[(a != b) & (b >= 0)])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    return np.column_stack([keys % len(pieces), keys // len(pieces)])


def _variety(vectors: Floats, pieces: Ints) -> Reals:
    """Gives how far each piece's frames spread around their mean, against the median piece."""
    edges = pieces.ravel()
    sums = np.add.reduceat(vectors, edges[edges < len(vectors)])[::2]
    spread = (1 - np.square(sums / np.diff(pieces)).sum(axis=1)).clip(1e-3)
    return np.asarray(spread / np.median(spread))


def _background(edges: Ints, score: Reals, pieces: int) -> float:
    """Gives the median piece's score with its BACKGROUND_RANK-th best candidate. It grows with the
    corpus, as wrong neighbours come nearer."""
    ends, scores = edges.ravel(), np.repeat(score, 2)
    order = np.lexsort((-scores, ends))
    counts = np.bincount(ends, minlength=pieces)
    places = offsets_of(counts)[:-1][counts >= BACKGROUND_RANK] + BACKGROUND_RANK - 1
    return float(np.median(scores[order[places]])) if len(places) else 0.0


def _align(shared: tuple[GainDtw, Ints, Ints], first: int, _: Context) -> Arrays:
    dtw, pieces, edges = shared
    return {"gain": dtw.align_whole(pieces[edges[first : first + PAIRS_PER_BLOCK]])}


def _least_score(edges: Ints, score: Reals, voices: Ints, scoring: Scoring) -> float:
    """Wrong neighbours come nearer in a large corpus, and are likelier among many voices."""
    background = np.clip(_background(edges, score, len(voices)), 0, HIGHEST_BACKGROUND)
    # A voice with little speech counts for little.
    effective = len(voices) ** 2 / np.square(np.bincount(voices)).sum()
    crowd = np.log(np.clip(effective, 2, MOST_VOICES) / 2)
    return float(scoring.least + scoring.background_weight * background + PER_VOICES * crowd)


def link_pieces(
    space: Space, pieces: Ints, images: Images, scoring: Scoring, context: Context
) -> tuple[Ints, Reals, Reals]:
    """Gives the links that score what the corpus asks for, as pairs of pieces,
    distortions and similarities. A distortion is one less the mean gain."""
    if len(pieces) < 2:
        return np.zeros((0, 2), np.int64), np.zeros(0), np.zeros(0)
    voices = space.frames.speakers[space.frames.utterance_of(pieces[:, 0])]
    edges = _candidates(space, pieces, voices, images, context)
    shared, firsts = (space.dtw(0), pieces, edges), range(0, len(edges) + 1, PAIRS_PER_BLOCK)
    gain = np.concatenate(
        [part["gain"] for part in context.blocks("links", _align, shared, firsts)]
    )
    edges, gain = edges[np.isfinite(gain)], gain[np.isfinite(gain)]
    seconds = np.diff(pieces)[edges, 0].mean(axis=1) * space.frames.step
    score = gain * (seconds / UNIT_LENGTH) ** scoring.length_power
    score *= _variety(space.vectors, pieces)[edges].mean(axis=1) ** scoring.variety_power
    least, best = _least_score(edges, score, voices, scoring), np.full(len(pieces), -1.0)
    for end in edges.T:
        np.maximum.at(best, end, score)
    score -= scoring.margin_weight * (best[edges].mean(axis=1) - score)
    score += ACROSS_BONUS * (voices[edges[:, 0]] != voices[edges[:, 1]])
    kept = score > least
    return edges[kept], 1 - gain[kept], ((score[kept] - least) / SIMILARITY_RANGE).clip(0, 1)

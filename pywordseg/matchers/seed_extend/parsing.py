"""Cuts all speech into word-like pieces."""

import numpy as np

from ... import _core
from ...data import Flags, Floats, Frames, Ints, Reals, offsets_of, ranges
from ...dtw import Paths
from ..tracks import dilated
from .boundaries import match_weights
from .space import Space

# In seconds: the least gap between possible cuts, how far a piece may stick out of a match that
# carries it, and the shortest and longest piece.
CUT_SPACING, OVERHANG, SHORTEST, LONGEST = 0.02, 0.04, 0.14, 1.2
MOST_CUTS_INSIDE = 16
# A piece scores for its end's boundary score, for its length, and for its votes, less a fee.
BOUNDARY_WEIGHT, FEE = 3.0, 1.5
LENGTH_SPREAD, WORST_LENGTH = 0.5, -2.5
VOTE_WEIGHT, VOTE_UNIT, MATCH_VOTE = 3.4, 0.5, 0.7
ROUNDS = 3
FORBIDDEN = -1e4


class Projector:
    """Carries pieces across the matches that hold them."""

    def __init__(self, matches: Paths, frames: Frames) -> None:
        self.matches, self.overhang = matches, frames.count(OVERHANG)
        self.weights = match_weights(matches, frames.step) ** 2
        self._sides = []
        for side in (0, 1):
            # For each frame of this side and for its end, the step that the other side is at.
            begin, end, other, other_end = np.roll(matches.spans, 2 * side, axis=1).T
            places = offsets_of(end - begin + 1)
            across = np.empty(places[-1], np.int16)
            across[np.repeat(places[:-1], matches.lengths) + matches.steps[:, side]] = (
                matches.steps[:, 1 - side]
            )
            across[places[1:] - 1] = other_end - other
            self._sides.append((begin, end, other, places, across))

    def __call__(self, pieces: Ints) -> tuple[Ints, Ints, Reals]:
        """For each image of a piece: the piece, the span it falls on, and the match's weight."""
        sources, images, weights = [], [], []
        for begin, end, other, places, across in self._sides:
            first = np.searchsorted(pieces[:, 0], begin - self.overhang)
            counts = np.searchsorted(pieces[:, 1], end + self.overhang, side="right") - first
            counts = counts.clip(0)
            match, source = np.repeat(np.arange(len(begin)), counts), ranges(first, counts)
            spans = pieces[source]
            inside = spans.clip(begin[match, None], end[match, None])
            steps = across[(places[:-1] - begin)[match, None] + inside]
            sources.append(source)
            images.append(other[match, None] + steps + spans - inside)
            weights.append(self.weights[match])
        return np.concatenate(sources), np.concatenate(images), np.concatenate(weights)


def _possible_cuts(space: Space, scores: Floats) -> tuple[Ints, Flags]:
    """The peaks of the scores, and the edges of utterances and pauses, which force a cut."""
    spacing = space.frames.count(CUT_SPACING)
    forced = np.diff(space.ignored, prepend=False, append=False)
    forced[space.frames.offsets] = True
    peaks = np.append((scores == dilated(scores, spacing)) & ~space.ignored, False)
    cuts = np.flatnonzero(forced | (peaks & ~dilated(forced, spacing)))
    return cuts, forced[cuts]


def parse(space: Space, scores: Floats, projector: Projector, word_length: float) -> Ints:
    """The pieces' spans, in order. Each round's pieces vote for the spans that the matches carry
    them to, so that a frequent word comes to be cut the same way everywhere."""
    frames = space.frames
    cuts, forced = _possible_cuts(space, scores)
    count, width = len(cuts) - 1, MOST_CUTS_INSIDE
    ends = np.minimum(np.arange(count)[:, None] + np.arange(1, width + 1), count)
    seconds = ((cuts[ends] - cuts[:-1, None]) * frames.step).astype(np.float32)
    prior = np.maximum(-0.5 * (np.log(seconds / word_length) / LENGTH_SPREAD) ** 2, WORST_LENGTH)
    prior += BOUNDARY_WEIGHT * np.where(forced, 0, scores.take(cuts, mode="clip"))[ends] - FEE
    passed = np.cumsum(forced)
    prior[(passed[ends - 1] > passed[:-1, None]) | (seconds > LONGEST)] = FORBIDDEN
    nearest = np.searchsorted((cuts[1:] + cuts[:-1]) / 2, np.arange(len(scores) + 1))

    def tally(spans: Ints, weights: Reals) -> Floats:
        first, last = nearest.take(spans, mode="clip").T
        fits = (last > first) & (last - first <= width)
        arcs = (first * width + last - first - 1)[fits]
        return np.bincount(arcs, weights[fits], count * width).reshape(-1, width).astype(np.float32)

    def best_pieces(votes: Floats) -> Ints:
        chosen = cuts[_core.best_cuts(prior + VOTE_WEIGHT * seconds * np.log1p(votes / VOTE_UNIT))]
        pieces = np.column_stack([chosen[:-1], chosen[1:]])
        return pieces[(np.diff(chosen) >= frames.count(SHORTEST)) & ~space.ignored[chosen[:-1]]]

    own_votes = np.repeat(MATCH_VOTE * np.sqrt(projector.weights), 2)
    whole_matches = tally(projector.matches.spans.reshape(-1, 2), own_votes)
    # Whole matches vote too, but not at first, or a frequent phrase would swallow its words.
    pieces = best_pieces(np.zeros_like(prior))
    for _ in range(ROUNDS):
        pieces = best_pieces(whole_matches + tally(*projector(pieces)[1:]))
    return pieces

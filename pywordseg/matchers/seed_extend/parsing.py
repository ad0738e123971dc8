"""Cuts all speech into word-like pieces."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _core
from ...audio.filters import dilated
from ...data import Flags, Floats, Frames, Ints, Reals, offsets_of, ranges
from ...dtw.search import WarpingPaths
from ...parallel.context import Context
from ...storage.memmap import release
from .boundaries import match_weights
from .space import Space

# The constants here were tuned on ljspeech, arctic-slt and mboshi-kouarata.
# These are seconds: the least gap between possible cuts, how far a piece may stick out of a match
# that carries it, and the longest piece.
CUT_SPACING, OVERHANG, LONGEST = 0.02, 0.04, 1.2
MOST_CUTS_INSIDE = 16
# A piece scores for its end's boundary score, for its length, and for its votes.
LENGTH_SPREAD, WORST_LENGTH = 0.5, -2.5
VOTE_WEIGHT, VOTE_UNIT, MATCH_VOTE = 3.4, 0.5, 0.7
ROUNDS = 3


class Images(NamedTuple):
    """Where matches carry pieces to."""

    piece: Ints
    span: Ints
    weight: Reals


class Projector:
    """Carries pieces across the matches that hold them."""

    def __init__(self, matches: WarpingPaths, frames: Frames, context: Context) -> None:
        self.matches, self.overhang = matches, frames.count(OVERHANG)
        self.weights = match_weights(matches, frames.step) ** 2
        # For each frame of one side and for its end, the step that the other side is at.
        size = int(np.diff(matches.spans)[:, ::2].sum()) + 2 * len(matches.spans)
        self._across = context.array((size,), np.int16)
        for (_, side, part), across, places in self._tables():
            across[np.repeat(places[:-1], part.lengths) + part.steps[:, side]] = part.steps[
                :, 1 - side
            ]
            across[places[1:] - 1] = np.diff(part.spans)[:, 2 - 2 * side]

    def _tables(self) -> Iterator[tuple[tuple[slice, int, WarpingPaths], NDArray[np.int16], Ints]]:
        """For each side of some matches at a time: its table, and where each match is in it."""
        first = 0
        for side in (0, 1):
            for rows, part in self.matches.parts():
                places = offsets_of(np.diff(part.spans)[:, 2 * side] + 1)
                end = first + places[-1]
                yield (rows, side, part), self._across[first:end], places
                first = end
                release(self._across)

    def __call__(self, pieces: Ints) -> Images:
        sources, images = [np.zeros(0, np.int64)], [np.zeros((0, 2), np.int64)]
        weights, (starts, ends) = [np.zeros(0)], pieces.T.copy()
        for (rows, side, part), across, places in self._tables():
            begin, end, other, _ = np.roll(part.spans, 2 * side, axis=1).T
            first = np.searchsorted(starts, begin - self.overhang)
            counts = (np.searchsorted(ends, end + self.overhang, side="right") - first).clip(0)
            match, source = np.repeat(np.arange(len(begin)), counts), ranges(first, counts)
            spans = pieces[source]
            inside = spans.clip(begin[match, None], end[match, None])
            steps = across[(places[:-1] - begin)[match, None] + inside]
            sources.append(source)
            images.append(other[match, None] + steps + spans - inside)
            weights.append(self.weights[rows][match])
        return Images(np.concatenate(sources), np.concatenate(images), np.concatenate(weights))


def _possible_cuts(space: Space, scores: Floats) -> tuple[Ints, Flags]:
    """Gives the peaks of the scores, and the edges of utterances and pauses, which force a cut."""
    spacing = space.frames.count(CUT_SPACING)
    forced = np.diff(space.ignored, prepend=False, append=False)
    forced[space.frames.offsets] = True
    peaks = np.append((scores == dilated(scores, spacing)) & ~space.ignored, False)
    cuts = np.flatnonzero(forced | (peaks & ~dilated(forced, spacing)))
    return cuts, forced[cuts]


class Prior(NamedTuple):
    """The seconds that a word typically lasts and lasts at least, and what the boundary score
    weighs against that. Each piece pays the fee."""

    typical: float
    shortest: float
    boundary_weight: float
    fee: float


def words_among(pieces: Ints, frames: Frames, prior: Prior) -> Flags:
    """Says which pieces are of a length to be linked."""
    sizes = np.diff(pieces)[:, 0]
    return np.asarray((sizes >= frames.count(prior.shortest)) & (sizes <= frames.count(LONGEST)))


def parse(space: Space, scores: Floats, projector: Projector, prior: Prior) -> Ints:
    """Cuts all speech into pieces by the Viterbi algorithm, and gives their spans in order. Each
    round's pieces vote for the spans that the matches carry them to, so that a frequent word comes
    to be cut the same way everywhere."""
    frames = space.frames
    cuts, forced = _possible_cuts(space, scores)
    count, width = len(cuts) - 1, MOST_CUTS_INSIDE
    ends = np.minimum(np.arange(count)[:, None] + np.arange(1, width + 1), count)
    seconds = ((cuts[ends] - cuts[:-1, None]) * frames.step).astype(np.float32)
    arcs = np.maximum(-0.5 * (np.log(seconds / prior.typical) / LENGTH_SPREAD) ** 2, WORST_LENGTH)
    arcs += (
        prior.boundary_weight * np.where(forced, 0, scores.take(cuts, mode="clip"))[ends]
        - prior.fee
    )
    passed = np.cumsum(forced)
    forbidden = (passed[ends - 1] > passed[:-1, None]) | (seconds > LONGEST)
    # The arc to the next cut stays open however long it is, so that some path always exists.
    forbidden[:, 0] = False
    arcs[forbidden] = -np.inf
    nearest = np.searchsorted((cuts[1:] + cuts[:-1]) / 2, np.arange(len(scores) + 1))

    def tally(spans: Ints, weights: Reals) -> Floats:
        first, last = nearest.take(spans, mode="clip").T
        fits = (last > first) & (last - first <= width)
        arc = (first * width + last - first - 1)[fits]
        return np.bincount(arc, weights[fits], count * width).reshape(-1, width).astype(np.float32)

    def best_pieces(votes: Floats) -> Ints:
        chosen = cuts[_core.viterbi(arcs + VOTE_WEIGHT * seconds * np.log1p(votes / VOTE_UNIT))]
        pieces = np.column_stack([chosen[:-1], chosen[1:]])
        return pieces[~space.ignored[chosen[:-1]]]

    own_votes = np.repeat(MATCH_VOTE * np.sqrt(projector.weights), 2)
    whole_matches = tally(projector.matches.spans.reshape(-1, 2), own_votes)
    # Whole matches vote too, but not at first, or a frequent phrase would swallow its words.
    pieces = best_pieces(np.zeros_like(arcs))
    for _ in range(ROUNDS):
        images = projector(pieces[words_among(pieces, frames, prior)])
        pieces = best_pieces(whole_matches + tally(images.span, images.weight))
    return pieces

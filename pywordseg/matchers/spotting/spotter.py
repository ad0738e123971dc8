"""Aligns each word's examples at its likely places, and lets the best word win each stretch."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...data import Flags, Frames, Ints, Reals, offsets_of, ranges
from ...dtw.search import GainDtw, unit
from ...parallel.context import Context
from ...spans import Cover
from ..seed_extend.neighbours import embed, nearest
from .candidates import Windows
from .space import trained_space

# The constants here were tuned on the corpora that docs/figures.md names, with both presets.
# A place scores the mean gain of this many of its best examples.
BEST_EXAMPLES = 3
# A frame's threshold counts for this share, and the mean of all for the rest.
OWN_THRESHOLD = 0.5
# An alignment that gains less counts as this much.
LEAST_GAIN = -0.05
# A word's background is the score that it reaches once in so many seconds, and this share of it is
# taken off: a word of common sounds needs more.
BACKGROUND_SECONDS, LEAST_RANK, BACKGROUND_WEIGHT = 25, 8, 0.3
# A word's level is what its examples score with each other, of which its own counts for this share
# and that of all words for the rest. This share of it is taken off, so that one threshold serves a
# studio and a village, and spectra and a network. Words of one example each have the last level.
OWN_LEVEL, LEVEL_WEIGHT, LOWEST_LEVEL, USUAL_LEVEL = 0.6, 0.75, 0.12, 0.25
# Examples from one cluster are more alike than a word's tokens are, above all in a new voice. So
# the level goes this share of the way to what the word's few best new places score.
REACHED_SHARE, BEST_PLACES = 0.5, 3
# A place loses this many times what it scores more with a rejected token than with any example,
# beyond a lead that chance gives.
RIVAL_WEIGHT, RIVAL_LEAD = 3, 0.03
# Chance matches are short, so a word gains this for each factor of e in its length over
# USUAL_LENGTH.
LENGTH_WEIGHT, USUAL_LENGTH = 0.06, 0.35
# Confidence is a half at the least score that a token needs. Its odds rise e-fold with each unit.
LEAST_SCORE, SCORE_UNIT = -0.02, 0.03
# For each hour, so many alignments are made at most, and so many places tried for a word.
ALIGNMENTS, MOST_PLACES, FEWEST_PLACES = 240_000, 500, 12
# A place is sought within this share of the word's length of its middle, and these seconds more.
REACH, SLACK = 0.7, 0.08
# A token may lose this share of itself to better ones.
MOST_SHARED = 0.25
PLACES_AT_ONCE = 2048


class Examples(NamedTuple):
    """Spans of the frames, each with its word. Words count from 0, and each has a true example."""

    spans: Ints
    word: Ints
    rejected: Flags


class Tokens(NamedTuple):
    spans: Ints
    word: Ints
    confidence: Reals

    def pairs(self) -> Iterator[tuple[tuple[int, int], int]]:
        """Yields each one's span and word."""
        return zip(map(tuple, self.spans.tolist()), self.word.tolist(), strict=True)

    def select(self, which: Ints | Flags | slice) -> Tokens:
        return Tokens(self.spans[which], self.word[which], self.confidence[which])


class Spotter:
    """`pairs` are rows of two spans that are taken to be one word, and train the space."""

    def __init__(self, frames: Frames, pairs: Ints, context: Context) -> None:
        self.frames, self.context = frames, context
        self.space = space = trained_space(frames, pairs, context)
        self.windows = Windows(space, context.within("windows"))
        mean = space.thresholds[~space.ignored].mean() if not space.ignored.all() else 0
        own = OWN_THRESHOLD * space.thresholds + (1 - OWN_THRESHOLD) * mean
        # The search takes no cost under zero, so every cell costs 1 more.
        self.dtw = GainDtw(space.vectors, (own + 1).astype(np.float32))

    def _align(self, spans: Ints, owner: Ints, word: Ints, regions: Ints) -> tuple[Reals, Ints]:
        """Gives, for each region, the gains of its word's examples and where they fit, best first.
        `owner` is each example's word, and is sorted."""
        counts = np.bincount(owner, minlength=word.max(initial=0) + 1)
        region = np.repeat(np.arange(len(word)), counts[word])
        column = ranges(0 * word, counts[word])
        example = offsets_of(counts)[word[region]] + column
        pairs = np.hstack([spans[example], regions[region]])
        found = self.dtw.find_fragments(pairs, 1 - LEAST_GAIN)
        best = np.lexsort((found.distortion, found.pair))
        best = best[np.diff(found.pair[best], prepend=-1) > 0]
        cell = region[found.pair[best]], column[found.pair[best]]
        gains = np.full((len(word), counts.max(initial=BEST_EXAMPLES + 1)), LEAST_GAIN)
        places = np.repeat(regions[:, None], gains.shape[1], axis=1)
        gains[cell], places[cell] = 1 - found.distortion[best], found.spans[best, 2:]
        order = np.argsort(-gains, axis=1, kind="stable")[:, : BEST_EXAMPLES + 1]
        return np.take_along_axis(gains, order, 1), np.take_along_axis(places, order[..., None], 1)

    def _regions(self, middle: Ints, lengths: Reals) -> Ints:
        frames = self.frames
        reach = (REACH * lengths).astype(np.int64) + frames.count(SLACK)
        home = frames.utterance_of(middle)[:, None]
        regions = np.column_stack([middle - reach, middle + reach])
        return regions.clip(frames.offsets[home], frames.offsets[home + 1])

    def _levels(self, spans: Ints, owner: Ints, lengths: Reals, reached: Reals) -> Reals:
        """`reached` is what each word's best new places score."""
        counts = np.bincount(owner)
        regions = self._regions(spans.sum(axis=1) // 2, lengths[owner])
        # An example's best match is itself.
        gains = self._align(spans, owner, owner, regions)[0][:, 1:]
        used = np.arange(1, BEST_EXAMPLES + 1) < counts[owner, None]
        scores = (gains * used).sum(axis=1) / used.sum(axis=1).clip(1)
        ordered, first = scores[np.lexsort((scores, owner))], offsets_of(counts)[:-1]
        own = (ordered[first + counts // 2] + ordered[first + (counts - 1) // 2]) / 2
        own[counts == 1] = np.median(own[counts > 1]) if counts.max() > 1 else USUAL_LEVEL
        own += REACHED_SHARE * (reached - own)
        # Two examples tell less of a word than five, and two wrong ones must not open the door.
        weight = OWN_LEVEL * ((counts - 1) / 4).clip(0, 1)
        return np.asarray(weight * own + (1 - weight) * np.median(own)).clip(LOWEST_LEVEL)

    def find(self, examples: Examples, new: Flags, known: int = 0) -> Tokens:
        """Gives every place that was tried in the frames that are `new`, best first. They may
        overlap. For a word of which many tokens are `known`, so many more places are tried."""
        frames, order = self.frames, np.argsort(examples.word, kind="stable")
        spans, owner, rejected = (
            examples.spans[order],
            examples.word[order],
            examples.rejected[order],
        )
        true, false = (spans[~rejected], owner[~rejected]), (spans[rejected], owner[rejected])
        counts, seconds = np.bincount(true[1]), len(frames.values) * frames.step
        each = min(ALIGNMENTS / len(spans), MOST_PLACES) * max(seconds / 3600, 0.2)
        word, middle = self.windows.places(
            *true, max(round(each), FEWEST_PLACES) + known, self.context
        )
        lengths = np.bincount(true[1], np.diff(true[0])[:, 0]) / counts
        regions = self._regions(middle, lengths[word])

        def score(first: int) -> Reals:
            rows = slice(first, first + PLACES_AT_ONCE)
            gains, places = self._align(*true, word[rows], regions[rows])
            used = np.arange(BEST_EXAMPLES + 1) < counts[word[rows], None].clip(0, BEST_EXAMPLES)
            mean = (gains * used).sum(axis=1) / used.sum(axis=1)
            rival = self._align(*false, word[rows], regions[rows])[0][:, 0]
            is_found = (used & (gains > LEAST_GAIN))[..., None]
            edges = np.median(np.where(is_found, places, places[:, :1])[:, :BEST_EXAMPLES], axis=1)
            return np.column_stack([mean, (rival - gains[:, 0] - RIVAL_LEAD).clip(0), edges])

        scored = np.concatenate(self.context.map(score, range(0, len(word), PLACES_AT_ONCE)))
        scores, tried = scored[:, 0], np.bincount(word, minlength=len(counts))
        ranks = np.minimum(max(round(seconds / BACKGROUND_SECONDS), LEAST_RANK), tried * 2 // 3)
        background = scores[np.lexsort((-scores, word))][(offsets_of(tried)[:-1] + ranks)[word]]
        order = np.lexsort((-scores, word))
        order = order[new[middle[order]]]
        best = order[
            np.arange(len(order)) - np.searchsorted(word[order], word[order]) < BEST_PLACES
        ]
        reached = np.bincount(word[best], scores[best].clip(0), len(counts)) / BEST_PLACES
        scores = scores - BACKGROUND_WEIGHT * background.clip(0) - RIVAL_WEIGHT * scored[:, 1]
        scores -= LEVEL_WEIGHT * self._levels(*true, lengths, reached)[word]
        scores += LENGTH_WEIGHT * np.log(lengths * frames.step / USUAL_LENGTH)[word]
        confidence = 1 / (1 + np.exp((LEAST_SCORE - scores) / SCORE_UNIT))
        found = Tokens(scored[:, 2:].astype(np.int64), word, confidence)
        return found.select(order[np.argsort(-confidence[order], kind="stable")])

    def nearest_words(self, spans: Ints, word: Ints, most: int) -> Ints:
        """Gives each word the others whose examples are most like its own, and -1 for none."""
        points = embed(self.space.vectors, spans, self.context)
        means = np.zeros((word.max() + 1, points.shape[1]), np.float32)
        np.add.at(means, word, points)
        return nearest(unit(means), unit(means), range(1, most + 1), self.context)


def winners(tokens: Tokens, taken: Cover) -> Tokens:
    """Gives each stretch that is not taken to the first token that wants it."""
    kept, spans = [], []
    for k, (first, end) in enumerate(tokens.spans.tolist()):
        gaps = taken.gaps((first, end))
        free = max(gaps, key=lambda gap: gap[1] - gap[0], default=(0, 0))
        if free[1] - free[0] >= (1 - MOST_SHARED) * (end - first):
            taken.add(free)
            kept.append(k)
            spans.append(free)
    chosen = tokens.select(np.array(kept, np.int64))
    return chosen._replace(spans=np.array(spans, np.int64).reshape(-1, 2))

"""The matcher of the default and pretrained presets. docs/default.md explains the method."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from ...data import Flags, Floats, Frames, Ints, MatchGraph
from ...parallel.context import Context
from ...plugin.protocols import Plugin
from ..non_speech import non_speech, relative_loudness
from .boundaries import boundary_scores, shared_by_tokens
from .edges import learned_scores
from .growth import grow_matches
from .lda import train_lda, training_matches
from .linking import Scoring, carried_pairs, link_pieces
from .parsing import Prior, Projector, parse, words_among
from .space import Space
from .streams import MOST_SPECTRAL, Streams, streams_of

# The first round only has to find enough pairs to train on, whatever the corpus's size.
TRAINING_SECONDS = 1200
# More speech than this is cut into pieces a shard at a time, which bounds the memory. Pieces are
# linked across all shards.
SHARD_SECONDS = 3 * 3600
# The rest were tuned on the corpora that docs/figures.md names. benchmarks/tune.py tries others.
# Frames gain from this far over their thresholds: before self-training, after it, and from a
# network.
FIRST_MARGIN, SECOND_MARGIN, NETWORK_MARGIN = 0.12, 0.16, 0.11
# From a strictness of 0 to one of 1, the score that a link needs rises by this much.
STRICTNESS_RANGE = 0.26
# Learned edges are trusted further, and more trust makes more cuts, which a longer prior offsets.
FIRST_PRIOR, LEARNED_PRIOR = Prior(0.32, 0.1, 3.0, 1.3), Prior(0.65, 0.08, 7.0, 1.5)
EDGE_ROUNDS, FIRST_SCORE_WEIGHT = 3, 0.5
# A network's frames tell short words and held vowels apart, where spectra do not.
SPECTRAL_SCORING = Scoring(0.62, 0.7, 0.52, 0.114, 0.22)
UNTRAINED_SCORING = SPECTRAL_SCORING._replace(least=0.084)
NETWORK_SCORING = Scoring(0.3, 0.1, 1.0, 0.134, 0.22)


class SeedExtend(Plugin):
    """Grows matches from nearest-neighbour seeds, learns from them which differences matter, and
    cuts all speech into word-like pieces where the matches begin and end."""

    features: ClassVar[str] = "mfcc"

    strictness: float = Field(0.5, ge=0, le=1)
    """More gives purer clusters that cover less speech."""
    word_length: float = Field(FIRST_PRIOR.typical, ge=0.15, le=0.8)
    """The typical length of a piece (seconds)."""
    band_radius: float = Field(0.1, gt=0, le=1)
    """How far a growing match may stray from its seed's diagonal (seconds)."""
    self_training: bool = True
    """Learn an LDA projection of the features from a first round of matches."""
    edge_rounds: int | None = Field(None, ge=0, le=10)
    """How often word edges are learned from the matcher's own cuts. Default: 3 on features of
    over 64 values, and 0 on others, where it gains nothing."""

    def calibrate(self, frames: Frames, context: Context) -> Self:
        is_wide = max(frames.streams or frames.values.shape[1:]) > MOST_SPECTRAL
        rounds = EDGE_ROUNDS if is_wide else 0
        return self.model_copy(update={"edge_rounds": rounds}) if self.edge_rounds is None else self

    def cost(self, hours: float) -> float:
        return 6 * hours

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        with context.progress("Matching", 10) as advance:
            level = relative_loudness(frames)
            ignored = non_speech(frames, level)
            if ignored.all():
                return MatchGraph.join([])
            streams = streams_of(frames, context)
            lda = self._train(frames, streams, ignored, context.within("training"))
            margin, scoring = SECOND_MARGIN, SPECTRAL_SCORING
            if streams.network is not None:
                margin, scoring = NETWORK_MARGIN, NETWORK_SCORING
            elif lda is None:
                margin, scoring = FIRST_MARGIN, UNTRAINED_SCORING
            advance(2)
            space = Space(frames, streams.vectors(lda, frames.step, context), ignored, context)
            network = streams.network
            del streams
            parts, count = [], 0
            for first, end in pairwise(shards := _shards(frames)):
                rows = slice(*frames.offsets[[first, end]])
                own = None if network is None else network[rows]
                shard, scope = space.part(first, end), context.within("shard", first)
                pieces, is_word, carried = self._cut(shard, level[rows], own, margin, scope)
                parts.append((pieces + rows.start, is_word, carried + count))
                count += int(is_word.sum())
                advance(6 / (len(shards) - 1))
            pieces, is_word, carried = map(np.concatenate, zip(*parts, strict=True))
            words = np.flatnonzero(is_word)
            del network, own, level, parts
            least = scoring.least + (self.strictness - 0.5) * STRICTNESS_RANGE
            scoring = scoring._replace(least=least)
            edges, *weights = link_pieces(
                space, pieces[words], carried, scoring, context.within("linking")
            )
        utterance = frames.utterance_of(pieces[:, 0])
        fragments = np.column_stack([utterance, pieces - frames.offsets[utterance, None]])
        return MatchGraph(fragments, words[edges], *weights)

    def _cut(
        self, space: Space, level: Floats, network: Floats | None, margin: float, context: Context
    ) -> tuple[Ints, Flags, Ints]:
        """Gives the pieces, which of them are of a word's length, and the pairs of those that
        matches join."""
        frames = space.frames
        matches = grow_matches(space, margin, self.band_radius, context)
        first_scores = boundary_scores(space, level, matches)
        projector = Projector(matches, frames, context)
        prior = self._prior(FIRST_PRIOR)
        pieces = parse(space, first_scores, projector, prior)
        for _ in range(self.calibrate(frames, context).edge_rounds or 0):
            values = space.vectors if network is None else network
            scores = learned_scores(space, values, pieces, context)
            scores = shared_by_tokens(
                scores + FIRST_SCORE_WEIGHT * first_scores, matches, frames.step
            )
            prior = self._prior(LEARNED_PRIOR)
            pieces = parse(space, scores, projector, prior)
        is_word = words_among(pieces, frames, prior)
        return pieces, is_word, carried_pairs(pieces[is_word], projector(pieces[is_word]))

    def _prior(self, prior: Prior) -> Prior:
        return prior._replace(typical=prior.typical * self.word_length / FIRST_PRIOR.typical)

    def _train(
        self, frames: Frames, streams: Streams, ignored: Flags, context: Context
    ) -> Floats | None:
        if not self.self_training or streams.spectral is None:
            return None
        part = _sample(frames, TRAINING_SECONDS)
        rows = frames.rows(part)
        # The raw values may be wide, and the first round needs none of them.
        frames, streams = (
            replace(frames, values=streams.spectral).select(part),
            streams.select(rows),
        )
        space = Space(frames, streams.vectors(None, frames.step, context), ignored[rows], context)
        matches = grow_matches(space, FIRST_MARGIN, self.band_radius, context)
        return train_lda(frames.values, training_matches(frames, matches), frames.step, context)


def _shards(frames: Frames) -> list[int]:
    """Gives the first utterance of each, and then the end."""
    count = math.ceil(len(frames.values) * frames.step / SHARD_SECONDS)
    firsts = frames.utterance_of(np.arange(count) * len(frames.values) // count)
    return [*np.unique(firsts).tolist(), len(frames)]


def _sample(frames: Frames, seconds: float) -> Ints:
    """Picks utterances from all through the corpus, in runs, because words recur close together."""
    share = seconds / (len(frames.values) * frames.step)
    minutes = frames.offsets[:-1] * frames.step / 60
    return np.flatnonzero(minutes * share % 1 < share)

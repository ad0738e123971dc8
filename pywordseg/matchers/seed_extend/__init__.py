"""The matcher of the default and pretrained presets. docs/default.md explains the method."""

from dataclasses import replace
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
from .lda import train_lda
from .linking import link_pieces
from .parsing import Lengths, Projector, parse, words_among
from .space import Space
from .streams import MOST_SPECTRAL, Streams, streams_of

# The first round only has to find enough pairs to train on, whatever the corpus's size.
TRAINING_SECONDS = 1200
# The rest were tuned with benchmarks/tune.py, on ljspeech, librispeech and mboshi-kouarata.
# Frames gain from this far over their thresholds: before self-training, and after it.
FIRST_MARGIN, SECOND_MARGIN = 0.12, 0.15
# From a strictness of 0 to one of 1, the score that a link needs rises by this much.
STRICTNESS_RANGE = 0.26
# These are for the first parse, and for those on learned edges.
FIRST_LENGTHS, LEARNED_LENGTHS = Lengths(0.32, 0.14), Lengths(0.32, 0.1)
EDGE_ROUNDS, FIRST_SCORE_WEIGHT = 2, 0.4
LEARNED_EXTRA = 0.0


class SeedExtend(Plugin):
    """Grows matches from nearest-neighbour seeds, learns from them which differences matter, and
    cuts all speech into word-like pieces where the matches begin and end."""

    features: ClassVar[str] = "mfcc"

    strictness: float = Field(0.5, ge=0, le=1)
    """More gives purer clusters that cover less speech."""
    word_length: float = Field(FIRST_LENGTHS.typical, ge=0.15, le=0.8)
    """The typical length of a piece (seconds)."""
    band_radius: float = Field(0.1, gt=0, le=1)
    """How far a growing match may stray from its seed's diagonal (seconds)."""
    self_training: bool = True
    """Learn an LDA projection of the features from a first round of matches."""
    edge_rounds: int | None = Field(None, ge=0, le=10)
    """How often word edges are learned from the matcher's own cuts. Default: twice on features of
    over 64 values, and never on others, where it gains nothing."""

    def calibrate(self, frames: Frames, context: Context) -> Self:
        is_wide = max(frames.streams or frames.values.shape[1:]) > MOST_SPECTRAL
        rounds = EDGE_ROUNDS if is_wide else 0
        return self.model_copy(update={"edge_rounds": rounds}) if self.edge_rounds is None else self

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        with context.progress("Matching", 10) as advance:
            level = relative_loudness(frames)
            ignored = non_speech(frames, level)
            if ignored.all():
                return MatchGraph.join([])
            streams = streams_of(frames, context)
            lda = self._train(frames, streams, ignored, context.within("training"))
            is_trained = lda is not None or streams.network is not None
            margin = SECOND_MARGIN if is_trained else FIRST_MARGIN
            advance(2)
            space = Space(frames, streams.vectors(lda, frames.step, context), ignored, context)
            network = streams.network
            del streams
            matches = grow_matches(space, margin, self.band_radius, context)
            advance(4)
            first_scores = boundary_scores(space, level, matches)
            projector = Projector(matches, frames, context)
            lengths = FIRST_LENGTHS._replace(typical=self.word_length)
            pieces = parse(space, first_scores, projector, lengths)
            for _ in range(self.calibrate(frames, context).edge_rounds or 0):
                values = space.vectors if network is None else network
                scores = learned_scores(space, values, pieces, context)
                scores = shared_by_tokens(
                    scores + FIRST_SCORE_WEIGHT * first_scores, matches, frames.step
                )
                lengths = LEARNED_LENGTHS._replace(typical=self.word_length)
                pieces = parse(space, scores, projector, lengths)
            words = np.flatnonzero(words_among(pieces, frames, lengths))
            images = projector(pieces[words])
            del matches, projector, network
            advance(2)
            extra = (self.strictness - 0.5) * STRICTNESS_RANGE - (SECOND_MARGIN - margin)
            extra += LEARNED_EXTRA if lengths.shortest < FIRST_LENGTHS.shortest else 0
            edges, *weights = link_pieces(
                space, pieces[words], images, extra, context.within("linking")
            )
        utterance = frames.utterance_of(pieces[:, 0])
        fragments = np.column_stack([utterance, pieces - frames.offsets[utterance, None]])
        return MatchGraph(fragments, words[edges], *weights)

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
        return train_lda(frames, frames.values, matches, context)


def _sample(frames: Frames, seconds: float) -> Ints:
    """Picks utterances from all through the corpus, in runs, because words recur close together."""
    share = seconds / (len(frames.values) * frames.step)
    minutes = frames.offsets[:-1] * frames.step / 60
    return np.flatnonzero(minutes * share % 1 < share)

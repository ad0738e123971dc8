"""The default matcher. docs/default.md explains the method."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from ...data import Flags, Floats, Frames, Ints, MatchGraph
from ...parallel.context import Context
from ...plugin.protocols import Plugin
from ...storage.memmap import release
from ..non_speech import non_speech, relative_loudness
from .boundaries import boundary_scores
from .growth import grow_matches
from .linking import link_pieces
from .parsing import Projector, parse
from .space import Space, standard_frames, train_projection

# The first round only has to find enough pairs to train on, whatever the corpus's size.
TRAINING_SECONDS = 1200
FIRST_MARGIN, SECOND_MARGIN = 0.12, 0.17
# The scores that a link needs at a strictness of 0 and of 1.
LOOSEST, STRICTEST = 0.0, 0.26


class SeedExtend(Plugin):
    """Grows matches from nearest-neighbour seeds, learns from them which differences matter, and
    cuts all speech into word-like pieces where the matches begin and end."""

    features: ClassVar[str] = "mfcc"

    strictness: float = Field(0.5, ge=0, le=1)
    """More gives purer clusters that cover less speech."""
    word_length: float = Field(0.34, ge=0.15, le=0.8)
    """The typical length of a piece (seconds)."""
    band_radius: float = Field(0.1, gt=0, le=1)
    """How far a growing match may stray from its seed's diagonal (seconds)."""
    self_training: bool = True
    """Learn a projection of the features from a first round of matches."""

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        with context.progress("Matching", 10) as advance:
            level = relative_loudness(frames)
            ignored = non_speech(frames, level)
            if ignored.all():
                return MatchGraph.join([])
            values = standard_frames(frames.values, context)
            projection = self._train(frames, values, ignored, context.within("training"))
            margin = FIRST_MARGIN if projection is None else SECOND_MARGIN
            advance(2)
            space = Space(frames, values, ignored, projection, context)
            del values
            matches = grow_matches(space, margin, self.band_radius, context)
            advance(4)
            scores = boundary_scores(space, level, matches)
            projector = Projector(matches, frames, context)
            pieces = parse(space, scores, projector, self.word_length)
            images = projector(pieces)
            del matches, projector
            advance(2)
            least = LOOSEST + self.strictness * (STRICTEST - LOOSEST) - (SECOND_MARGIN - margin)
            return link_pieces(space, pieces, images, least, context.within("linking"))

    def _train(
        self, frames: Frames, values: Floats, ignored: Flags, context: Context
    ) -> Floats | None:
        if not self.self_training:
            return None
        part = _sample(frames, TRAINING_SECONDS)
        rows = frames.rows(part)
        frames, values, whole = frames.select(part), values[rows], frames.values
        release(whole)
        space = Space(frames, values, ignored[rows], None, context)
        matches = grow_matches(space, FIRST_MARGIN, self.band_radius, context)
        return train_projection(values, matches, frames.step, context)


def _sample(frames: Frames, seconds: float) -> Ints:
    """Utterances from all through the corpus, in runs, because words recur close together."""
    share = seconds / (len(frames.values) * frames.step)
    minutes = frames.offsets[:-1] * frames.step / 60
    return np.flatnonzero(minutes * share % 1 < share)

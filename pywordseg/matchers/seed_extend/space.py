"""The space in which frames are compared: unit vectors, each with a threshold of its own."""

from copy import copy
from typing import Self

import numpy as np

from ... import _core
from ...data import Flags, Floats, Frames, Ints
from ...dtw.search import GainDtw
from ...parallel.context import Context
from .blocks import in_blocks, sample_of

# These were tuned on ljspeech, arctic-slt and mboshi-kouarata.
# A frame's threshold is this quantile of its cosines with a cohort of so many random frames.
QUANTILE, COHORT = 0.98, 256
# A word that fills more than that 2% of a corpus could never match without this cap.
HIGHEST_THRESHOLD = 0.62
IGNORED_THRESHOLD = np.float32(0.9)


class Space:
    """A frame's threshold is what it scores with its nearest 2% of frames, as in cohort score
    normalisation. A common sound must thus match more closely than a rare one, and no threshold
    depends on the kind of features."""

    def __init__(self, frames: Frames, vectors: Floats, ignored: Flags, context: Context) -> None:
        def threshold(rows: Ints) -> Floats:
            return _core.nth_greatest(
                vectors[rows[0] : rows[-1] + 1] @ cohort, cohort.shape[1] - 1 - rank
            )

        self.frames, self.vectors, self.ignored = frames, vectors, ignored
        speech = np.flatnonzero(~ignored) if not ignored.all() else np.arange(len(ignored))
        cohort = vectors[speech[sample_of(len(speech), COHORT, context)]].T.copy()
        rank = int(QUANTILE * cohort.shape[1])
        thresholds = in_blocks(threshold, len(vectors), vectors, context).clip(
            max=HIGHEST_THRESHOLD
        )
        self.thresholds: Floats = np.where(ignored, IGNORED_THRESHOLD, thresholds)

    def part(self, first: int, end: int) -> Self:
        """Gives a range of the utterances, without a copy."""
        own, rows = copy(self), slice(*self.frames.offsets[[first, end]])
        own.frames = self.frames.select(np.arange(first, end))
        own.vectors, own.ignored = self.vectors[rows], self.ignored[rows]
        own.thresholds = self.thresholds[rows]
        return own

    def dtw(self, margin: float) -> GainDtw:
        return GainDtw(self.vectors, self.thresholds + np.float32(margin))

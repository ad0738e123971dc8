"""McInnes and Goldwater's (2011) matcher: its options, and its pass over the corpus."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from ..context import Context
from ..data import Frames, MatchGraph
from ..dtw import Dtw, distance_quantiles
from ..interfaces import Plugin
from .incremental import Learner, Rules
from .pauses import non_speech, relative_loudness

PAPER_FEATURES = "mfcc-5ms"
PAPER_THRESHOLDS = {"core_thr": 1.2, "theta": 0.6}
# Where those two lie among the distances between random frames of the paper's features.
PAPER_QUANTILES = (0.2, 0.027)
FRAGMENT_SHARE = 0.8

Threshold = Annotated[float, Field(gt=0, lt=1e15)] | None


class SegmentalDtw(Plugin):
    """Incremental segmental DTW. Each utterance is matched against the fragments found so far,
    the utterances in a recency window, and itself."""

    features: ClassVar[str] = PAPER_FEATURES

    window: Annotated[int, Field(ge=0)] | Literal["all"] = 10
    """How many earlier utterances are remembered whole, or "all"."""
    core_thr: Threshold = None
    """Every point of a core has a distance under this. Default: 1.2 on mfcc-5ms, and the 20%
    quantile of frame distances on other features."""
    theta: Threshold = None
    """The mean distortion at which similarity falls to zero. Default: 0.6 on mfcc-5ms, and the
    2.7% quantile on other features."""
    fragment_thr: Threshold = None
    """An utterance matches a stored fragment under this mean distortion. Default: 0.8 theta."""
    min_path_len: float = Field(0.45, gt=0, le=60)
    """A core has at least this many seconds' worth of points."""
    max_hi: int = Field(2, ge=0, le=10_000)
    """A core is extended across at most this many high points in a row."""
    min_frac_distinct: float = Field(0.5, gt=0, le=1)
    """Two fragments clash unless one has this share of its duration outside the other."""
    band_radius: float = Field(0.05, gt=0, le=5)
    """How far a path may stray from its band's diagonal (seconds)."""
    screen: bool = True
    """Skip the work that cannot yield a match. The matches are the same either way."""

    def calibrate(self, frames: Frames, context: Context) -> Self:
        chosen = {name: getattr(self, name) for name in PAPER_THRESHOLDS}
        defaults = PAPER_THRESHOLDS
        if frames.name != PAPER_FEATURES and None in chosen.values():
            sampled = distance_quantiles(frames.values, PAPER_QUANTILES, context.seed).clip(1e-12)
            defaults = dict(zip(defaults, sampled.tolist(), strict=True))
        chosen = {name: value or defaults[name] for name, value in chosen.items()}
        chosen["fragment_thr"] = self.fragment_thr or FRAGMENT_SHARE * chosen["theta"]
        return self.model_copy(update=chosen)

    def rules(self, frames: Frames, context: Context) -> Rules:
        """The options in frames, with every threshold settled."""
        settled = self.calibrate(frames, context)
        assert settled.core_thr and settled.theta and settled.fragment_thr
        return Rules(
            window=len(frames) if self.window == "all" else min(self.window, len(frames)),
            radius=frames.count(self.band_radius),
            min_points=frames.count(self.min_path_len),
            max_hi=self.max_hi,
            core_thr=settled.core_thr,
            theta=settled.theta,
            fragment_thr=settled.fragment_thr,
            min_frac_distinct=self.min_frac_distinct,
        )

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        rules = self.rules(frames, context)
        dtw = Dtw(frames.values, context.threads, self.screen)
        ignored = non_speech(frames, relative_loudness(frames))
        learner = Learner(dtw, frames.offsets, ignored, rules)
        # Stored fragments pile up, so an utterance costs about as much as all the speech before.
        work = frames.lengths * frames.offsets[1:].astype(np.float64)
        with context.progress("Matching", work.sum()) as advance:
            for utterance in range(len(frames)):
                learner.hear(utterance)
                advance(work[utterance])
        return learner.graph()

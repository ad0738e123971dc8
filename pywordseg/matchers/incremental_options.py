"""What McInnes and Goldwater's learners share: their options, and their pass over a corpus."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal, Protocol, Self

import numpy as np
from pydantic import Field

from ..data import Frames, Ints, MatchGraph, Reals
from ..dtw.search import Dtw, Matches, distance_quantiles
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from ..spans import overlap
from ..storage.checkpoints import Arrays
from .exhaustive import MAX_HOURS, time_all_pairs

Span = tuple[int, int]
"""A range of frames."""

PAPER_FEATURES = "mfcc-5ms"
PAPER_THRESHOLDS = {"core_thr": 1.2, "theta": 0.6}
# These are derived: they are where the paper's two thresholds lie among the distances between
# random frames of its features.
PAPER_QUANTILES = (0.2, 0.027)
# The paper gives no threshold for step 1. This share of theta, and the next constant, were tuned on
# ljspeech. benchmarks/tune.py tries others.
FRAGMENT_SHARE = 0.8
# A stored fragment may match something half as long, which would match something shorter still.
# So no match with one may be shorter than this share of a core.
SHORTEST_SHARE = 0.75
# A learner's state is kept this often, but no sooner than this many times what keeping it took.
KEEP_SECONDS, KEEP_COST = 1.0, 20
EVERYTHING = 1 << 40
# A whole pass was measured to cost about this many times what its pairs of utterances do.
WITH_FRAGMENTS = 1.8

Threshold = Annotated[float, Field(gt=0, lt=1e15)] | None


@dataclass(frozen=True)
class Rules:
    """The matcher's options, with lengths in frames."""

    window: int
    radius: int
    min_points: int
    max_hi: int
    core_thr: float
    theta: float
    fragment_thr: float
    min_frac_distinct: float

    def segments(self, dtw: Dtw, pairs: Ints) -> Matches:
        return dtw.match_segments(pairs, self.radius, self.min_points, self.max_hi, self.core_thr)

    def long_enough(self, span: Span) -> bool:
        return span[1] - span[0] >= SHORTEST_SHARE * self.min_points

    def clashing(self, span: Span, others: Iterable[Span]) -> Span | None:
        """The first of the others that the span clashes with."""
        begin, end = span
        for other in others:
            longer = max(end - begin, other[1] - other[0])
            if longer - overlap(span, other) < self.min_frac_distinct * longer:
                return other
        return None

    def similarity(self, distortion: Reals) -> Reals:
        """Equation 1."""
        return np.asarray((1 - distortion / self.theta).clip(0) ** 2)


class Incremental(Plugin):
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
    max_hours: float = Field(MAX_HOURS, gt=0)
    """With window=all, more audio than this in a group is refused."""

    @property
    def hours_allowed(self) -> float | None:
        return self.max_hours if self.window == "all" else None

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
            window=EVERYTHING if self.window == "all" else min(self.window, EVERYTHING),
            radius=frames.count(self.band_radius),
            min_points=frames.count(self.min_path_len),
            max_hi=self.max_hi,
            core_thr=settled.core_thr,
            theta=settled.theta,
            fragment_thr=settled.fragment_thr,
            min_frac_distinct=self.min_frac_distinct,
        )

    def cpu_seconds(self, frames: Frames, context: Context) -> float | None:
        if self.window != "all":
            return None
        rules, dtw = self.rules(frames, context), Dtw(frames.values, 1, self.screen)
        return WITH_FRAGMENTS * time_all_pairs(frames, lambda pairs: rules.segments(dtw, pairs))


def rows_of(matches: Matches) -> Iterator[tuple[int, Span, Span, float]]:
    for pair, (a, b, c, d), distortion in zip(*(each.tolist() for each in matches), strict=True):
        yield pair, (a, b), (c, d), distortion


class Resumable(Protocol):
    def take_in(self, utterance: int) -> None: ...
    def state(self) -> Arrays: ...
    def restore(self, state: Arrays, done: int) -> None: ...
    def graph(self) -> MatchGraph: ...


def learn_from_all(learner: Resumable, frames: Frames, context: Context) -> MatchGraph:
    """Goes on from where a stopped run's learner was."""
    context, done = context.within("learner"), 0
    if (state := context.checkpoints.load()) is not None:
        done = int(state["done"])
        learner.restore(state, done)
    # What is stored piles up, so an utterance costs about as much as all the speech before.
    work = frames.lengths * frames.offsets[1:].astype(np.float64)
    due = time.monotonic() + KEEP_SECONDS
    with context.progress("Matching", work[done:].sum()) as advance:
        for utterance in range(done, len(frames)):
            learner.take_in(utterance)
            if context.checkpoints.folder and (now := time.monotonic()) >= due:
                context.checkpoints.save(learner.state() | {"done": np.array(utterance + 1)})
                due = now + max(KEEP_SECONDS, KEEP_COST * (time.monotonic() - now))
            advance(work[utterance])
    return learner.graph()

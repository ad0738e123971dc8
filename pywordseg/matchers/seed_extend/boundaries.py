"""How likely a word edge is at each frame."""

import numpy as np

from ...data import Floats, Reals
from ...dtw import Paths
from ..tracks import dilated, shifted, smoothed, standardised
from .space import Space, merit

# The weight of each standardised cue.
STARTS, ENDS, FEW_PASSING = 1.0, 0.6, 0.5
DIP, COMING_DIP, FALL, PAUSE_EDGE = 0.6, 0.4, 0.3, 0.5
# In seconds: how far match edges are blurred, how far each way a dip's sides may lie, and the
# stretch against which the number of passing matches is compared.
BLUR, DIP_REACH, SURROUNDINGS = 0.02, 0.06, 0.12
CARRIES = 2


def match_weights(matches: Paths, step: float) -> Reals:
    """Near 1, and more for the better matches."""
    merits = merit(matches, step)
    return np.sqrt((merits / np.median(merits)).clip(0, 4)) if len(merits) else merits


def _match_cues(matches: Paths, weights: Reals, count: int, step: float) -> Floats:
    """A word's edge is where many of the matches that reach a frame stop."""
    starts, ends = (
        np.bincount(matches.spans[:, side::2].ravel(), np.repeat(weights, 2), count + 1)[:count]
        for side in (0, 1)
    )
    passing = np.cumsum(starts - ends).clip(0)
    nearby, logged = dilated(passing, max(1, round(BLUR / step))) + 1, np.log1p(passing)
    return (
        STARTS * standardised(smoothed(starts, BLUR / step) / nearby)
        + ENDS * standardised(smoothed(ends, BLUR / step) / nearby)
        + FEW_PASSING * standardised(smoothed(logged, SURROUNDINGS / step) - logged)
    )


def _loudness_cues(space: Space, level: Floats) -> Floats:
    """Words tend to begin with a consonant: in a dip in loudness, or on the way into one."""
    frames = space.frames
    reach = frames.count(DIP_REACH)
    peaks = dilated(level, reach)
    dip = np.minimum(shifted(peaks, reach), shifted(peaks, -reach)) - level
    fall = shifted(level, -frames.count(0.03)) - shifted(level, frames.count(0.02))
    pause = space.ignored.copy()
    pause[frames.offsets[:-1]] = pause[frames.offsets[1:] - 1] = True
    edges = smoothed(pause != shifted(pause, -1), BLUR / frames.step)
    return (
        DIP * standardised(dip)
        + COMING_DIP * standardised(shifted(dip, frames.count(0.04)))
        + FALL * standardised(fall)
        + PAUSE_EDGE * standardised(edges)
    )


def boundary_scores(space: Space, level: Floats, matches: Paths) -> Floats:
    """Standardised. Scores are averaged along the matches' paths, so that a word's tokens are cut
    alike, and an edge that is plain in one is found in the others."""
    count, step = len(level), space.frames.step
    weights = match_weights(matches, step)
    scores = _match_cues(matches, weights, count, step) + _loudness_cues(space, level)
    for _ in range(CARRIES):
        scores = matches.average_along(scores, weights)
    return standardised(smoothed(scores, 0.01 / step)).clip(-3, 3.5)

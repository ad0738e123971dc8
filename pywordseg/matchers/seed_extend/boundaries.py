"""How likely a word edge is at each frame."""

import numpy as np

from ...audio.filters import dilated, shifted, smoothed, standardised
from ...data import Floats, Reals
from ...dtw.search import WarpingPaths
from .growth import merit
from .space import Space

# The constants here were tuned on ljspeech, arctic-slt and mboshi-kouarata.
# These are the weights of the cues.
STOPPING, FEW_PASSING = 3.0, 0.8
DIP, COMING_DIP, FALL, PAUSE_EDGE = 1.0, 0.3, 0.4, 0.7
# A match's end says less than its start: words are often cut short.
END_SHARE = 0.3
# A match with this mean gain over this many seconds counts as one observation.
UNIT_GAIN, UNIT_SECONDS, UNIT_POWER = 0.15, 0.35, 2
# The corpus's mean rate of stopping, and the loudness cues, have these pseudo-counts.
RATE_PSEUDO_COUNT, LOUDNESS_PSEUDO_COUNT = 10, 50
# In seconds: how far match edges are blurred, how far each way a dip's sides may lie, and the
# stretch against which the number of passing matches is compared.
BLUR, DIP_REACH, SURROUNDINGS = 0.028, 0.06, 0.12
AVERAGING_ROUNDS = 2


def match_weights(matches: WarpingPaths, step: float) -> Reals:
    """Gives weights near 1, and more for the better matches."""
    merits = merit(matches, step)
    return np.sqrt((merits / np.median(merits)).clip(0, 4)) if len(merits) else merits


def _match_cues(matches: WarpingPaths, count: int, step: float) -> tuple[Floats, Floats]:
    """A word's edge is where many of the matches that reach a frame stop. Also gives the number
    of observations at each frame."""
    seconds = np.diff(matches.spans)[:, 0] * step
    weights = (matches.gain / UNIT_GAIN).clip(0, 3) ** UNIT_POWER * seconds / UNIT_SECONDS
    starts, ends = (
        np.bincount(matches.spans[:, side::2].ravel(), np.repeat(weights, 2), count + 1)[:count]
        for side in (0, 1)
    )
    passing = np.cumsum(starts - ends).clip(0)
    reaching = dilated(passing, max(1, round(BLUR / step)))
    stopping = smoothed(starts + END_SHARE * ends, BLUR / step)
    stopping *= reaching.sum() / (stopping.sum() + 1e-9)
    rate = (stopping + RATE_PSEUDO_COUNT) / (reaching + RATE_PSEUDO_COUNT)
    logged = np.log1p(passing)
    trough = standardised(smoothed(logged, SURROUNDINGS / step) - logged)
    scores = np.asarray(STOPPING * np.log(rate) + FEW_PASSING * trough, np.float32)
    return scores, smoothed(reaching, SURROUNDINGS / step)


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
    return np.asarray(
        DIP * standardised(dip)
        + COMING_DIP * standardised(shifted(dip, frames.count(0.04)))
        + FALL * standardised(fall)
        + PAUSE_EDGE * standardised(edges)
    )


def boundary_scores(space: Space, level: Floats, matches: WarpingPaths) -> Floats:
    """Gives each frame's standardised score."""
    scores, counts = _match_cues(matches, len(level), space.frames.step)
    # A dip that many matches run straight through is a stop consonant inside a word.
    scores += (
        _loudness_cues(space, level) * LOUDNESS_PSEUDO_COUNT / (LOUDNESS_PSEUDO_COUNT + counts)
    )
    return shared_by_tokens(scores, matches, space.frames.step)


def shared_by_tokens(scores: Floats, matches: WarpingPaths, step: float) -> Floats:
    """Averages scores along the matches' paths, so that a word's tokens are cut alike, and an edge
    that is plain in one is found in the others."""
    weights = match_weights(matches, step)
    for _ in range(AVERAGING_ROUNDS):
        scores = matches.average_along(scores, weights)
    return standardised(smoothed(scores, 0.01 / step)).clip(-3, 3.5)

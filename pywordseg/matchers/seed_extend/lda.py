"""Linear discriminant analysis (LDA) of the frames that the first matches align."""

import numpy as np

from ...data import Floats, Frames, Ints
from ...dtw.search import WarpingPaths
from ...parallel.context import Context
from .blocks import principal_axes, sample_of
from .growth import merit

# These were tuned on ljspeech, arctic-slt, mboshi-kouarata and librispeech.
SAMPLE = 20_000
PROJECTED_DIMS = 40
# The projection sees a frame, and the frames this many seconds before and after it.
CONTEXT = 0.02
# It learns from the best matches within a voice and across voices, until they hold these shares
# of the frames.
TRAINING_SHARE = 0.4
ACROSS_SHARE = 0.2
LEAST_TRAINING_FRAMES = 200
# Shrinkage of the within-word covariance: a floor, and a part that fades as pairs accumulate.
SHRINKAGE, SHRINKAGE_FRAMES = 0.05, 2000


def with_context(values: Floats, rows: Ints, step: float) -> Floats:
    offsets = np.array([-1, 0, 1]) * max(1, round(CONTEXT / step))
    stacked: Floats = values.take(rows[:, None] + offsets, axis=0, mode="clip")
    return stacked.reshape(len(rows), -1)


def _best_matches(matches: WarpingPaths, among: Ints, frames: float, step: float) -> Ints:
    order = among[np.argsort(-merit(matches, step)[among], kind="stable")]
    return order[: np.searchsorted(np.cumsum(matches.lengths[order]), frames) + 1]


def training_matches(frames: Frames, matches: WarpingPaths) -> WarpingPaths:
    step, voices = frames.step, frames.speakers[frames.utterance_of(matches.spans[:, ::2])]
    is_across = voices[:, 0] != voices[:, 1]
    # Matches across voices score less, and are the ones that show how voices differ.
    shares = ((~is_across, TRAINING_SHARE), (is_across, ACROSS_SHARE))
    chosen = [
        _best_matches(matches, np.flatnonzero(k), s * len(frames.values), step) for k, s in shares
    ]
    return matches.select(np.concatenate(chosen))


def train_lda(values: Floats, best: WarpingPaths, step: float, context: Context) -> Floats | None:
    """Gives the linear discriminants: the directions in which speech varies most, against how much
    it varies between two tokens of one word. Gives None if too little was matched to tell."""
    if len(best.steps) < LEAST_TRAINING_FRAMES:
        return None
    pairs = sample_of(len(best.steps), 2 * SAMPLE, context)
    first, second = (with_context(values, best.frames(side)[pairs], step) for side in (0, 1))
    first -= second
    variances, axes = principal_axes(first, first.shape[1])
    variances += (SHRINKAGE + SHRINKAGE_FRAMES / len(pairs)) * variances.mean()
    whitening = (axes / np.sqrt(variances / variances.mean())).astype(np.float32)
    speech = with_context(values, sample_of(len(values), SAMPLE, context), step) @ whitening
    return np.asarray(whitening @ principal_axes(speech, PROJECTED_DIMS)[1], np.float32)

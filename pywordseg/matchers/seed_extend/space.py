"""The space in which frames are compared: unit vectors, each with a threshold of its own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data import Flags, Floats, Frames, Ints, Reals
from ...dtw.search import GainDtw, WarpingPaths, unit
from ...parallel.context import Context
from ...storage.memmap import release

BLOCK = 4096
BLOCKS_HELD = 32
SAMPLE = 20_000
MOST_DIMS = 64
PROJECTED_DIMS = 40
# The projection sees a frame, and the frames this many seconds before and after it.
CONTEXT = 0.02
# It learns from the best matches, until they hold this share of the frames.
TRAINING_SHARE = 0.4
LEAST_TRAINING_FRAMES = 200
# Shrinkage of the within-word covariance: a floor, and a part that fades as pairs accumulate.
SHRINKAGE, SHRINKAGE_FRAMES = 0.05, 2000
# A frame's threshold is this quantile of its cosines with so many random frames.
QUANTILE, YARDSTICKS = 0.98, 256
# A word that fills more than that 2% of a corpus could never match without this cap.
HIGHEST_THRESHOLD = 0.62
IGNORED_THRESHOLD = np.float32(0.9)


def in_blocks(
    work: Callable[[Ints], NDArray[Any]], count: int, source: Floats, context: Context
) -> NDArray[Any]:
    """Stacks work(indices) over fixed blocks, so that threads change no rounding. The work reads
    from `source`."""
    first = work(np.arange(min(BLOCK, count)))
    out = context.array((count, *first.shape[1:]), first.dtype)
    out[:BLOCK] = first

    def fill(start: int) -> None:
        out[start : start + BLOCK] = work(np.arange(start, min(start + BLOCK, count)))
        if start % (BLOCKS_HELD * BLOCK) == 0:
            release(source)
            release(out)

    context.map(fill, range(BLOCK, count, BLOCK))
    release(source)
    release(out)
    return out


def sample_of(count: int, most: int, context: Context) -> Ints:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(context.seed).choice(count, most, replace=False))


def principal_axes(centred: Floats, most: int) -> tuple[Reals, Reals]:
    """The greatest variances, and their directions as columns."""
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    return variances[-most:].clip(1e-6 * variances[-1] + 1e-30), axes[:, -most:]


def standard_frames(values: Floats, context: Context) -> Floats:
    """Any features, centred and of a width that is quick to compare."""
    sample = values[sample_of(len(values), SAMPLE, context)]
    mean = sample.mean(axis=0)
    if values.shape[1] > MOST_DIMS:
        axes = principal_axes(sample - mean, MOST_DIMS)[1].astype(np.float32)
        return in_blocks(lambda rows: (values[rows] - mean) @ axes, len(values), values, context)
    is_centred = np.linalg.norm(mean) < 0.05 * np.linalg.norm(sample.std(axis=0))
    if is_centred:
        return values
    return in_blocks(lambda rows: values[rows] - mean, len(values), values, context)


def _with_context(values: Floats, rows: Ints, step: float) -> Floats:
    offsets = np.array([-1, 0, 1]) * max(1, round(CONTEXT / step))
    stacked: Floats = values.take(rows[:, None] + offsets, axis=0, mode="clip")
    return stacked.reshape(len(rows), -1)


def merit(matches: WarpingPaths, step: float) -> Reals:
    """Total gain over the fourth root of length: long matches gain more by chance too."""
    frames = np.diff(matches.spans)[:, ::2].sum(axis=1)
    return np.asarray(matches.gain * (frames * step) ** 0.75)


def train_projection(
    values: Floats, matches: WarpingPaths, step: float, context: Context
) -> Floats | None:
    """The directions in which speech varies most, against how much it varies between two tokens
    of one word. None if too little was matched to tell."""
    order = np.argsort(-merit(matches, step), kind="stable")
    enough = np.searchsorted(np.cumsum(matches.lengths[order]), TRAINING_SHARE * len(values))
    best = matches.select(order[: enough + 1])
    if len(best.steps) < LEAST_TRAINING_FRAMES:
        return None
    pairs = sample_of(len(best.steps), 2 * SAMPLE, context)
    first, second = (_with_context(values, best.frames(side)[pairs], step) for side in (0, 1))
    first -= second
    variances, axes = principal_axes(first, first.shape[1])
    variances += (SHRINKAGE + SHRINKAGE_FRAMES / len(pairs)) * variances.mean()
    whitening = (axes / np.sqrt(variances / variances.mean())).astype(np.float32)
    speech = _with_context(values, sample_of(len(values), SAMPLE, context), step) @ whitening
    return np.asarray(whitening @ principal_axes(speech, PROJECTED_DIMS)[1], np.float32)


class Space:
    """A frame's threshold is what it scores with its nearest 2% of frames. A common sound must
    thus match more closely than a rare one, and no threshold depends on the kind of features."""

    def __init__(
        self,
        frames: Frames,
        values: Floats,
        ignored: Flags,
        projection: Floats | None,
        context: Context,
    ) -> None:
        def project(rows: Ints) -> Floats:
            if projection is None:
                return unit(values[rows])
            return unit(_with_context(values, rows, frames.step) @ projection)

        def threshold(rows: Ints) -> Floats:
            cosines = self.vectors[rows] @ yardsticks
            cosines.partition(rank, axis=1)
            return cosines[:, rank]

        self.frames, self.ignored = frames, ignored
        self.vectors: Floats = in_blocks(project, len(values), values, context)
        yardsticks = self.vectors[sample_of(len(values), YARDSTICKS, context)].T.copy()
        rank = int(QUANTILE * yardsticks.shape[1])
        self.thresholds: Floats = in_blocks(threshold, len(values), self.vectors, context)
        self.thresholds = np.where(
            ignored, IGNORED_THRESHOLD, self.thresholds.clip(max=HIGHEST_THRESHOLD)
        )

    def dtw(self, margin: float) -> GainDtw:
        return GainDtw(self.vectors, self.thresholds + np.float32(margin))

"""Learns what a word's edge looks like from the matcher's own cuts."""

import numpy as np

from ...audio.filters import dilated, smoothed, standardised
from ...data import Floats, Ints
from ...parallel.context import Context
from ...storage.memmap import release
from .blocks import in_blocks, sample_of
from .space import Space

# These were tuned on ljspeech (clean and in noise), librispeech and mboshi-kouarata.
# The regression sees the frames at these seconds from a cut, which is blurred by this many.
SEEN, BLUR = (-0.06, -0.04, -0.02, 0.0, 0.02, 0.04), 0.02
# A cut within this many seconds of a pause teaches nothing of running speech.
PAUSE_REACH = 0.06
# The ridge is worth this many frames, and at most so many frames are fitted.
RIDGE, MOST_FRAMES = 10_000, 120_000


def learned_scores(space: Space, values: Floats, pieces: Ints, context: Context) -> Floats:
    """Fits a ridge regression from whitened frames to the pieces' edges, and gives its standardised
    prediction. The cuts are wrong in many ways and right in one, so it beats its teacher."""
    frames, count = space.frames, len(values)
    offsets = np.unique(np.floor(np.array(SEEN) / frames.step + 1e-9).astype(np.int64))

    def inputs(rows: Ints) -> Floats:
        return np.reshape(
            values.take(rows[:, None] + offsets, axis=0, mode="clip"), (len(rows), -1)
        )

    cuts = np.zeros(count + 1, np.float32)
    cuts[pieces.ravel()] = 1
    target = smoothed(cuts[:-1], BLUR / frames.step)
    pause = space.ignored.copy()
    pause[frames.offsets[:-1]] = pause[frames.offsets[1:] - 1] = True
    running = np.flatnonzero(~dilated(pause, frames.count(PAUSE_REACH)))
    if not len(running):
        return np.zeros(count, np.float32)
    rows, dims = (
        running[sample_of(len(running), MOST_FRAMES, context)],
        len(offsets) * values.shape[1],
    )
    gram, moments = RIDGE * np.eye(dims), np.zeros(dims)
    for part in np.array_split(rows, len(rows) // 4096 + 1):
        seen = inputs(part)
        gram += seen.T @ seen
        moments += seen.T @ (target[part] - target[rows].mean())
        release(values)
    weights = np.linalg.solve(gram, moments).astype(np.float32)
    return standardised(in_blocks(lambda own: inputs(own) @ weights, count, values, context))

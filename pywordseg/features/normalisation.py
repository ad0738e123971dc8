"""Steps that several kinds of features share."""

import numpy as np

from ..context import Context
from ..data import Floats, Frames


def z_scores(frames: Frames, context: Context) -> Floats:
    """Each dimension with zero mean and unit variance over each speaker's speech."""
    dims = frames.values.shape[1]
    counts = np.bincount(frames.speakers, frames.lengths).clip(1)[:, None]
    sums, squares = np.zeros((2, len(counts), dims))
    for utterance, speaker in enumerate(frames.speakers):
        values = frames[utterance].astype(np.float64)
        sums[speaker] += values.sum(axis=0)
        squares[speaker] += np.einsum("ij,ij->j", values, values)
    mean = sums / counts
    scale = 1 / np.sqrt((squares / counts - mean**2).clip(1e-8))
    mean, scale = mean.astype(np.float32), scale.astype(np.float32)
    scored = np.empty_like(frames.values)
    for utterance, speaker in enumerate(frames.speakers):
        rows = slice(*frames.offsets[utterance : utterance + 2])
        scored[rows] = (frames[utterance] - mean[speaker]) * scale[speaker]
    return scored


def differences(values: Floats, reach: int = 1) -> Floats:
    """values[n + reach] - values[n - reach] within one utterance, whose ends are repeated."""
    rows = np.arange(len(values))
    later = values.take(rows + reach, axis=0, mode="clip")
    return later - values.take(rows - reach, axis=0, mode="clip")

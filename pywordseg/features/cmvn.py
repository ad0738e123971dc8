"""Cepstral mean and variance normalisation (CMVN), and deltas."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..data import Floats, Frames
from ..parallel.context import Context
from ..storage.memmap import release

# Frames on disk leave memory after this many utterances.
UTTERANCES_AT_ONCE = 256


def _utterances(frames: Frames, *others: Floats) -> Iterator[tuple[int, slice]]:
    """Yields each one's speaker and rows."""
    spans = pairwise(frames.offsets.tolist())
    for k, (speaker, span) in enumerate(zip(frames.speakers.tolist(), spans, strict=True), 1):
        yield speaker, slice(*span)
        if k % UTTERANCES_AT_ONCE == 0:
            for array in (frames.values, *others):
                release(array)


def z_scores(frames: Frames, context: Context) -> Floats:
    """Gives the values after CMVN: each dimension has zero mean and unit variance over each
    speaker's speech."""
    dims = frames.values.shape[1]
    counts = np.bincount(frames.speakers, frames.lengths).clip(1)[:, None]
    sums, squares = np.zeros((2, len(counts), dims))
    for speaker, rows in _utterances(frames):
        values = frames.values[rows].astype(np.float64)
        sums[speaker] += values.sum(axis=0)
        squares[speaker] += np.einsum("ij,ij->j", values, values)
    mean = sums / counts
    scale = 1 / np.sqrt((squares / counts - mean**2).clip(1e-8))
    mean, scale = mean.astype(np.float32), scale.astype(np.float32)
    scored = context.array(frames.values.shape, np.float32)
    for speaker, rows in _utterances(frames, scored):
        scored[rows] = (frames.values[rows] - mean[speaker]) * scale[speaker]
    return scored


def differences(values: Floats, reach: int = 1) -> Floats:
    """values[n + reach] - values[n - reach] within one utterance, whose ends are repeated."""
    rows = np.arange(len(values))
    later = values.take(rows + reach, axis=0, mode="clip")
    return later - values.take(rows - reach, axis=0, mode="clip")

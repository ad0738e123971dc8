"""Cepstral mean and variance normalisation (CMVN), and deltas."""

from collections.abc import Iterator, Sequence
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


def z_scores(frames: Frames, context: Context, maps: Sequence[Floats] | None = None) -> Floats:
    """Gives the values after CMVN: each dimension has zero mean and unit variance over each voice's
    speech. With `maps`, the leading columns of each voice's frames are first multiplied by its
    square matrix."""
    speech, spoken = frames.speech, np.zeros(frames.speakers.max(initial=0) + 1, np.int64)
    for voice, rows in _utterances(frames):
        spoken[voice] += np.count_nonzero(speech[rows])
    # A voice with no speech at all is normalised over what it has.
    speech = speech | np.repeat((spoken == 0)[frames.speakers], frames.lengths)
    whole = np.bincount(frames.speakers, frames.lengths, len(spoken))
    counts = np.where(spoken, spoken, whole).clip(1)[:, None]
    sums, squares = np.zeros((2, len(counts), frames.values.shape[1]))
    scored = context.array(frames.values.shape, np.float32)
    for voice, rows in _utterances(frames, scored):
        scored[rows] = frames.values[rows]
        if maps is not None:
            scored[rows, : len(maps[voice])] @= maps[voice]
        values = scored[rows][speech[rows]].astype(np.float64)
        sums[voice] += values.sum(axis=0)
        squares[voice] += np.einsum("ij,ij->j", values, values)
    mean = sums / counts
    scale = 1 / np.sqrt((squares / counts - mean**2).clip(1e-8))
    mean, scale = mean.astype(np.float32), scale.astype(np.float32)
    for voice, rows in _utterances(frames, scored):
        scored[rows] = (scored[rows] - mean[voice]) * scale[voice]
    return scored


def differences(values: Floats, reach: int = 1) -> Floats:
    """values[n + reach] - values[n - reach] within one utterance, whose ends are repeated."""
    rows = np.arange(len(values))
    later = values.take(rows + reach, axis=0, mode="clip")
    return later - values.take(rows - reach, axis=0, mode="clip")

"""Turns any features into the unit vectors that are matched.

A stream of few values, such as MFCCs, is self-trained by LDA. A stream of many is a network's
layer, which LDA only harms, so it is reduced to its principal components.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...data import Floats, Frames, Ints, offsets_of
from ...dtw.search import unit
from ...parallel.context import Context
from ...storage.memmap import gathered
from .adaptation import adapted
from .blocks import in_blocks, principal_axes, sample_of
from .lda import with_context

SAMPLE = 20_000
# A stream of more values than this is a network's.
MOST_SPECTRAL = 64
# These were tuned on ljspeech, librispeech and mboshi-kouarata. Word edges are learned from the
# first number of whitened components, and frames are matched on the second, partly whitened.
EDGE_DIMS, MATCHED_DIMS, WHITENING = 128, 112, 0.7
# Beside a network's unit vector, the spectral one has this length.
SPECTRAL_WEIGHT = 0.6


class Streams(NamedTuple):
    spectral: Floats | None
    """The narrow streams, centred and adapted to each voice."""
    network: Floats | None
    """The wide streams' whitened principal components, greatest first."""
    scale: Floats
    """What the leading components are multiplied by to be matched."""

    def select(self, rows: Ints) -> Streams:
        spectral, network = (None if each is None else each[rows] for each in self[:2])
        return Streams(spectral, network, self.scale)

    def vectors(self, lda: Floats | None, step: float, context: Context) -> Floats:
        spectral, network, scale = self
        source = network if network is not None else spectral
        assert source is not None

        def block(rows: Ints) -> Floats:
            parts = []
            if spectral is not None:
                own = spectral[rows] if lda is None else with_context(spectral, rows, step) @ lda
                parts.append(SPECTRAL_WEIGHT * unit(own))
            if network is not None:
                parts.append(unit(network[rows, : len(scale)] * scale))
            return unit(np.hstack(parts))

        return in_blocks(block, len(source), source, context)


def streams_of(frames: Frames, context: Context) -> Streams:
    values, widths = frames.values, frames.streams or (frames.values.shape[1],)
    columns = [np.arange(*edges) for edges in pairwise(offsets_of(widths).tolist())]
    narrow, wide = (
        np.concatenate(
            [np.zeros(0, np.int64), *(c for c in columns if (len(c) > MOST_SPECTRAL) == is_wide)]
        )
        for is_wide in (False, True)
    )
    speech = np.flatnonzero(frames.speech)
    sample = gathered(values, speech[sample_of(len(speech), SAMPLE, context)])
    mean, spectral, network, scale = sample.mean(axis=0), None, None, np.zeros(0, np.float32)
    if len(narrow):
        spectral = values
        if len(wide) or np.linalg.norm(mean) > 0.05 * np.linalg.norm(sample.std(axis=0)):
            spectral = in_blocks(
                lambda rows: (values[rows] - mean)[:, narrow], len(values), values, context
            )
        spectral = adapted(frames, spectral, context)
    if len(wide):
        variances, axes = principal_axes((sample - mean)[:, wide], EDGE_DIMS)
        whitening = (axes / np.sqrt(variances))[:, ::-1].astype(np.float32)
        network = in_blocks(
            lambda rows: (values[rows] - mean)[:, wide] @ whitening, len(values), values, context
        )
        scale = (variances[::-1][:MATCHED_DIMS] ** ((1 - WHITENING) / 2)).astype(np.float32)
    return Streams(spectral, network, scale)

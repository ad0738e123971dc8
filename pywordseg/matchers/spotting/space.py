"""The self-trained space of seed-extend, made again from a run's matches."""

import numpy as np

from ...data import Frames, Ints, offsets_of, ranges
from ...dtw.search import Dtw, unit
from ...parallel.context import Context
from ..non_speech import non_speech, relative_loudness
from ..seed_extend.lda import train_lda
from ..seed_extend.space import Space
from ..seed_extend.streams import streams_of


def trained_space(frames: Frames, pairs: Ints, context: Context) -> Space:
    """`pairs` are rows of two spans that are taken to be one word."""
    streams, lda = streams_of(frames, context), None
    if streams.spectral is not None and len(pairs):
        # Only the pairs' frames are aligned, so only they are copied.
        lengths = np.diff(pairs.reshape(-1, 2))[:, 0]
        rows, ends = ranges(pairs[:, ::2].ravel(), lengths), offsets_of(lengths)
        local = np.column_stack([ends[:-1], ends[1:]]).reshape(-1, 4)
        paths = Dtw(unit(streams.spectral[rows]), context.threads, False).trace_whole(local)
        lda = train_lda(streams.spectral, paths._replace(spans=pairs), frames.step, context)
    ignored = non_speech(frames, relative_loudness(frames))
    return Space(frames, streams.vectors(lda, frames.step, context), ignored, context)

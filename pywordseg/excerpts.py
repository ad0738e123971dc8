"""Features for short stretches of audio that lie outside a run's own pass."""

from collections.abc import Sequence

import numpy as np

from . import contracts
from .data import Clip, Frames, offsets_of
from .interfaces import Features
from .listening import loudness
from .settings import Stage


def with_clips(
    frames: Frames | None, clips: Sequence[Clip], speakers: Sequence[int], features: Stage[Features]
) -> Frames:
    """The frames, if any, followed by each clip's as an utterance of its speaker."""
    step = features.plugin.step
    distinct = {id(clip): clip for clip in clips}
    extracted = {key: contracts.extract(features, clip) for key, clip in distinct.items()}
    values = [extracted[id(clip)] for clip in clips]
    levels = [loudness(c.samples, len(v), step) for c, v in zip(clips, values, strict=True)]
    lengths = [len(each) for each in values]
    if frames is not None:
        values, levels = [frames.values, *values], [frames.loudness, *levels]
        lengths, speakers = [*frames.lengths, *lengths], [*frames.speakers, *speakers]
    return Frames(
        np.concatenate(values),
        offsets_of(lengths),
        step,
        np.array(speakers, np.int64),
        np.concatenate(levels),
        features.name,
    )

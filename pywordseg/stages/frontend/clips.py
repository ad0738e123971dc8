"""Features for short stretches of audio that lie outside a run's own pass."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from ...audio.level import loudness
from ...data import Clip, Floats, Frames, offsets_of
from ...parallel.context import Context
from ...plugin import contracts
from ...plugin.protocols import Features
from ...plugin.stage import Stage
from ...storage.memmap import Pile, pieces


def with_clips(
    frames: Frames | None, clips: Sequence[Clip], speakers: Sequence[int], features: Stage[Features]
) -> Frames:
    """Gives the frames, if any, followed by each clip's as an utterance of its speaker."""
    step = features.plugin.step
    distinct = {id(clip): clip for clip in clips}
    arrays = contracts.extract_all(features, list(distinct.values()), Context(threads=1))
    extracted = dict(zip(distinct, arrays, strict=True))
    values: Iterable[Floats] = [extracted[id(clip)] for clip in clips]
    levels = [loudness(c.samples, len(v), step) for c, v in zip(clips, values, strict=True)]
    lengths = [len(each) for each in values]
    speech = [np.ones(sum(lengths), bool)]
    if frames is not None:
        speech.insert(0, frames.speech)
        values, levels = chain(pieces(frames.values), values), [frames.loudness, *levels]
        lengths, speakers = [*frames.lengths, *lengths], [*frames.speakers, *speakers]
    pile = Pile(sum(lengths), None)
    for part in values:
        pile.add(part)
    return Frames(
        pile.rows(),
        offsets_of(lengths),
        step,
        np.array(speakers, np.int64),
        np.concatenate(levels),
        features.name,
        ~np.concatenate(speech),
    )

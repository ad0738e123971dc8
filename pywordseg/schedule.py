"""Plans the listening: long recordings are cut into parts, and short ones go in batches."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from . import audio
from .context import Context
from .data import SAMPLE_RATE, Recording, Utterance
from .errors import InputError
from .listening import HOP, Hearing
from .speech import FRAME, loud_level
from .survey import Survey

PART_SECONDS = 600
BATCH_SECONDS = 60
# A part ends in the quietest of the stretches of this many hops, within this many seconds.
QUIET_HOPS, PROBE_SECONDS = 40, 15
# Where annotations cover less of a recording than this share, the rest is not decoded.
SPARSE = 0.25


def _probe(recording: Recording, channel: int, second: int) -> tuple[int, float]:
    """The sample to cut at, and the level of the loud frames around it."""
    assert recording.path
    with suppress(InputError):  # the part's own pass will say what is wrong
        (samples,) = audio.read_spans(recording.path, channel, [(second, second + PROBE_SECONDS)])
        if len(samples) == PROBE_SECONDS * SAMPLE_RATE:
            power = samples.reshape(-1, HOP).var(axis=1)
            quietest = int(np.convolve(power, np.ones(QUIET_HOPS), "valid").argmin())
            cut = second * SAMPLE_RATE + (quietest + QUIET_HOPS // 2) * HOP
            return cut, loud_level(samples.reshape(-1, FRAME).std(axis=1))
    return second * SAMPLE_RATE, 0.0


def _between(
    planned: list[Utterance], low: float, high: float, longest: float
) -> Iterator[Utterance]:
    """A long utterance is cut at these times, and any other goes to the part where it starts."""
    for u in planned:
        if u.end - u.start > longest:
            if u.start < high and low < u.end:
                yield u._replace(start=max(u.start, low), end=min(u.end, high))
        elif low <= u.start < high:
            yield u


def _parts(
    recording: Recording,
    planned: list[Utterance],
    annotated: bool,
    longest: float,
    context: Context,
) -> Iterator[Hearing]:
    channels, spoken = {u.channel for u in planned}, sum(u.end - u.start for u in planned)
    sparse = len(channels) > 1 or spoken < SPARSE * recording.duration
    seconds = range(PART_SECONDS, int(recording.duration) - PART_SECONDS // 2, PART_SECONDS)
    probes = [(second * SAMPLE_RATE, 0.0) for second in seconds]
    if probes and not sparse and recording.path and audio.is_audio(recording.path):
        probes = context.map(lambda second: _probe(recording, min(channels), second), seconds)
    # A part in which the house sleeps must not be turned up to the level of speech.
    level = float(np.quantile([level for _, level in probes], 0.9)) if probes else 0.0
    for first, end in pairwise([0, *(cut for cut, _ in probes), None]):
        low, high = (first or 0) / SAMPLE_RATE, end / SAMPLE_RATE if end else np.inf
        own = list(_between(planned, low, high, longest))
        if own or not sparse:
            yield Hearing(recording, own, annotated, sparse, min(channels), first or 0, end, level)


def plan(found: Survey, longest: float, context: Context) -> list[list[Hearing]]:
    """An annotated utterance of up to `longest` seconds stays whole."""
    planned = defaultdict(list)
    for utterance in found.corpus.utterances:
        planned[utterance.recording].append(utterance)
    batches: list[list[Hearing]] = []
    room = -1.0
    for k, own in planned.items():
        recording = found.corpus.recordings[k]
        for part in _parts(recording, own, recording.id in found.annotations, longest, context):
            if part.seconds > room:
                batches.append([])
                room = BATCH_SECONDS
            batches[-1].append(part)
            room -= part.seconds
    return batches

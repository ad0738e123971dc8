"""Plans the work on the audio: long recordings are cut into chunks, and short ones batched."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import numpy as np

from ...audio import decode
from ...audio.vad import FRAME, loud_level
from ...corpus.survey import Survey
from ...data import SAMPLE_RATE, Recording, Utterance
from ...errors import InputError
from ...parallel.context import Context
from .extract import Chunk

CHUNK_SECONDS = 600
# A batch holds this many seconds of audio. Features that pack clips together waste less in a large
# one.
BATCH_SECONDS, PACKED_BATCH_SECONDS = 60, 400
# A chunk ends in the quietest of the stretches of this many hops, within this many seconds.
QUIET_HOPS, PROBE_SECONDS = 40, 15
HOP = SAMPLE_RATE // 100


def _probe(recording: Recording, channel: int, second: int) -> tuple[int, float]:
    """The sample to cut at, and the level of the loud frames around it."""
    assert recording.path
    with suppress(InputError):  # the part's own pass will say what is wrong
        (samples,) = decode.read_spans(recording.path, channel, [(second, second + PROBE_SECONDS)])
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


def _chunks(
    recording: Recording, planned: list[Utterance], detect: bool, longest: float, context: Context
) -> Iterator[Chunk]:
    seconds = range(CHUNK_SECONDS, int(recording.duration) - CHUNK_SECONDS // 2, CHUNK_SECONDS)
    probes = [(second * SAMPLE_RATE, 0.0) for second in seconds]
    has_audio = bool(recording.path and decode.is_audio(recording.path))
    if probes and has_audio and (detect or any(u.end - u.start > longest for u in planned)):
        probes = context.map(lambda second: _probe(recording, planned[0].channel, second), seconds)
    # A chunk in which the house sleeps must not be turned up to the level of speech.
    level = float(np.quantile([level for _, level in probes], 0.9)) if probes else 0.0
    for first, end in pairwise([0, *(cut for cut, _ in probes), None]):
        low, high = (first or 0) / SAMPLE_RATE, end / SAMPLE_RATE if end else np.inf
        if own := list(_between(planned, low, high, longest)):
            yield Chunk(recording, own, detect and has_audio, first or 0, end, level)


def plan(found: Survey, longest: float, packed: bool, context: Context) -> list[list[Chunk]]:
    """Gives batches of chunks. An annotated utterance of up to `longest` seconds stays whole."""
    planned = defaultdict(list)
    for utterance in found.corpus.utterances:
        planned[utterance.recording, utterance in found.to_detect].append(utterance)
    batches: list[list[Chunk]] = []
    room = -1.0
    for (k, detect), own in planned.items():
        for chunk in _chunks(found.corpus.recordings[k], own, detect, longest, context):
            if chunk.seconds > room:
                batches.append([])
                room = PACKED_BATCH_SECONDS if packed else BATCH_SECONDS
            batches[-1].append(chunk)
            room -= chunk.seconds
    return batches

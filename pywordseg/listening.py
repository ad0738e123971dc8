"""One pass over a recording: decodes it, cuts it into utterances and extracts their features."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from . import audio, contracts
from .data import SAMPLE_RATE, Clip, Floats, Ints, Recording, Utterance
from .interfaces import Features
from .settings import Stage
from .speech import SpeechDetector

LOUDNESS_FLOOR = 1e-10
HOP = SAMPLE_RATE // 100
# Where annotations cover less of a recording than this share, the rest is not decoded.
SPARSE = 0.25


class Hearing(NamedTuple):
    """The work on one recording."""

    recording: Recording
    planned: Sequence[Utterance]
    annotated: bool
    speech: SpeechDetector
    features: Stage[Features]


class Heard(NamedTuple):
    utterances: list[Utterance]
    lengths: Ints
    values: Floats
    loudness: Floats
    envelope: Floats
    """The whole recording's level every 10 ms, or nothing if it was not all decoded."""


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + LOUDNESS_FLOOR), dtype=np.float32)


def loudness(samples: Floats, frames: int, step: float) -> Floats:
    firsts = np.minimum(np.arange(frames) * (step * SAMPLE_RATE), len(samples) - 1).astype(np.int64)
    power = np.add.reduceat(np.square(samples - samples.mean()), firsts)
    power /= np.maximum(np.diff(firsts, append=len(samples)), 1)
    return _decibels(power)


class _Meter:
    """Notes the level of the blocks that pass through it."""

    def __init__(self, advance: Callable[[float], None]) -> None:
        self.advance, self.levels = advance, [np.zeros(0, np.float32)]

    def __call__(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        rest = np.zeros(0, np.float32)
        for block in blocks:
            yield block
            joined = np.concatenate([rest, block])
            whole, rest = np.split(joined, [len(joined) // HOP * HOP])
            self.levels.append(_decibels(whole.reshape(-1, HOP).var(axis=1)))
            self.advance(len(block) / SAMPLE_RATE)


def _annotated_audio(
    work: Hearing, channel: int, meter: _Meter
) -> Iterator[tuple[Utterance, Floats]]:
    path, own = work.recording.path, [u for u in work.planned if u.channel == channel]
    assert path
    spans = [(round(u.start * SAMPLE_RATE), round(u.end * SAMPLE_RATE)) for u in own]
    if not audio.is_audio(path):
        silence = (np.broadcast_to(np.float32(0), end - first) for first, end in spans)
        yield from zip(own, silence, strict=True)
    elif (
        len(own) < len(work.planned)
        or sum(u.end - u.start for u in own) < SPARSE * work.recording.duration
    ):
        sought = audio.read_spans(path, channel, [(u.start, u.end) for u in own])
        yield from zip(own, sought, strict=True)
    else:
        blocks = meter(audio.read_blocks(path, channel))
        yield from zip(own, audio.slices(blocks, spans), strict=True)
        for _ in blocks:
            pass


def _clips(work: Hearing, meter: _Meter) -> Iterator[tuple[Utterance, int, Floats]]:
    """Each clip's planned utterance, first sample and audio."""
    path, whole = work.recording.path, work.planned[0]
    assert path
    if audio.is_audio(path) and not work.annotated:
        for first, samples in work.speech.utterances(meter(audio.read_blocks(path, whole.channel))):
            yield whole, first, samples
        return
    for channel in sorted({utterance.channel for utterance in work.planned}):
        for planned, samples in _annotated_audio(work, channel, meter):
            for first, end in work.speech.cut(samples, 0, len(samples)):
                yield planned, round(planned.start * SAMPLE_RATE) + first, samples[first:end]


def hear(work: Hearing, advance: Callable[[float], None]) -> Heard:
    """`advance` is told of each second that is decoded."""
    meter, step, rows = _Meter(advance), work.features.plugin.step, []
    for planned, first, samples in _clips(work, meter):
        clip = Clip(samples, work.recording, first / SAMPLE_RATE)
        if len(samples) >= step * SAMPLE_RATE and len(
            values := contracts.extract(work.features, clip)
        ):
            utterance = planned._replace(start=clip.start, end=clip.end)
            rows.append((utterance, values, loudness(samples, len(values), step)))
            advance(0)
    rows.sort(key=lambda row: row[0].start)
    if len({values.shape[1] for _, values, _ in rows}) > 1:
        raise work.features.fault("gave frames of different widths.")
    return Heard(
        [utterance for utterance, _, _ in rows],
        np.array([len(values) for _, values, _ in rows], np.int64),
        np.concatenate([values for _, values, _ in rows] or [np.zeros((0, 1), np.float32)]),
        np.concatenate([np.zeros(0, np.float32), *(levels for _, _, levels in rows)]),
        np.concatenate(meter.levels),
    )

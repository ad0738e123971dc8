"""One pass over a recording or a part of one: decodes it, cuts it into utterances and extracts
their features."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from . import audio, contracts
from .context import UNSETTLED, Context
from .data import SAMPLE_RATE, Clip, Floats, Recording, Utterance
from .errors import InputError
from .interfaces import Features
from .settings import Stage
from .speech import SpeechDetector
from .work import Arrays

LOUDNESS_FLOOR = 1e-10
HOP = SAMPLE_RATE // 100


class Hearing(NamedTuple):
    """The work on one part of a recording."""

    recording: Recording
    planned: Sequence[Utterance]
    annotated: bool
    sparse: bool
    """Whether only the planned utterances are decoded."""
    channel: int
    first: int
    end: int | None
    """In samples. The last part has no end, since headers can be wrong."""
    level: float

    @property
    def seconds(self) -> float:
        end = self.end / SAMPLE_RATE if self.end else self.recording.duration
        return end - self.first / SAMPLE_RATE


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + LOUDNESS_FLOOR), dtype=np.float32)


def loudness(samples: Floats, frames: int, step: float) -> Floats:
    firsts = np.minimum(np.arange(frames) * (step * SAMPLE_RATE), len(samples) - 1).astype(np.int64)
    power = np.add.reduceat(np.square(samples - samples.mean()), firsts)
    power /= np.maximum(np.diff(firsts, append=len(samples)), 1)
    return _decibels(power)


def _metered(blocks: Iterable[Floats], levels: list[Floats], context: Context) -> Iterator[Floats]:
    """Notes the level of the blocks every 10 ms as they pass."""
    rest = np.zeros(0, np.float32)
    for block in blocks:
        yield block
        joined = np.concatenate([rest, block]) if len(rest) else block
        whole = len(joined) // HOP * HOP
        levels.append(_decibels(joined[:whole].reshape(-1, HOP).var(axis=1)))
        rest = joined[whole:]
        context.stop_if_asked()


def _annotated_audio(work: Hearing, blocks: Iterator[Floats]) -> Iterator[tuple[int, Floats]]:
    """By each planned utterance's place."""
    path = work.recording.path
    assert path
    for channel in sorted({utterance.channel for utterance in work.planned}):
        own = {k: (u.start, u.end) for k, u in enumerate(work.planned) if u.channel == channel}
        spans = [[round(t * SAMPLE_RATE) - work.first for t in span] for span in own.values()]
        if not audio.is_audio(path):
            clips = (np.broadcast_to(np.float32(0), end - first) for first, end in spans)
            yield from zip(own, clips, strict=True)
        elif work.sparse:
            yield from zip(own, audio.read_spans(path, channel, [*own.values()]), strict=True)
        else:
            yield from zip(own, audio.slices(blocks, spans), strict=True)
    for _ in blocks if audio.is_audio(path) and not work.sparse else ():
        pass  # for the levels


def _clips(
    work: Hearing, speech: SpeechDetector, levels: list[Floats], context: Context
) -> Iterator[tuple[int, int, Floats]]:
    """Each clip's place among the planned utterances, first sample and audio."""
    path = work.recording.path
    assert path
    end = work.end and max([work.end, *(round(u.end * SAMPLE_RATE) for u in work.planned)])
    blocks = _metered(audio.read_range(path, work.channel, work.first, end), levels, context)
    if audio.is_audio(path) and not work.annotated:
        for first, samples in speech.utterances(blocks, work.level):
            yield 0, work.first + first, samples
        return
    for k, samples in _annotated_audio(work, blocks):
        for first, end in speech.cut(samples, 0, len(samples)):
            yield k, round(work.planned[k].start * SAMPLE_RATE) + first, samples[first:end]


def hear(
    ears: tuple[SpeechDetector, Stage[Features]], batch: Sequence[Hearing], context: Context
) -> Arrays:
    """Gives `utterances` as rows of part, planned utterance, start, end and frames; their `values`
    and `loudness`; each part's `envelope` end to end; and why any part cannot be read."""
    speech, features = ears
    step, nothing = features.plugin.step, np.zeros(0, np.float32)
    rows, envelopes, errors = [], [], [""] * len(batch)
    for part, work in enumerate(batch):
        own, levels = [], [nothing]
        try:
            for k, first, samples in _clips(work, speech, levels, context):
                clip = Clip(samples, work.recording, first / SAMPLE_RATE)
                if len(samples) >= step * SAMPLE_RATE and len(
                    values := contracts.extract(features, clip)
                ):
                    row = part, k, clip.start, clip.end, len(values)
                    own.append((row, values, loudness(samples, len(values), step)))
                context.stop_if_asked()
        except InputError as error:
            own, errors[part] = [], str(error)
        rows += sorted(own, key=lambda row: row[0][2])
        envelopes.append(np.concatenate(levels)[: work.end and (work.end - work.first) // HOP])
    if len({values.shape[1] for _, values, _ in rows}) > 1:
        raise features.fault("gave frames of different widths.")
    return {
        "utterances": np.array([row for row, _, _ in rows], np.float64).reshape(-1, 5),
        "values": np.concatenate([values for _, values, _ in rows] or [nothing]),
        "loudness": np.concatenate([nothing, *(levels for _, _, levels in rows)]),
        "envelope": np.concatenate(envelopes),
        "envelope_lengths": np.array([len(envelope) for envelope in envelopes]),
    } | ({UNSETTLED: np.array(errors)} if any(errors) else {})

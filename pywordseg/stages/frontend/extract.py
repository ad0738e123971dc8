"""One pass over a chunk of a recording: decodes it, cuts it into utterances and extracts their
features."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...audio import decode
from ...audio.level import ENVELOPE_STEP, envelope, loudness
from ...audio.vad import Vad
from ...data import SAMPLE_RATE, Clip, Floats, Recording, Utterance
from ...errors import InputError
from ...parallel.context import Context
from ...plugin import contracts
from ...plugin.protocols import Features
from ...plugin.stage import Stage
from ...spans import overlap
from ...storage.checkpoints import UNSETTLED, Arrays


class Chunk(NamedTuple):
    """The work on one part of a recording."""

    recording: Recording
    planned: Sequence[Utterance]
    detect: bool
    """Whether speech is detected within the planned utterances, or they are taken as they are."""
    first: int
    end: int | None
    """These are samples. The last chunk has no end."""
    level: float
    """The RMS of the recording's loud frames, as far as it is known."""

    @property
    def seconds(self) -> float:
        return sum(utterance.end - utterance.start for utterance in self.planned)


def _samples(utterance: Utterance) -> tuple[int, int]:
    return round(utterance.start * SAMPLE_RATE), round(utterance.end * SAMPLE_RATE)


def _interruptible(blocks: Iterable[Floats], context: Context) -> Iterator[Floats]:
    for block in blocks:
        context.stop_if_asked()
        yield block


def _detected(chunk: Chunk, vad: Vad, context: Context) -> Iterator[tuple[int, int, Floats]]:
    path, spans = chunk.recording.path, [_samples(utterance) for utterance in chunk.planned]
    assert path
    end = chunk.end and max(chunk.end, spans[-1][1])
    blocks = decode.read_range(path, chunk.planned[0].channel, chunk.first, end)
    for start, samples in vad.utterances(_interruptible(blocks, context), chunk.level):
        start += chunk.first
        for k, span in enumerate(spans):
            length, first = overlap(span, (start, start + len(samples))), max(span[0], start)
            if length >= max(vad.min_utterance * SAMPLE_RATE, 1):
                yield k, first, samples[first - start :][:length]


def _annotated(chunk: Chunk, vad: Vad) -> Iterator[tuple[int, int, Floats]]:
    path = chunk.recording.path
    assert path
    for channel in sorted({utterance.channel for utterance in chunk.planned}):
        own = {k: u for k, u in enumerate(chunk.planned) if u.channel == channel}
        if decode.is_audio(path):
            clips = decode.read_spans(path, channel, [(u.start, u.end) for u in own.values()])
        else:
            clips = (np.broadcast_to(np.float32(0), b - a) for a, b in map(_samples, own.values()))
        for (k, utterance), samples in zip(own.items(), clips, strict=True):
            for first, end in vad.cut(samples, 0, len(samples)):
                yield k, _samples(utterance)[0] + first, samples[first:end]


def extract_chunks(
    shared: tuple[Vad, Stage[Features]], batch: Sequence[Chunk], context: Context
) -> Arrays:
    """Gives `utterances` as rows of chunk, planned utterance, start, end, frames and envelope
    frames; their `values`, `loudness` and `envelope`; and why any chunk cannot be read."""
    vad, features = shared
    step, nothing = features.plugin.step, np.zeros(0, np.float32)
    rows, errors = [], [""] * len(batch)
    for place, chunk in enumerate(batch):
        own = []
        try:
            clips = _detected(chunk, vad, context) if chunk.detect else _annotated(chunk, vad)
            for k, first, samples in clips:
                context.stop_if_asked()
                clip = Clip(samples, chunk.recording, first / SAMPLE_RATE)
                if len(samples) < step * SAMPLE_RATE:
                    continue
                if len(values := contracts.extract(features, clip)):
                    levels = loudness(samples, len(values), step)
                    fine = levels if step == ENVELOPE_STEP else envelope(samples)
                    row = place, k, clip.start, clip.end, len(values), len(fine)
                    own.append((row, values, levels, fine))
        except InputError as error:
            own, errors[place] = [], error.problem.message
        rows += sorted(own, key=lambda row: row[0][2])
    if len({row[1].shape[1] for row in rows}) > 1:
        raise features.fault("gave frames of different widths.")
    arrays = {"utterances": np.array([row[0] for row in rows], np.float64).reshape(-1, 6)}
    for column, name in enumerate(("values", "loudness", "envelope"), 1):
        arrays[name] = np.concatenate([row[column] for row in rows] or [nothing])
    return arrays | ({UNSETTLED: np.array(errors)} if any(errors) else {})

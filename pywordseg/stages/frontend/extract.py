"""One pass over a chunk of a recording: decodes it, cuts it into utterances and extracts their
features."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...audio import decode
from ...audio.filters import dilated, resampled, runs
from ...audio.level import ENVELOPE_STEP, envelope, loudness
from ...audio.sound_types import MUSIC, SPEECH, SoundTypes, sound_types
from ...audio.vad import Vad
from ...data import SAMPLE_RATE, Clip, Floats, Recording, Utterance
from ...errors import InputError
from ...parallel.context import Context
from ...plugin import contracts
from ...plugin.protocols import Features
from ...plugin.stage import Stage
from ...spans import overlap
from ...storage.checkpoints import UNSETTLED, Arrays

# An utterance keeps this many seconds of the pause at each end, for its edge frames' windows.
MARGIN = 0.05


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


class _Part(NamedTuple):
    """An utterance before its features are extracted."""

    chunk: int
    planned: int
    clip: Clip
    envelope: Floats
    types: SoundTypes


def _split_at_pauses(part: _Part, vad: Vad) -> Iterator[_Part]:
    """Noise and music part a detected utterance as silence does, and are cut off its ends."""
    margin, hop = round(MARGIN / ENVELOPE_STEP), round(ENVELOPE_STEP * SAMPLE_RATE)
    spoken, reach = part.types == SPEECH, round(vad.min_pause / ENVELOPE_STEP / 2)
    for first, end in runs(dilated(spoken, reach)):
        own = (first + np.flatnonzero(spoken[first:end])).tolist()
        if len(own) * ENVELOPE_STEP >= vad.min_utterance:
            kept = slice(max(own[0] - margin, first), min(own[-1] + 1 + margin, end))
            samples = part.clip.samples[kept.start * hop : kept.stop * hop]
            start = (round(part.clip.start * SAMPLE_RATE) + kept.start * hop) / SAMPLE_RATE
            clip = Clip(samples, part.clip.recording, start)
            yield part._replace(clip=clip, envelope=part.envelope[kept], types=part.types[kept])


def _parts(place: int, chunk: Chunk, vad: Vad, context: Context) -> tuple[list[_Part], float]:
    """Also gives the seconds of music."""
    parts: list[_Part] = []
    music = 0.0
    judged = vad.voiced_only and chunk.recording.path and decode.is_audio(chunk.recording.path)
    for k, first, samples in (
        _detected(chunk, vad, context) if chunk.detect else _annotated(chunk, vad)
    ):
        context.stop_if_asked()
        if len(samples):
            levels = envelope(samples)
            types = sound_types(samples, levels) if judged else np.zeros(len(levels), np.int8)
            part = _Part(
                place, k, Clip(samples, chunk.recording, first / SAMPLE_RATE), levels, types
            )
            parts += _split_at_pauses(part, vad) if chunk.detect and judged else [part]
            music += np.count_nonzero(types == MUSIC) * ENVELOPE_STEP
    return sorted(parts, key=lambda part: part.clip.start), music


def extract_chunks(
    shared: tuple[Vad, Stage[Features]], batch: Sequence[Chunk], context: Context
) -> Arrays:
    """Gives `utterances` as rows of chunk, planned utterance, start, end, frames and envelope
    frames; their `values`, `loudness`, sound `types` and `envelope`; the seconds of `music`; and
    why any chunk cannot be read."""
    vad, features = shared
    parts: list[_Part] = []
    step, music, errors = features.plugin.step, 0.0, [""] * len(batch)
    for place, chunk in enumerate(batch):
        try:
            own, seconds = _parts(place, chunk, vad, context)
        except InputError as error:
            errors[place] = error.problem.message
            continue
        parts += [part for part in own if part.clip.end - part.clip.start >= step]
        music += seconds
    rows = []
    columns: dict[str, list[NDArray[Any]]] = defaultdict(list)
    extracted = contracts.extract_all(features, [part.clip for part in parts], context)
    for (place, k, clip, levels, types), values in zip(parts, extracted, strict=True):
        if count := len(values):
            rows.append((place, k, clip.start, clip.end, count, len(levels)))
            is_envelope = step == ENVELOPE_STEP and count == len(levels)
            columns["values"].append(values)
            columns["loudness"].append(
                levels if is_envelope else loudness(clip.samples, count, step)
            )
            columns["types"].append(resampled(types, ENVELOPE_STEP, count, step))
            columns["envelope"].append(levels)
    arrays = {name: np.concatenate(column) for name, column in columns.items()}
    arrays |= {"utterances": np.array(rows, np.float64).reshape(-1, 6), "music": np.array(music)}
    return arrays | ({UNSETTLED: np.array(errors)} if any(errors) else {})

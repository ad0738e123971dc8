"""One pass over the audio: decodes it, finds the utterances and extracts their features."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from . import audio, contracts
from .context import Context
from .data import SAMPLE_RATE, Clip, Corpus, Floats, Frames, Recording, Utterance, offsets_of
from .discovery import Source
from .errors import InputError
from .interfaces import Features
from .settings import Stage
from .speech import SpeechDetector

LOUDNESS_FLOOR = 1e-10


class _Heard(NamedTuple):
    utterance: Utterance
    values: Floats
    loudness: Floats


def open_recordings(sources: Sequence[Source], context: Context) -> tuple[Recording, ...]:
    """Reads every header and hashes every file. One error lists all that are unreadable."""

    def probe(source: Source) -> Recording | str:
        try:
            with source.path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            return Recording(source.id, source.path, audio.duration(source.path), digest)
        except OSError as error:
            return f"{source.path} cannot be read: {error.strerror}."
        except InputError as error:
            return str(error)

    probed = context.map(probe, sources)
    if problems := [each for each in probed if isinstance(each, str)]:
        raise InputError("\n".join(problems))
    return tuple(each for each in probed if isinstance(each, Recording))


def _loudness(samples: Floats, frames: int, step: float) -> Floats:
    firsts = np.minimum(np.arange(frames) * (step * SAMPLE_RATE), len(samples) - 1).astype(np.int64)
    power = np.add.reduceat(np.square(samples - samples.mean()), firsts)
    power /= np.maximum(np.diff(firsts, append=len(samples)), 1)
    return np.asarray(10 * np.log10(power + LOUDNESS_FLOOR), dtype=np.float32)


def _reported(blocks: Iterator[Floats], advance: Callable[[float], None]) -> Iterator[Floats]:
    for block in blocks:
        yield block
        advance(len(block) / SAMPLE_RATE)


def hear(
    sources: Sequence[Source],
    recordings: tuple[Recording, ...],
    speech: SpeechDetector,
    features: Stage[Features],
    context: Context,
) -> tuple[Corpus, Frames]:
    step = features.plugin.step

    def hear_recording(index: int) -> list[_Heard]:
        heard = []
        blocks = _reported(audio.read_blocks(sources[index].path), advance)
        for first, samples in speech.utterances(blocks):
            clip = Clip(samples, recordings[index], first / SAMPLE_RATE)
            values = contracts.extract(features, clip)
            if len(values):
                utterance = Utterance(index, clip.start, clip.end, sources[index].speaker)
                heard.append(_Heard(utterance, values, _loudness(samples, len(values), step)))
        return heard

    with context.progress("Listening", sum(r.duration for r in recordings)) as advance:
        heard = [h for part in context.map(hear_recording, range(len(sources))) for h in part]
    if len({h.values.shape[1] for h in heard}) > 1:
        raise features.fault("gave frames of different widths.")
    corpus = Corpus(recordings, tuple(h.utterance for h in heard))
    frames = Frames(
        np.concatenate([h.values for h in heard] or [np.zeros((0, 1), np.float32)]),
        offsets_of([len(h.values) for h in heard]),
        step,
        corpus.speaker_index,
        np.concatenate([h.loudness for h in heard] or [np.zeros(0, np.float32)]),
        features.name,
    )
    del heard
    return corpus, contracts.normalise(features, frames, context)

"""One pass over the audio: decodes it, finds the utterances and extracts their features."""

import hashlib
import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from . import audio, contracts
from .context import Context
from .data import SAMPLE_RATE, Clip, Corpus, Floats, Frames, Recording, Utterance, offsets_of
from .discovery import Source
from .duplicates import find_copies
from .errors import InputError, some
from .interfaces import Features
from .settings import Stage
from .speech import SpeechDetector

LOUDNESS_FLOOR = 1e-10
HOP = SAMPLE_RATE // 100

log = logging.getLogger("pywordseg")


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


def _decibels(power: Floats) -> Floats:
    return np.asarray(10 * np.log10(power + LOUDNESS_FLOOR), dtype=np.float32)


def _loudness(samples: Floats, frames: int, step: float) -> Floats:
    firsts = np.minimum(np.arange(frames) * (step * SAMPLE_RATE), len(samples) - 1).astype(np.int64)
    power = np.add.reduceat(np.square(samples - samples.mean()), firsts)
    power /= np.maximum(np.diff(firsts, append=len(samples)), 1)
    return _decibels(power)


def _without_copies(
    heard: list[list[_Heard]], envelopes: list[Floats], recordings: tuple[Recording, ...]
) -> list[_Heard]:
    """A copy would match its original from end to end, and make a cluster of every stretch."""
    copies = find_copies(envelopes, [r.path.suffix.lower() if r.path else "" for r in recordings])
    if copies:
        named = (f"{recordings[c].id} (a copy of {recordings[o].id})" for c, o in copies.items())
        log.warning("These duplicate recordings are left out: %s.", some(named, 50))
    return [each for k, part in enumerate(heard) if k not in copies for each in part]


def hear(
    sources: Sequence[Source],
    recordings: tuple[Recording, ...],
    speech: SpeechDetector,
    features: Stage[Features],
    context: Context,
) -> tuple[Corpus, Frames]:
    step = features.plugin.step
    envelopes = [np.zeros(0, np.float32)] * len(sources)

    def hear_recording(index: int) -> list[_Heard]:
        heard, levels = [], [np.zeros(0, np.float32)]

        def blocks() -> Iterator[Floats]:
            rest = np.zeros(0, np.float32)
            for block in audio.read_blocks(sources[index].path):
                yield block
                whole, rest = np.split(
                    joined := np.concatenate([rest, block]), [len(joined) // HOP * HOP]
                )
                levels.append(_decibels(whole.reshape(-1, HOP).var(axis=1)))
                advance(len(block) / SAMPLE_RATE)

        for first, samples in speech.utterances(blocks()):
            clip = Clip(samples, recordings[index], first / SAMPLE_RATE)
            values = contracts.extract(features, clip)
            if len(values):
                utterance = Utterance(index, clip.start, clip.end, sources[index].speaker)
                heard.append(_Heard(utterance, values, _loudness(samples, len(values), step)))
        envelopes[index] = np.concatenate(levels)
        return heard

    with context.progress("Listening", sum(r.duration for r in recordings)) as advance:
        heard = _without_copies(
            context.map(hear_recording, range(len(sources))), envelopes, recordings
        )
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

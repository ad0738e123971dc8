"""A learner that is given one utterance's audio at a time."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import soxr
from numpy.typing import ArrayLike

from ..audio import decode
from ..audio.filters import resampled
from ..audio.level import ENVELOPE_STEP, envelope
from ..audio.sound_types import SPEECH, sound_types
from ..data import (
    SAMPLE_RATE,
    Clip,
    Corpus,
    Floats,
    Frames,
    Lexicon,
    MatchGraph,
    Recording,
    Utterance,
)
from ..errors import InputError, OptionError
from ..graph import to_lexicon
from ..matchers.non_speech import non_speech, relative_loudness
from ..matchers.prototypes import Memory, Prototypes, graph_of
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.stage import Choice
from ..stages import settings
from ..stages.clustering import cluster_groups
from ..stages.frontend.clips import with_clips

# Each speaker's normalisation rests on an even sample of up to this many frames.
SAMPLED_FRAMES = 8192
TIDY_EVERY = 64


def _mono(samples: ArrayLike, rate: int) -> Floats:
    given = np.asarray(samples)
    if given.ndim not in (1, 2) or given.dtype.kind not in "if" or not np.isfinite(given).all():
        raise InputError("Give the samples as finite floats or signed integers.")
    if given.ndim == 2 and not 0 < given.shape[1] <= 64:
        raise InputError(f"Samples of shape {given.shape} need a column for each channel.")
    if not 1000 <= rate <= 768_000:
        raise InputError(f"{rate} is not a sample rate.")
    scale = np.iinfo(given.dtype).max + 1.0 if given.dtype in (np.int16, np.int32) else 1.0
    mono = decode.mix((given.reshape(len(given), given[:1].size or 1) / scale).astype(np.float32))
    return np.asarray(mono if rate == SAMPLE_RATE else soxr.resample(mono, rate, SAMPLE_RATE))


class _Sample:
    """Every so many of the frames so far."""

    def __init__(self) -> None:
        self.parts: list[Floats] = []
        self.stride, self.seen = 1, 0

    def add(self, values: Floats) -> None:
        held = np.concatenate([*self.parts, values[-self.seen % self.stride :: self.stride]])
        while len(held) > SAMPLED_FRAMES:
            held, self.stride = held[::2], 2 * self.stride
        self.parts, self.seen = [held], self.seen + len(values)


class OnlineLearner:
    """The `online` preset, normalised from what it has heard so far.

    `options` are keyed as for --set, as in {"matcher.capacity": 500}.
    """

    def __init__(
        self, features: Choice | None = None, options: Mapping[str, Any] | None = None
    ) -> None:
        general = {"preset": "online"}
        self._chosen = settings.resolve({"features": features}, (), general, options or {}, None)
        if not isinstance(self._chosen.matcher.plugin, Prototypes):
            raise OptionError("An OnlineLearner's matcher is always 'prototypes'.")
        self._memory: Memory | None = None
        self._samples: dict[str, _Sample] = defaultdict(_Sample)
        self._places: dict[int, tuple[str, float, float, str]] = {}
        self._heard = self._calls = 0

    @property
    def stored_frames(self) -> int:
        """In all templates."""
        return self._memory.stored_frames if self._memory else 0

    def hear(
        self,
        samples: ArrayLike,
        rate: int = SAMPLE_RATE,
        *,
        speaker: str = "",
        recording: str | None = None,
        start: float = 0.0,
    ) -> None:
        """Takes in one utterance. The lexicon places its fragments in `recording`, from `start`
        seconds on. By default that is the utterance's number, counted from 0."""
        mono = _mono(samples, rate)
        name = str(self._calls) if recording is None else recording
        self._calls += 1
        for first, end in self._chosen.speech.cut(mono, 0, len(mono)):
            clip = Clip(mono[first:end], Recording(name), start + first / SAMPLE_RATE)
            shortest = max(self._chosen.speech.min_utterance, 2 * self._step)
            if clip.end - clip.start >= shortest and np.ptp(clip.samples):
                self._take_in(clip, speaker)

    @property
    def _context(self) -> Context:
        return Context(threads=1)

    @property
    def _step(self) -> float:
        return self._chosen.features.plugin.step

    def _normalised(self, clip: Clip, speaker: str) -> Frames:
        """The clip's frames, followed by the speaker's sample as one more utterance."""
        frames = with_clips(None, [clip], [0], self._chosen.features)
        speech, sample = frames.speech, self._samples[speaker]
        if self._chosen.speech.voiced_only:
            types = sound_types(clip.samples, envelope(clip.samples))
            speech = resampled(types, ENVELOPE_STEP, len(speech), frames.step) == SPEECH
        sample.add(frames.values[speech])
        values = np.concatenate([frames.values, *sample.parts])
        both = replace(
            frames,
            values=values,
            offsets=np.append(frames.offsets, len(values)),
            speakers=np.zeros(2, np.int64),
            loudness=np.resize(frames.loudness, len(values)),
            not_speech=np.append(~speech, np.zeros(len(values) - len(speech), bool)),
        )
        return contracts.normalise(self._chosen.features, both, self._context)

    def _take_in(self, clip: Clip, speaker: str) -> None:
        frames, number, matcher = self._normalised(clip, speaker), self._heard, self._chosen.matcher
        assert isinstance(matcher.plugin, Prototypes)
        self._memory = memory = self._memory or matcher.plugin.memory(frames, self._context)
        self._places[number] = clip.recording.id, clip.start, clip.end, speaker
        self._heard += 1
        if self._heard.bit_count() == 1:  # each time that what it has heard has doubled
            memory.rules = matcher.plugin.rules(frames, self._context)
        own = frames.select(np.zeros(1, np.int64))
        memory.take_in(number, own.values.copy(), non_speech(own, relative_loudness(own)))
        if number % TIDY_EVERY == 0:
            needed = {token.utterance for pattern in memory.patterns for token in pattern.tokens}
            needed |= {recent.number for recent in memory.window}
            self._places = {k: place for k, place in self._places.items() if k in needed}

    def lexicon(self) -> Lexicon:
        """The patterns that it remembers now, best first."""
        names = {name: k for k, name in enumerate({p[0]: None for p in self._places.values()})}
        utterances = tuple(Utterance(names[p[0]], *p[1:]) for p in self._places.values())
        corpus = Corpus(tuple(map(Recording, names)), utterances)
        graph = MatchGraph.join([])
        if self._memory:
            graph = graph_of([p.tokens for p in self._memory.patterns], self._memory.rules)
            graph.fragments[:, 0] = np.searchsorted([*self._places], graph.fragments[:, 0])
        groups = np.zeros(len(utterances), np.int64)
        clusters = cluster_groups(self._chosen.clusterer, graph, groups, self._context)
        return to_lexicon(corpus, graph.fragments, clusters, self._step)

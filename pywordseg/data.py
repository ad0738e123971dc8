"""The plain, immutable data that the stages hand to each other."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from math import inf
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float32]
Reals = NDArray[np.float64]
Flags = NDArray[np.bool_]

SAMPLE_RATE = 16_000
SILENCE = "SIL"
# A word lies across this many utterances at most, those of other channels among them.
NEIGHBOURS = 4


class Recording(NamedTuple):
    """One audio file. A class file's recordings have no path."""

    id: str
    path: Path | None = None
    duration: float = 0.0
    sha256: str = ""
    rate: int = 0
    """The file's own samples a second; 0 if that is unknown."""


class Utterance(NamedTuple):
    """A stretch of one speaker's speech, in seconds of `Corpus.recordings[recording]`."""

    recording: int
    start: float
    end: float
    speaker: str
    channel: int = 0
    """Counted from 1; 0 is the mix of all."""


TextKind = Literal["transcription", "translation"]


class Text(NamedTuple):
    """What was said in a stretch of `Corpus.recordings[recording]`, or what it means."""

    recording: int
    start: float
    end: float
    kind: TextKind
    text: str


@dataclass(frozen=True)
class Corpus:
    """Recordings, and their utterances in the order in which they were spoken."""

    recordings: tuple[Recording, ...]
    utterances: tuple[Utterance, ...]

    @cached_property
    def speakers(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(utterance.speaker for utterance in self.utterances))

    @cached_property
    def speaker_index(self) -> Ints:
        """Each utterance's place in `speakers`."""
        index = {speaker: k for k, speaker in enumerate(self.speakers)}
        return np.array([index[u.speaker] for u in self.utterances], dtype=np.int64)

    @property
    def speech_seconds(self) -> float:
        return sum(utterance.end - utterance.start for utterance in self.utterances)

    @cached_property
    def _by_recording(self) -> dict[str, list[int]]:
        own: dict[str, list[int]] = {}
        for k, utterance in enumerate(self.utterances):
            own.setdefault(self.recordings[utterance.recording].id, []).append(k)
        return own

    def utterance_at(self, recording: str, start: float, end: float) -> int | None:
        """Gives the utterance that a stretch shares most with, or lies nearest to."""
        own = self._by_recording.get(recording, [])
        if not own or start >= (self.recordings[self.utterances[own[0]].recording].duration or inf):
            return None
        after = bisect_left(own, end, key=lambda k: self.utterances[k].start)
        near = ((k, self.utterances[k]) for k in own[max(after - NEIGHBOURS, 0) : after + 1])
        return max(near, key=lambda each: min(each[1].end, end) - max(each[1].start, start))[0]


@dataclass(frozen=True, eq=False)
class Clip:
    """One utterance's audio: mono, between -1 and 1, at `rate` samples a second."""

    samples: Floats
    recording: Recording
    start: float
    rate: int = SAMPLE_RATE

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / self.rate


@dataclass(frozen=True, eq=False)
class Frames:
    """Feature vectors. Frame k of an utterance stands for k to k + 1 steps after its start."""

    values: Floats
    """One row a frame, utterance after utterance."""
    offsets: Ints
    """Utterance u has the rows from offsets[u] to offsets[u + 1]."""
    step: float
    """Seconds from one frame to the next."""
    speakers: Ints
    """Each utterance's voice, as a number. A voice is a speaker, or those of a speaker's recordings
    that sound alike."""
    loudness: Floats
    """Each frame's level in decibels."""
    name: str = ""
    """The plugin that made them."""
    not_speech: Flags | None = None
    """Which frames are noise or music, if that is known."""
    streams: tuple[int, ...] = ()
    """The widths of the kinds of features that lie side by side in `values`, if there are
    several."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The parts' utterances, one after another."""
        return replace(
            parts[0],
            values=np.concatenate([part.values for part in parts]),
            offsets=offsets_of(np.concatenate([part.lengths for part in parts])),
            speakers=np.concatenate([part.speakers for part in parts]),
            loudness=np.concatenate([part.loudness for part in parts]),
            not_speech=~np.concatenate([part.speech for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, utterance: int) -> Floats:
        return self.values[self.offsets[utterance] : self.offsets[utterance + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def speech(self) -> Flags:
        return np.ones(len(self.values), bool) if self.not_speech is None else ~self.not_speech

    def count(self, seconds: float) -> int:
        """The number of frames nearest to a duration, and at least one."""
        return max(1, round(seconds / self.step))

    def utterance_of(self, rows: Ints) -> Ints:
        """Gives the utterance that each row of `values` lies in."""
        return place_of(rows, self.offsets)

    def sample_by_voice(self, most: int, random: np.random.Generator) -> list[Ints]:
        """Draws up to so many rows of speech for each voice, by its number."""
        speech, samples = self.speech, []
        for voice in range(int(self.speakers.max(initial=-1)) + 1):
            rows = self.rows(np.flatnonzero(self.speakers == voice))
            rows = rows[speech[rows]]
            samples.append(np.sort(random.choice(rows, min(most, len(rows)), replace=False)))
        return samples

    def rows(self, utterances: Ints) -> Ints:
        return ranges(self.offsets[utterances], self.lengths[utterances])

    def select(self, utterances: Ints) -> Self:
        """These utterances alone, in this order."""
        return self.cut(utterances, np.zeros_like(utterances), self.lengths[utterances])

    def cut(self, utterances: Ints, first: Ints, end: Ints) -> Self:
        """Gives a part of each of these utterances as an utterance of its own."""
        first, end = self.offsets[utterances] + first, self.offsets[utterances] + end
        in_a_row = len(first) and np.array_equal(first[1:], end[:-1])
        rows = slice(first[0], end[-1]) if in_a_row else ranges(first, end - first)
        return replace(
            self,
            values=self.values[rows],
            offsets=offsets_of(end - first),
            speakers=self.speakers[utterances],
            loudness=self.loudness[rows],
            not_speech=None if self.not_speech is None else self.not_speech[rows],
        )


@dataclass(frozen=True, eq=False)
class MatchGraph:
    """Fragments of speech, and an edge between each two that sound alike."""

    fragments: Ints
    """Rows of utterance, first frame and end frame, counted from the utterance's start."""
    edges: Ints
    """Rows of two fragments."""
    distortion: Reals
    similarity: Reals
    """From 0 to 1: the weight that clusterers use."""

    @classmethod
    def join(cls, graphs: Sequence[MatchGraph]) -> Self:
        """The graphs side by side. With none, the empty graph."""
        firsts = offsets_of([len(graph.fragments) for graph in graphs])
        edges = [graph.edges + first for graph, first in zip(graphs, firsts, strict=False)]
        return cls(
            np.concatenate([np.zeros((0, 3), np.int64), *(graph.fragments for graph in graphs)]),
            np.concatenate([np.zeros((0, 2), np.int64), *edges]),
            np.concatenate([np.zeros(0), *(graph.distortion for graph in graphs)]),
            np.concatenate([np.zeros(0), *(graph.similarity for graph in graphs)]),
        )


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Clustered fragments, sorted by cluster. Times are seconds of the recording."""

    corpus: Corpus
    utterance: Ints
    start: Reals
    end: Reals
    cluster: Ints
    """Counted from 1, best first."""

    def __len__(self) -> int:
        return len(self.cluster)

    @cached_property
    def clusters(self) -> dict[int, range]:
        """Each cluster's fragments."""
        names, firsts, sizes = np.unique(self.cluster, return_index=True, return_counts=True)
        return {
            name: range(first, first + size)
            for name, first, size in zip(
                names.tolist(), firsts.tolist(), sizes.tolist(), strict=True
            )
        }

    def rows(self) -> Iterable[tuple[int, str, float, float, str]]:
        """Each fragment's cluster, recording, start, end and speaker."""
        columns = (self.cluster, self.utterance, self.start, self.end)
        for cluster, index, start, end in zip(*(c.tolist() for c in columns), strict=True):
            utterance = self.corpus.utterances[index]
            recording = self.corpus.recordings[utterance.recording]
            yield cluster, recording.id, start, end, utterance.speaker


@dataclass(frozen=True, eq=False)
class Tier:
    """Timed labels, sorted by track and time."""

    track: Ints
    start: Reals
    end: Reals
    label: Ints
    """Places in `labels`."""
    labels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.label)

    def among(self, *labels: str) -> Flags:
        """Which intervals have one of these labels."""
        return np.isin(self.label, [k for k, name in enumerate(self.labels) if name in labels])


@dataclass(frozen=True, eq=False)
class Alignment:
    """Gold words and phones; either may be empty. Only phones have silences, labelled SILENCE."""

    tracks: tuple[tuple[str, str], ...]
    """Recording and speaker; the speaker is "" where the gold names none."""
    words: Tier
    phones: Tier


@dataclass(frozen=True, eq=False)
class Transcript:
    """Utterances as phones, with no word marks."""

    phones: Ints
    """Places in `inventory`, utterance after utterance."""
    offsets: Ints
    """Utterance u has the phones from offsets[u] to offsets[u + 1]. None is empty."""
    inventory: tuple[str, ...]

    @classmethod
    def of(cls, utterances: Sequence[Sequence[str]]) -> Self:
        flat = list(chain.from_iterable(utterances))
        index = {phone: k for k, phone in enumerate(sorted(set(flat)))}
        phones = np.fromiter(map(index.__getitem__, flat), np.int64, len(flat))
        return cls(phones, offsets_of([len(each) for each in utterances]), tuple(index))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def final(self) -> Flags:
        """Which phones end an utterance."""
        final = np.zeros(len(self.phones), bool)
        final[self.offsets[1:] - 1] = True
        return final

    @property
    def initial(self) -> Flags:
        return np.roll(self.final, 1)

    def select(self, utterances: Ints) -> Self:
        lengths = np.diff(self.offsets)[utterances]
        phones = self.phones[ranges(self.offsets[utterances], lengths)]
        return replace(self, phones=phones, offsets=offsets_of(lengths))

    def coded(self, inventory: Sequence[str]) -> Self:
        """In another inventory, followed by one entry, "", for every phone that it lacks."""
        index = {phone: k for k, phone in enumerate(inventory)}
        codes = np.array([index.get(phone, len(index)) for phone in self.inventory], np.int64)
        return replace(self, phones=codes[self.phones], inventory=(*inventory, ""))


def offsets_of(lengths: Ints | Sequence[int]) -> Ints:
    """Where each piece starts when they are laid end to end, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def place_of(indices: ArrayLike, offsets: Ints) -> Ints:
    """Gives the piece that each index lies in, of pieces that start at these offsets."""
    return np.asarray(np.searchsorted(offsets, np.asarray(indices), side="right") - 1)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The indices of several ranges, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])

"""Lays fragments over the gold: which phones and words each one holds."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data import SILENCE, Alignment, Flags, Ints, Lexicon, Reals, Tier, offsets_of, ranges

UNKNOWN_WORDS = ("<unk>", "<UNK>", "xxx", "yyy")
# Without phone times, a word's edge counts as found within this many seconds.
EDGE_TOLERANCE = 0.05
_PER_SECOND = 10**6
_PER_TRACK = 1 << 42


class Held(NamedTuple):
    """For each of some stretches, the intervals of a tier from `first` up to `end`."""

    first: Ints
    end: Ints

    @property
    def sizes(self) -> Ints:
        return self.end - self.first

    def each(self) -> tuple[Ints, Ints]:
        """Every stretch paired with each of its intervals."""
        return np.repeat(np.arange(len(self.first)), self.sizes), ranges(self.first, self.sizes)


def instants(track: Ints, seconds: Reals) -> Ints:
    """Times on one axis for all tracks, in microseconds."""
    return track * _PER_TRACK + np.rint(seconds * _PER_SECOND).astype(np.int64)


def overlapping(tier: Tier, track: Ints, start: Reals, end: Reals) -> Held:
    ends = np.maximum.accumulate(instants(tier.track, tier.end))
    first = np.searchsorted(ends, instants(track, start), side="right")
    last = np.searchsorted(instants(tier.track, tier.start), instants(track, end))
    return Held(first, np.maximum(first, last))


def spell(tier: Tier, held: Held, skip: Flags | None = None) -> list[str]:
    """Each stretch's labels as a string, with the label's number as the character."""
    kept = np.ones(len(tier), bool) if skip is None else ~skip
    text = "".join(map(chr, tier.label[kept].tolist()))
    before = offsets_of(kept.astype(np.int64))
    spans = zip(before[held.first].tolist(), before[held.end].tolist(), strict=True)
    return [text[first:end] for first, end in spans]


class Transcription:
    """Lays a lexicon's fragments over the gold. Those of recordings without gold hold nothing."""

    def __init__(self, lexicon: Lexicon, gold: Alignment) -> None:
        self.lexicon, self.gold = lexicon, gold
        tracks = {key: k for k, key in enumerate(gold.tracks)}
        corpus = lexicon.corpus
        keys = [(corpus.recordings[u.recording].id, u.speaker) for u in corpus.utterances]
        self.utterance_track = np.array(
            [tracks.get(key, tracks.get((key[0], ""), -1)) for key in keys], np.int64
        )
        self.track: Ints = self.utterance_track[lexicon.utterance]

    def overlapping(self, tier: Tier) -> Held:
        return overlapping(tier, self.track, self.lexicon.start, self.lexicon.end)

    def shared_seconds(self, tier: Tier, fragment: Ints, interval: Ints) -> Reals:
        start = np.maximum(tier.start[interval], self.lexicon.start[fragment])
        return np.minimum(tier.end[interval], self.lexicon.end[fragment]) - start

    def _held_phones(self, zerospeech: bool) -> Held:
        phones = self.gold.phones
        first, end = self.overlapping(phones)
        some = np.flatnonzero(end > first)

        def misses(phone: Ints) -> Flags:
            shared = self.shared_seconds(phones, some, phone)
            length = phones.end[phone] - phones.start[phone]
            if zerospeech:
                long = length.round(3) >= 0.06
                return np.where(long, shared.round(3) < 0.03, shared / length < 0.5)
            whole = self.lexicon.end[some] - self.lexicon.start[some]
            return np.minimum(length / 2, whole) > shared + 1e-9

        drop_first, drop_last = misses(first[some]), misses(end[some] - 1)
        first[some] += drop_first
        end[some] -= drop_last
        return Held(first, np.maximum(first, end))

    @cached_property
    def zerospeech_phones(self) -> Held:
        """An edge phone is held if 30 ms or half of it is."""
        return self._held_phones(zerospeech=True)

    @cached_property
    def paper_phones(self) -> Held:
        """McInnes and Goldwater's rule: half of it is held, or it holds the whole fragment."""
        return self._held_phones(zerospeech=False)

    @cached_property
    def word_phones(self) -> Held:
        """The phones of each gold word, allowing for tiers whose times were rounded apart."""
        words = self.gold.words
        margin = np.minimum(0.002, (words.end - words.start) / 4)
        return overlapping(self.gold.phones, words.track, words.start + margin, words.end - margin)

    @cached_property
    def whole_word(self) -> Ints:
        """For each fragment, the gold word token that it is exactly, or -1."""
        words, lexicon = self.gold.words, self.lexicon
        fragment, word = self.overlapping(words).each()
        held, own = self.zerospeech_phones, self.word_phones
        exact = np.where(
            own.sizes[word] > 0,
            (held.first[fragment] == own.first[word]) & (held.end[fragment] == own.end[word]),
            np.maximum(
                abs(lexicon.start[fragment] - words.start[word]),
                abs(lexicon.end[fragment] - words.end[word]),
            )
            <= EDGE_TOLERANCE + 1e-9,
        )
        token = np.full(len(lexicon), -1)
        token[fragment[exact]] = word[exact]
        return token

    @cached_property
    def main_word(self) -> Ints:
        """For each fragment, the gold word token that fills most of it, or -1."""
        fragment, word = self.overlapping(self.gold.words).each()
        return best_of(
            fragment, word, self.shared_seconds(self.gold.words, fragment, word), len(self.lexicon)
        )

    @cached_property
    def commonest_words(self) -> dict[int, int]:
        """For each cluster that has one, the label of its fragments' commonest main word."""
        labels = np.append(self.gold.words.label, -1)[self.main_word].tolist()
        commonest = {}
        for cluster, members in self.lexicon.clusters.items():
            votes = Counter(label for label in labels[members.start : members.stop] if label >= 0)
            if votes:
                commonest[cluster] = votes.most_common(1)[0][0]
        return commonest

    @cached_property
    def silent(self) -> Flags:
        """Which gold phones are silences."""
        return self.gold.phones.among(SILENCE)


def best_of(owner: Ints, candidate: Ints, merit: Reals, owners: int) -> Ints:
    """Each owner's first candidate of greatest merit, or -1."""
    order = np.lexsort((-merit, owner))
    _, firsts = np.unique(owner[order], return_index=True)
    best = np.full(owners, -1)
    best[owner[order[firsts]]] = candidate[order[firsts]]
    return best

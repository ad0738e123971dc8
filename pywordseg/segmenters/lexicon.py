from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from pydantic import Field

from .. import _core
from ..data import Flags, Ints, Reals, Transcript
from ..parallel.context import Context
from ..phonotactics.bigrams import count_bigrams, find_vowels, shares, with_unseen
from ..phonotactics.substrings import Substrings
from ..plugin.protocols import Learned, Plugin

LONGEST_WORD = 16
# The constants from here to LEAST_COUNT were tuned on English, Spanish, Russian, arctic-slt and
# Mboshi phones at once. benchmarks/tune.py tries others. The cues' weights are in nats.
FREE_LEFT, FREE_RIGHT, FINALITY, FINALITY_BACKOFF = 1.05, 0.17, 0.35, 4.5
PER_SQUARED_PHONE, PER_SQUARED_VOWEL, NO_VOWEL = 0.09, 0.3, 9.0
FIRST_BIAS, BIAS = 1.2, -2.4
# Frequent phrases get into the list, so it is there that length must cost most.
NEW_WORD_LENGTH_SHARE = 0.35
NEW_WORDS_PER_TYPE = 1.6
# A count is less the token's own share, and is trusted by half at this size.
OWN_SHARE, HALF_TRUSTED = 0.5, 16
# Where utterances are long or few, their edges say little. A finality then backs off by enough
# tokens to expect this many ends, and the edges are made up to this many from the phones at large.
FINALITY_ENDS, FEWEST_EDGES = 0.1, 100
LEAST_COUNT = 0.02
PHONES_AT_ONCE = 200_000
_HASH = 0x9E3779B97F4A7C15


class _Forms:
    """What the phones of each substring say of it as a word."""

    def __init__(self, transcript: Transcript, vowels: Flags) -> None:
        self.strings = strings = Substrings(transcript, LONGEST_WORD)
        self.size = len(transcript.inventory) + 1
        before = np.where(strings.prefix, strings.last[strings.prefix], self.size - 1)
        self.bigram = before * self.size + strings.last
        nuclei = strings.summed(vowels[strings.last].astype(np.int64))
        self.vowel_cost = NO_VOWEL * (nuclei == 0)
        self.length_cost = PER_SQUARED_PHONE * strings.length**2 + PER_SQUARED_VOWEL * nuclei**2

    def score(self, bigrams: Reals, length_share: float) -> Reals:
        """By an automaton over phones, whose edges are those of words."""
        logs = np.log(shares(bigrams + 0.1, 1))
        inside = self.strings.summed(logs.ravel()[self.bigram])
        cost = self.vowel_cost + length_share * self.length_cost
        return np.asarray(inside + logs[:, -1][self.strings.last] - cost)

    def bigrams(self, weights: Reals) -> Reals:
        inside = self.strings.with_extensions(weights)
        table = np.bincount(self.bigram[1:], inside[1:], self.size**2).reshape(self.size, -1)
        table[:, -1] = np.bincount(self.strings.last, weights, self.size)
        return table.astype(np.float64)


def _hashed(word: Sequence[int]) -> int:
    return reduce(lambda value, phone: (value * _HASH + phone + 1) % 2**64, word, 0)


def _sample(transcript: Transcript, most: int, seed: int) -> Transcript:
    order = np.random.default_rng(seed).permutation(len(transcript))
    reached = np.cumsum(np.diff(transcript.offsets)[order])
    return transcript.select(np.sort(order[: np.searchsorted(reached, most) + 1]))


class LexiconLearner(Plugin):
    """Builds a word list by parsing the text again and again with the list so far. A word gains
    by its count, by varied neighbours, and by starting and ending as utterances and words do."""

    passes: int = Field(8, ge=1, le=100)
    """How often the text is parsed."""
    bias: float = Field(0, ge=-10, le=10)
    """Nats added for each word. More gives shorter words."""
    most_phones: int = Field(2_000_000, ge=1, le=20_000_000)
    """Learn from a random sample of utterances of this size, where there is more."""

    def learn(self, transcript: Transcript, context: Context) -> Learned:
        transcript = _sample(transcript, self.most_phones, context.seed)
        counts, rate = count_bigrams(transcript), float(transcript.final.mean())
        vowels = find_vowels(counts)
        forms = _Forms(transcript, vowels)
        strings = forms.strings
        cues = FREE_LEFT * strings.autonomy(strings.suffix)
        cues += FREE_RIGHT * strings.autonomy(strings.prefix)
        cues += (
            FINALITY * strings.finality(rate, max(FINALITY_BACKOFF, FINALITY_ENDS / rate))
            + self.bias
        )
        listed = np.exp(cues - forms.vowel_cost - forms.length_cost)

        # At first a word starts and ends as an utterance does, once in four phones.
        bigrams = counts.astype(np.float64)
        unigrams = shares(counts[:-1].sum(axis=1))
        for edge in (bigrams[-1, :-1], bigrams[:-1, -1]):
            edge += max(FEWEST_EDGES - len(transcript), 0) * unigrams
            edge *= len(transcript.phones) / 4 / edge.sum()
        weights = np.exp(forms.score(bigrams, 1) + cues + FIRST_BIAS)
        for _ in range(self.passes):
            expected = _core.expected_counts(strings.at, weights)
            types = np.minimum(expected, 1)
            bigrams, novelty = forms.bigrams(types), NEW_WORDS_PER_TYPE * types.sum()
            scale = np.exp(BIAS) / (expected.sum() + novelty)
            weights = np.exp(forms.score(bigrams, NEW_WORD_LENGTH_SHARE) + cues) * (novelty * scale)
            known = np.flatnonzero(expected > OWN_SHARE)
            others = expected[known] - OWN_SHARE
            weights[known] += others**2 / (others + HALF_TRUSTED) * listed[known] * scale

        expected = _core.expected_counts(strings.at, weights)
        kept = np.flatnonzero(expected > LEAST_COUNT)
        kept = kept[np.argsort(-expected[kept], kind="stable")]
        words = [
            [
                [transcript.inventory[p] for p in strings.spelled(k)],
                round(count, 2),
                round(score, 3),
            ]
            for k, count, score in zip(
                kept.tolist(), expected[kept].tolist(), np.log(weights[kept]).tolist(), strict=True
            )
        ]
        return {
            "phones": transcript.inventory,
            "vowels": vowels,
            "bigrams": bigrams.round(2),
            "new_word": round(np.log(novelty * scale) + self.bias, 3),
            "words": words,
        }

    def parser(self, learned: Learned) -> Callable[[Transcript], Flags]:
        code = {phone: k for k, phone in enumerate(learned["phones"])}
        hashes = [_hashed([code[phone] for phone in word]) for word, _, _ in learned["words"]]
        keys, order = np.unique(np.array(hashes, np.uint64), return_index=True)
        scores = np.array([score for _, _, score in learned["words"]])[order]
        # A phone that was never heard may be a vowel.
        vowels, bigrams = (
            np.append(learned["vowels"], True),
            with_unseen(np.array(learned["bigrams"])),
        )

        def cuts(part: Transcript) -> Ints:
            forms = _Forms(part, vowels)
            own = forms.strings.summed((forms.strings.last + 1).astype(np.uint64), np.uint64(_HASH))
            nearest = np.searchsorted(keys, own) % len(keys)
            unlisted = forms.score(bigrams, NEW_WORD_LENGTH_SHARE) + learned["new_word"]
            score = np.append(np.where(keys[nearest] == own, scores[nearest], unlisted), -np.inf)
            return _core.viterbi(score.astype(np.float32)[forms.strings.at])[1:]

        def parse(transcript: Transcript) -> Flags:
            coded, ends = transcript.coded(learned["phones"]), transcript.final.copy()
            firsts = np.unique(coded.offsets[:-1] // PHONES_AT_ONCE, return_index=True)[1]
            for block in np.split(np.arange(len(coded)), firsts[1:]):
                ends[coded.offsets[block[0]] + cuts(coded.select(block)) - 1] = True
            return ends

        return parse

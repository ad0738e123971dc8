"""The term discovery scores of the ZeroSpeech challenges (Ludusan et al. 2014)."""

from collections import Counter
from typing import ClassVar

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from ..data import SILENCE, Alignment, Flags, Ints, Lexicon, Reals
from ..parallel.context import Context
from ..plugin.protocols import Plugin, Scores
from ..scoring.overlap import Transcription, best_of, instants, overlapping, spell
from ..scoring.ratios import precision_recall, ratio

# Large clusters are compared this many pairs at a time, which keeps memory linear.
PAIRS_AT_ONCE = 1 << 22
# A cluster with more distinct transcripts than this gets a sample of as many pairs as they make.
MOST_EXACT = 25_000


def _summed_distance(texts: list[str], weights: Reals, context: Context) -> float:
    """Over all pairs of tokens, where `weights` are each transcript's tokens."""
    rows, shares, total = texts, weights, 0.0
    if len(texts) > MOST_EXACT:
        count = MOST_EXACT**2 // len(texts) + 1
        drawn = np.random.default_rng(context.seed).choice(
            len(texts), count, p=weights / weights.sum()
        )
        rows, shares = [texts[k] for k in drawn], np.full(count, weights.sum() / count)
    block = PAIRS_AT_ONCE // len(texts) + 1
    for first in range(0, len(rows), block):
        distances = cdist(
            rows[first : first + block],
            texts,
            scorer=Levenshtein.normalized_distance,
            workers=context.threads if len(rows) > block else 1,
        )
        total += shares[first : first + block] @ distances @ weights / 2
    return total


class ZeroSpeech(Plugin):
    """NED, coverage, and token, type, boundary and grouping scores, as zerospeech-tde 2.0.3
    computes them. Token, type and boundary scores need gold words too."""

    needs: ClassVar[str] = "phones"

    def evaluate(self, lexicon: Lexicon, gold: Alignment, context: Context) -> Scores:
        scorer = _Scorer(Transcription(lexicon, gold))
        scores = scorer.ned(context) | scorer.coverage() | {"grouping": scorer.grouping()}
        if len(gold.words):
            scores |= scorer.tokens_and_types() | {"boundary": scorer.boundaries()}
        return scores


class _Scorer:
    """Fragments without phones are left out of every score."""

    def __init__(self, transcription: Transcription) -> None:
        self.transcription, self.gold = transcription, transcription.gold
        self.lexicon, self.held = transcription.lexicon, transcription.zerospeech_phones
        self.kept = np.flatnonzero(self.held.sizes > 0)
        self.start = instants(transcription.track, self.lexicon.start)
        self.end = instants(transcription.track, self.lexicon.end)
        # A stretch that is in two clusters is one discovery.
        stretches = np.column_stack([self.start, self.end])[self.kept]
        self.distinct = self.kept[np.unique(stretches, axis=0, return_index=True)[1]]
        self.ngrams = spell(self.gold.phones, self.held)

    def ned(self, context: Context) -> Scores:
        spoken = spell(self.gold.phones, self.held, self.transcription.silent)
        total, pairs = 0.0, 0
        for members in self.lexicon.clusters.values():
            counts = Counter(spoken[k] for k in members if self.ngrams[k])
            texts, weights = list(counts), np.array(list(counts.values()), np.float64)
            size, blank = counts.total(), counts[""]
            pairs += size * (size - 1) // 2
            total += blank * (blank - 1) / 2  # two silences count as wholly different
            if len(texts) > 1:
                total += _summed_distance(texts, weights, context)
        return {"ned": ratio(total, pairs), "pairs": pairs}

    def coverage(self) -> Scores:
        speech = ~self.gold.phones.among(SILENCE, "SPN")
        times = np.bincount(self.held.each()[1], minlength=len(speech))[speech]
        covered = np.count_nonzero(times)
        spoken = spell(self.gold.phones, self.held, self.transcription.silent)
        scored = np.flatnonzero(self.transcription.track >= 0).tolist()
        return {
            "coverage": ratio(covered, len(times)),
            "overlap": ratio(times.sum(), covered),
            "without_speech": ratio(sum(not spoken[k] for k in scored), len(scored)),
        }

    def grouping(self) -> Scores:
        ngram = np.unique(np.array(self.ngrams, dtype=object)[self.kept], return_inverse=True)[1]
        cluster = self.lexicon.cluster[self.kept]
        token = (self.held.first * (len(self.gold.phones) + 1) + self.held.end)[self.kept]
        hits = self._has_partner(cluster * (len(ngram) + 1) + ngram)
        chosen = (hits, np.bincount(cluster)[cluster] > 1, self._has_partner(ngram))
        return precision_recall(*(len(np.unique(token[which])) for which in chosen))

    def _has_partner(self, keys: Ints) -> Flags:
        """Which kept fragments share their key with one that they do not overlap."""
        start, end = self.start[self.kept], self.end[self.kept]
        group = np.unique(keys, return_inverse=True)[1]
        first_end = np.full(len(keys), np.iinfo(np.int64).max)
        last_start = np.full(len(keys), np.iinfo(np.int64).min)
        np.minimum.at(first_end, group, end)
        np.maximum.at(last_start, group, start)
        return np.asarray((first_end[group] <= start) | (last_start[group] >= end))

    def tokens_and_types(self) -> Scores:
        words, phones = self.gold.words, self.gold.phones
        fragment, word = self.transcription.overlapping(words).each()
        shared = self.transcription.shared_seconds(words, fragment, word)
        share = shared / (words.end - words.start)[word]
        nearest = best_of(fragment, word, share, len(self.lexicon)).tolist()
        spelled = spell(phones, overlapping(phones, words.track, words.start, words.end))
        found = self.distinct.tolist()
        hits = [k for k in found if nearest[k] >= 0 and spelled[nearest[k]] == self.ngrams[k]]
        return {
            "token": precision_recall(len({nearest[k] for k in hits}), len(found), len(words)),
            "type": precision_recall(
                len({self.ngrams[k] for k in hits}),
                len({self.ngrams[k] for k in found}),
                len(words.labels),
            ),
        }

    def boundaries(self) -> Scores:
        words, phones = self.gold.words, self.gold.phones
        starts = instants(phones.track, phones.start)[self.held.first[self.kept]]
        ends = instants(phones.track, phones.end)[self.held.end[self.kept] - 1]
        gold_starts, gold_ends = (
            instants(words.track, words.start),
            instants(words.track, words.end),
        )
        hits = np.union1d(np.intersect1d(starts, gold_starts), np.intersect1d(ends, gold_ends))
        return precision_recall(
            len(hits), len(np.union1d(starts, ends)), len(np.union1d(gold_starts, gold_ends))
        )

"""McInnes and Goldwater's (2011) entropy reduction, equations 3 to 6."""

from collections import Counter, defaultdict
from typing import ClassVar

import numpy as np
from pydantic import Field

from ..data import Alignment, Flags, Ints, Lexicon, Reals, offsets_of, place_of, ranges
from ..errors import InputError
from ..parallel.context import Context
from ..plugin.protocols import Plugin, Scores
from ..scoring.overlap import Held, Transcription, instants, spell
from ..scoring.ratios import ratio
from .phone_models import Bigrams, EditModel

MOST_PHONE_TYPES = 1000


class EntropyReduction(Plugin):
    """The bits saved by predicting each fragment's phones from the others in its cluster, and
    not from phone bigrams alone."""

    needs: ClassVar[str] = "phones"

    smoothing: float = Field(0.5, gt=0)
    """What is added to each bigram's count."""
    max_partners: int = Field(40, ge=1)
    """In a cluster with more distinct transcripts, each is compared with a sample this large."""

    def evaluate(self, lexicon: Lexicon, gold: Alignment, context: Context) -> Scores:
        if len(gold.phones.labels) > MOST_PHONE_TYPES:
            raise InputError(
                f"The gold has {len(gold.phones.labels)} kinds of phone, over the limit of "
                f"{MOST_PHONE_TYPES}. Are these words, or phones with their context?"
            )
        transcription = Transcription(lexicon, gold)
        phones, silent = gold.phones, transcription.silent
        transcripts = spell(phones, transcription.paper_phones, silent)
        speaker = lexicon.corpus.speaker_index[lexicon.utterance]
        stretches, stretch_speaker = _gold_utterances(transcription)
        spoken = np.array(spell(phones, stretches, silent), dtype=object)

        # Each speaker has models of their own, unless a cluster joins two speakers.
        pooled = np.any((np.diff(lexicon.cluster) == 0) & (np.diff(speaker) != 0))
        bits, alphas = np.zeros(len(lexicon)), {}
        for unit in [None] if pooled else np.unique(speaker).tolist():
            members = np.arange(len(lexicon)) if unit is None else np.flatnonzero(speaker == unit)
            heard = spoken if unit is None else spoken[stretch_speaker == unit]
            bigrams = Bigrams([text for text in heard if text], len(phones.labels), self.smoothing)
            items = [(int(lexicon.cluster[k]), transcripts[k]) for k in members.tolist()]
            saved, alphas[unit] = self._reduction(
                Counter(i for i in items if i[1]), bigrams, context
            )
            bits[members] = [saved.get(item, 0.0) for item in items]

        names = lexicon.corpus.speakers
        totals = np.bincount(stretch_speaker, [len(text) for text in spoken], len(names))
        saved_by = np.bincount(speaker, bits, len(names))
        times = np.bincount(transcription.paper_phones.each()[1], minlength=len(phones))[~silent]
        return {
            "per_phone": ratio(bits.sum(), totals.sum()),
            "bits": float(bits.sum()),
            "phones": int(totals.sum()),
            "overlap": ratio(times.sum(), np.count_nonzero(times)),
            "speakers": {
                name: {
                    "per_phone": ratio(saved_by[k], totals[k]),
                    "alpha": alphas.get(None if pooled else k),
                }
                for k, name in enumerate(names)
            },
        }

    def _reduction(
        self, counts: Counter[tuple[int, str]], bigrams: Bigrams, context: Context
    ) -> tuple[dict[tuple[int, str], float], float | None]:
        """Equation 6 for one fragment of each cluster and transcript, and the fitted alpha."""
        clusters: dict[int, list[int]] = defaultdict(list)
        for (cluster, _), copies in counts.items():
            clusters[cluster].append(copies)
        count = np.array(list(counts.values()), np.int64)
        kinds = np.array([len(each) for each in clusters.values()], np.int64)
        size = np.repeat([sum(each) for each in clusters.values()], kinds)
        source, target, partners = self._pairs(count, kinds, context.seed)
        if not len(target):
            return {}, None
        texts = [text for _, text in counts]
        edits = EditModel(
            texts, np.column_stack([source, target]), bigrams.table[-1], context.threads
        )
        edits.fit(count[target] * partners / (size[target] - 1))
        advantage = edits.log_probabilities() - bigrams.log_probabilities(texts)[target]
        weight = partners / size[target]
        alpha = _fit_alpha(advantage, weight * count[target])
        with np.errstate(divide="ignore"):
            gain = np.logaddexp2(np.log2(alpha) + advantage, np.log2(1 - alpha))
        saved = np.bincount(target, weight * gain, len(texts))
        return dict(zip(counts, saved.tolist(), strict=True)), alpha

    def _pairs(self, count: Ints, kinds: Ints, seed: int) -> tuple[Ints, Ints, Reals]:
        """Source and target transcripts, and how many of a target fragment's partners each
        source stands for. `kinds` is the number of transcripts in each cluster."""
        own = np.arange(len(count))
        first, number = np.repeat(offsets_of(kinds)[:-1], kinds), np.repeat(kinds, kinds)
        small: Flags = number <= self.max_partners
        # A large cluster's transcript has its own copies exactly, and a sample of the rest.
        lengths = np.where(small, number, 1)
        source, target = ranges(np.where(small, first, own), lengths), np.repeat(own, lengths)
        partners = count[source] - (source == target)
        drawing = np.repeat(own[~small], self.max_partners)
        before = offsets_of(count)
        others = before[first + number][drawing] - before[first][drawing] - count[drawing]
        drawn = before[first][drawing] + np.random.default_rng(seed).integers(others)
        drawn += np.where(drawn >= before[drawing], count[drawing], 0)
        real = partners > 0
        return (
            np.concatenate([source[real], place_of(drawn, before)]),
            np.concatenate([target[real], drawing]),
            np.concatenate([partners[real], others / self.max_partners]),
        )


def _fit_alpha(advantage: Reals, weight: Reals) -> float:
    """The total gain is concave in alpha, so halve the range in which its slope changes sign."""
    excess = np.exp2(advantage.clip(-200, 200)) - 1
    if weight @ excess <= 0:
        return 0.0
    low, high = 0.0, 1.0
    for _ in range(24):
        middle = (low + high) / 2
        rising = weight @ (excess / (1 + middle * excess)) > 0
        low, high = (middle, high) if rising else (low, middle)
    return (low + high) / 2


def _gold_utterances(transcription: Transcription) -> tuple[Held, Ints]:
    """The gold phones in stretches between silences, each with the speaker of the nearest earlier
    utterance. Speech detection thus changes neither the bigrams nor the number of phones."""
    phones, corpus = transcription.gold.phones, transcription.lexicon.corpus
    opens = np.diff(phones.track, prepend=-1).astype(bool) | transcription.silent
    first = np.flatnonzero(opens)
    stretches = Held(first, np.append(first[1:], len(phones)))
    if not corpus.utterances:
        return stretches, np.zeros(len(first), np.int64)
    track = transcription.utterance_track
    starts = instants(track, np.array([utterance.start for utterance in corpus.utterances]))
    order = np.argsort(starts, kind="stable")
    ends = instants(phones.track, phones.end)[stretches.end - 1]
    earlier = np.searchsorted(starts[order], ends) - 1
    own_first = np.searchsorted(track[order], phones.track[first])
    nearest = np.maximum(earlier, own_first).clip(0, len(order) - 1)
    return stretches, corpus.speaker_index[order[nearest]]

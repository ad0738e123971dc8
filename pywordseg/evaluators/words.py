"""How many whole words were found, and how well each word's tokens stay together."""

from collections import Counter, defaultdict
from typing import ClassVar

import numpy as np

from ..data import Alignment, Lexicon
from ..parallel.context import Context
from ..plugin.protocols import Plugin, Scores
from ..scoring.overlap import UNKNOWN_WORDS, Transcription
from ..scoring.ratios import ratio

# These define the scores. "More than ten tokens" is McInnes and Goldwater's.
COHESION_TOKENS = 5
FREQUENT_TOKENS = 11
FREQUENT_SECONDS = 0.25


class Words(Plugin):
    """A gold token is found when a fragment is exactly that word, and its cluster holds another
    such token of the same word."""

    needs: ClassVar[str] = "words"

    def evaluate(self, lexicon: Lexicon, gold: Alignment, context: Context) -> Scores:
        transcription, words = Transcription(lexicon, gold), gold.words
        known, label = ~words.among(*UNKNOWN_WORDS), words.label.tolist()
        together: dict[tuple[int, int], set[int]] = defaultdict(set)
        for cluster, token in zip(lexicon.cluster, transcription.whole_word.tolist(), strict=True):
            if token >= 0 and known[token]:
                together[label[token], cluster].add(token)
        found: set[int] = set()
        across: set[int] = set()
        speakers = lexicon.corpus.speaker_index[lexicon.utterance].tolist()
        speaker_of = dict(zip(transcription.whole_word.tolist(), speakers, strict=True))
        largest: Counter[int] = Counter()
        for (word, _), tokens in together.items():
            if len(tokens) > 1:
                found |= tokens
                if len({speaker_of[token] for token in tokens}) > 1:
                    across |= tokens
                largest[word] = max(largest[word], len(tokens))
        counts = Counter(label[token] for token in found)
        common = [word for word, count in counts.items() if count >= COHESION_TOKENS]

        seconds = (words.end - words.start).round(6)
        frequent = {
            word
            for word in np.flatnonzero(np.bincount(words.label[known]) >= FREQUENT_TOKENS).tolist()
            if np.median(seconds[words.label == word]) >= FREQUENT_SECONDS
        }
        named = frequent.intersection(transcription.commonest_words.values())
        return {
            "tokens": len(found),
            "types": len(counts),
            "across_speakers": len(across),
            "cohesion": ratio(sum(largest[w] for w in common), sum(counts[w] for w in common)),
            "frequent_recall": ratio(len(named), len(frequent)),
        }

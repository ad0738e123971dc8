"""Suggests each cluster's form or gloss from the text of the utterances that it occurs in."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from math import log

from ..data import Lexicon, Text, TextKind

# The best word needs this log-likelihood ratio, and this much more than the next. They were tuned
# on arctic-slt and mboshi-kouarata.
LEAST_RATIO: dict[TextKind, float] = {"transcription": 20.0, "translation": 30.0}
LEAD = 0.5
# These are CHAT's codes, events and word suffixes, and the tags of other schemes.
_CODES = re.compile(r"\[[^][]*\]|&[=*+~{}]\S*|@\S+|\b(?:xxx|yyy|www)\b|[()]")


def words_of(text: str) -> set[str]:
    """Tone marks and glottal stops are parts of words, and punctuation is not."""

    def is_letter(character: str) -> bool:
        return unicodedata.category(character)[0] in "LMN" or character in "'\u2019"

    runs = groupby(_CODES.sub("", text).lower(), is_letter)
    return {"".join(own).strip("'\u2019") for is_word, own in runs if is_word} - {""}


def texts_of_rows(lexicon: Lexicon, texts: Sequence[Text], kind: TextKind) -> list[int | None]:
    """Gives each fragment the shortest text that holds its middle, or the last of equals."""
    own = defaultdict(list)
    for k, text in enumerate(texts):
        if text.kind == kind:
            own[text.recording].append(k)
    near: dict[int, list[int]] = {}
    found: list[int | None] = []
    middles = ((lexicon.start + lexicon.end) / 2).tolist()
    for index, middle in zip(lexicon.utterance.tolist(), middles, strict=True):
        if index not in near:
            u = lexicon.corpus.utterances[index]
            shared = [
                k for k in own[u.recording] if texts[k].start < u.end and u.start < texts[k].end
            ]
            near[index] = sorted(shared, key=lambda k: (texts[k].end - texts[k].start, -k))
        found.append(
            next((k for k in near[index] if texts[k].start <= middle < texts[k].end), None)
        )
    return found


def _ratio(both: int, cluster: int, word: int, total: int) -> float:
    """Gives Dunning's log-likelihood ratio, or 0 if the word is no commoner with the cluster."""

    def entropy(*counts: int) -> float:
        return -sum(count * log(count / total) for count in counts if count)

    cells = both, cluster - both, word - both, total - cluster - word + both
    margins = entropy(cluster, total - cluster) + entropy(word, total - word)
    return 2 * (margins - entropy(*cells)) if both * total > cluster * word else 0.0


def suggest(lexicon: Lexicon, texts: Sequence[Text], kind: TextKind) -> dict[int, str]:
    """Gives a word for each cluster for which one stands out."""
    words = {k: words_of(text.text) for k, text in enumerate(texts) if text.kind == kind}
    if not words:
        return {}
    overall = Counter(word for own in words.values() for word in own)
    of_row, suggestions = texts_of_rows(lexicon, texts, kind), {}
    for cluster, rows in lexicon.clusters.items():
        own = {k for row in rows if (k := of_row[row]) is not None}
        counts = Counter(word for k in own for word in words[k])
        ratios = [
            (_ratio(count, len(own), overall[word], len(words)), word)
            for word, count in counts.items()
            if count > 1
        ]
        (second, _), (best, word) = sorted([(0.0, ""), (0.0, ""), *ratios])[-2:]
        if best >= LEAST_RATIO[kind] and best - second >= LEAD:
            suggestions[cluster] = word
    return suggestions

"""Describes clusters as McInnes and Goldwater's Table 2 does."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data import Alignment, Lexicon
from .overlap import EDGE_TOLERANCE, Transcription, spell


@dataclass(frozen=True)
class FragmentSummary:
    """One fragment of a cluster. Its times are seconds of the recording."""

    recording: str
    start: float
    end: float
    speaker: str
    transcript: str | None = None
    """Its words, with a hyphen where one is cut; its phones if the gold has no words."""
    text: str | None = None
    """Its utterance's untimed transcription."""
    translation: str | None = None
    confidence: float | None = None
    """It is 1 for a listener's own token, and else the tagger's or its cluster's."""


@dataclass(frozen=True)
class ClusterSummary:
    """One row of the cluster table."""

    cluster: int
    size: int
    speakers: int
    duration: float
    """The fragments' mean, in seconds."""
    fragments: tuple[FragmentSummary, ...]
    word: str | None = None
    """The commonest of the words that fill most of each fragment."""
    purity: float | None = None
    """The share of fragments that this word fills most of, or that hold half of it."""
    partial: bool = False
    """Whether most of those fragments lack a quarter or more of the word."""
    label: str | None = None
    """What a listener has named it."""
    confidence: float | None = None
    """From 0 to 1, and made without gold. Purer clusters have more."""
    gloss: str | None = None
    suggestion: str | None = None
    """The word that its utterances' text suggests, if one stands out."""
    suggested: str | None = None
    """What the suggestion is for: "label" or "gloss"."""


class _Part(NamedTuple):
    """The part of a gold word that a fragment holds, as shares of the word."""

    token: int
    start: float
    end: float


def _parts(transcription: Transcription) -> list[list[_Part]]:
    lexicon, words = transcription.lexicon, transcription.gold.words
    fragment, word = transcription.overlapping(words).each()
    held, own = transcription.paper_phones, transcription.word_phones
    phones = own.sizes[word]
    before = np.maximum(lexicon.start[fragment] - words.start[word], 0)
    after = np.maximum(words.end[word] - lexicon.end[fragment], 0)
    seconds = words.end[word] - words.start[word]
    glancing = seconds - before - after < np.minimum(EDGE_TOLERANCE, seconds / 2)
    # Phones measure a word where there are any, and time where there are none.
    start = np.where(
        phones > 0,
        (held.first[fragment] - own.first[word]) / np.maximum(phones, 1),
        np.where(glancing, 1, (before > EDGE_TOLERANCE) * before / seconds),
    ).clip(0, 1)
    end = np.where(
        phones > 0,
        (held.end[fragment] - own.first[word]) / np.maximum(phones, 1),
        1 - (after > EDGE_TOLERANCE) * after / seconds,
    ).clip(0, 1)
    parts: list[list[_Part]] = [[] for _ in range(len(lexicon))]
    for k, *part in zip(
        *(a[end > start].tolist() for a in (fragment, word, start, end)), strict=True
    ):
        parts[k].append(_Part(*part))
    return parts


def _spell_part(word: str, part: _Part) -> str:
    """Letters are not aligned with sounds, so the spelling is cut in proportion."""
    first = min(round(part.start * len(word)), len(word) - 1)
    end = max(round(part.end * len(word)), first + 1)
    return "-" * (part.start > 0) + word[first:end] + "-" * (part.end < 1)


def summarise(
    lexicon: Lexicon, gold: Alignment | None, clusters: Iterable[int]
) -> list[ClusterSummary]:
    rows = list(lexicon.rows())
    transcription = Transcription(lexicon, gold) if gold else None
    transcripts: list[str | None] = [None] * len(rows)
    if gold and transcription and len(gold.words):
        parts, label = _parts(transcription), gold.words.label.tolist()
        words = gold.words.labels
        transcripts = [" ".join(_spell_part(words[label[p.token]], p) for p in ps) for ps in parts]
    elif gold and transcription:
        spelled = spell(gold.phones, transcription.paper_phones, transcription.silent)
        transcripts = [" ".join(gold.phones.labels[ord(c)] for c in text) for text in spelled]

    summaries = []
    for cluster in clusters:
        members = lexicon.clusters[cluster]
        fragments = tuple(FragmentSummary(*rows[k][1:], transcripts[k]) for k in members)
        word, purity, partial = None, None, False
        if transcription and (commonest := transcription.commonest_words.get(cluster)) is not None:
            shares = []
            for k in members:
                main = transcription.main_word[k]
                share = max(
                    (round(p.end - p.start, 6) for p in parts[k] if label[p.token] == commonest),
                    default=0,
                )
                if share >= 0.5 or (main >= 0 and label[main] == commonest):
                    shares.append(share)
            word, purity = words[commonest], len(shares) / len(members)
            partial = 2 * sum(share <= 0.75 for share in shares) > len(shares)
        duration = round(sum(f.end - f.start for f in fragments) / len(fragments), 3)
        speakers = len({f.speaker for f in fragments})
        summaries.append(
            ClusterSummary(
                cluster, len(fragments), speakers, duration, fragments, word, purity, partial
            )
        )
    return summaries

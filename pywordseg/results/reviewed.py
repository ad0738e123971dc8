"""A run's clusters as the user's word list corrects them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..data import Flags, Lexicon, Reals
from .run import Run
from .word_list import Token, Word, WordList, pair_up


@dataclass(frozen=True, eq=False)
class Reviewed:
    """A word's tokens are one cluster here, under the number of its best cluster in the run."""

    run: Run
    word_list: WordList
    lexicon: Lexicon
    words: dict[int, Word]
    """The entry of each cluster that has one."""
    merit: Reals
    """How typical each row is of its cluster."""
    confidence: Reals
    """Each row's: 1 for the user's own token, and else the tagger's or its cluster's."""
    judged: Flags
    """Which rows are the user's own tokens."""
    rejected: list[tuple[Token, int]]
    """Each rejection, with the cluster that it was rejected from, or 0."""
    dropped: set[int]
    """The rows of the run's own lexicon that are rejected."""

    def form(self, cluster: int) -> str:
        return self.words[cluster].form if cluster in self.words else ""

    def name(self, cluster: int) -> str:
        return self.form(cluster) or f"cluster {cluster}"

    def named(self) -> Self:
        """Leaves out the clusters without a form."""
        return self.select(np.isin(self.lexicon.cluster, [*filter(self.form, self.words)]))

    def select(self, kept: Flags) -> Self:
        old = self.lexicon
        return replace(
            self,
            lexicon=Lexicon(
                old.corpus, old.utterance[kept], old.start[kept], old.end[kept], old.cluster[kept]
            ),
            merit=self.merit[kept],
            confidence=self.confidence[kept],
            judged=self.judged[kept],
        )

    def best_rows(self, cluster: int) -> list[int]:
        """Gives the user's own tokens first, and the most typical of them first."""
        rows = self.lexicon.clusters[cluster]
        return sorted(rows, key=lambda row: (not self.judged[row], -self.merit[row]))


class _Row(NamedTuple):
    cluster: int
    utterance: int
    start: float
    end: float
    merit: float
    confidence: float
    judged: bool


def apply_word_list(run: Run, word_list: WordList) -> Reviewed:
    """A token keeps its own word and edges. A fragment that is no token goes with the word that
    its cluster was tagged as, or else with the commonest one of the cluster's tokens."""
    word_list = word_list.with_words(run.words.values())
    entries, lexicon = word_list.entries(), run.lexicon
    tokens = word_list.tokens
    paired = pair_up(run.places, [token.place for token in tokens]) if tokens else {}
    by_row = {row: tokens[n] for n, row in paired.items() if tokens[n].is_judged}
    clusters = lexicon.cluster.tolist()

    votes: dict[int, Counter[str]] = defaultdict(Counter)
    for row, token in sorted(by_row.items()):
        if token.word is not None and not token.rejected:
            votes[clusters[row]][entries[token.word].id] += 1
    follows = {cluster: counts.most_common(1)[0][0] for cluster, counts in votes.items()}
    follows |= {cluster: entries[word.id].id for cluster, word in run.words.items()}
    numbers = {word: cluster for cluster, word in sorted(follows.items(), reverse=True)}
    free = iter(range(max([0, *clusters, *run.words]) + 1, 1 << 62))

    def number(word: str | None, cluster: int) -> int:
        word = follows.get(cluster) if word is None else entries[word].id
        if word is not None and word not in numbers:
            numbers[word] = next(free)
        return cluster if word is None else numbers[word]

    merit, confidence = run.merit.tolist(), run.row_confidence.tolist()
    columns = (column.tolist() for column in (lexicon.utterance, lexicon.start, lexicon.end))
    rows = [
        _Row(number(None, clusters[row]), utterance, start, end, merit[row], confidence[row], False)
        for row, (utterance, start, end) in enumerate(zip(*columns, strict=True))
        if row not in by_row
    ]
    rejected, ids = [], {recording.id for recording in run.corpus.recordings}
    for n, token in enumerate(tokens):
        row, home = paired.get(n, -1), run.corpus.utterance_at(token.recording, *token.place.span)
        if home is not None and token.rejected:
            rejected.append((token, number(token.word, clusters[row] if row >= 0 else 0)))
        elif home is not None and token.word is not None:
            own = merit[row] if row >= 0 else 0.0
            rows.append(_Row(number(token.word, 0), home, token.start, token.end, own, 1, True))
    for token in tokens:
        wrong = (numbers.get(entries[word].id) for word in token.is_not if word in entries)
        rejected += [(token, cluster) for cluster in wrong if cluster and token.recording in ids]
    table = np.array(sorted(rows), np.float64).reshape(-1, len(_Row._fields))
    cluster, utterance = table[:, :2].astype(np.int64).T
    return Reviewed(
        run,
        word_list,
        Lexicon(run.corpus, utterance, table[:, 2], table[:, 3], cluster),
        {cluster: entries[word] for word, cluster in numbers.items()},
        table[:, 4],
        table[:, 5],
        table[:, 6] > 0,
        rejected,
        {row for row, token in by_row.items() if token.rejected},
    )

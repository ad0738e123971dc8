"""What tagging takes from a run: excerpts of its frames, and the user's verdicts."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ...data import Corpus, Ints
from ...errors import InputError, some, warn
from ...matchers.spotting.spotter import Examples
from ...results.reviewed import Reviewed
from ...stages.frontend.assemble import Speech
from .. import heard

# A word is sought by so many examples, a cluster by so many, and either by so many rejections.
WORD_EXAMPLES, CLUSTER_EXAMPLES, REJECTIONS = 8, 3, 16
# An excerpt has this many seconds on each side of its example.
MARGIN = 0.08


class Verdict(NamedTuple):
    recording: str
    """Its hash, which holds in any corpus."""
    start: float
    end: float
    word: int
    """It is -1 for a word that is not sought."""


class Reference(NamedTuple):
    speech: Speech
    examples: Examples
    pairs: Ints
    accepted: list[Verdict]
    rejected: list[Verdict]
    clusters: list[int]
    """The cluster that each word is."""


def _examples(source: Reviewed, spans: Ints) -> dict[int, list[int]]:
    """Gives the rows that stand for each named word, or for each cluster if none is named."""
    named = [cluster for cluster in source.lexicon.clusters if source.form(cluster)]
    chosen = {}
    for cluster in named or source.lexicon.clusters:
        usable = [row for row in source.best_rows(cluster) if spans[row, 1]]
        if own := [row for row in usable if source.judged[row]] or usable:
            chosen[cluster] = heard.spread(own, WORD_EXAMPLES if named else CLUSTER_EXAMPLES)
    entries, sought = source.word_list.entries(), set(map(source.form, chosen))
    used = {entries[t.word].form for t in source.word_list.tokens if t.word and not t.rejected}
    if lacking := sorted(used - sought - {""}):
        warn(f"These words have no token in the run's speech, and are not sought: {some(lacking)}.")
    if not chosen or (lacking and not named):
        raise InputError("The run has no token to go by, so there is nothing to tag.")
    return chosen


def _excerpts(speech: Speech, spans: Ints) -> tuple[Speech, Ints]:
    """Also gives where the spans lie in them."""
    frames = speech.frames
    wanted, place = np.unique(spans, axis=0, return_inverse=True)
    home = frames.utterance_of(wanted[:, 0])
    inside, margin = wanted - frames.offsets[home, None], frames.count(MARGIN)
    first, end = (inside + np.array([-margin, margin])).clip(0, frames.lengths[home, None]).T
    excerpts = frames.cut(home, first, end)
    corpus = Corpus(speech.corpus.recordings, tuple(speech.corpus.utterances[k] for k in home))
    moved = inside + (excerpts.offsets[:-1] - first)[:, None]
    return Speech(corpus, excerpts, speech.outlines[:0], {}, {}), moved[place]


def reference_of(source: Reviewed, speech: Speech) -> Reference:
    rows = list(source.lexicon.rows())
    spans = heard.spans_in(speech, [row[1:4] for row in rows])
    chosen = _examples(source, spans)
    word = {cluster: k for k, cluster in enumerate(chosen)}
    hashes = {recording.id: recording.sha256 for recording in source.run.corpus.recordings}
    accepted = [
        Verdict(hashes[name], start, end, word.get(cluster, -1))
        for (cluster, name, start, end, _), is_own in zip(rows, source.judged, strict=True)
        if is_own and (cluster in word or source.form(cluster))
    ]
    wrong = [(t.recording, t.start, t.end, word[c]) for t, c in source.rejected if c in word]
    rivals: dict[int, list[Ints]] = defaultdict(list)
    for each, span in zip(wrong, heard.spans_in(speech, [w[:3] for w in wrong]), strict=True):
        rivals[each[3]] += [span] if span[1] else []
    table = np.array(
        [(*spans[row], word[cluster], False) for cluster in chosen for row in chosen[cluster]]
        + [(*span, k, True) for k, own in rivals.items() for span in own[-REJECTIONS:]],
        np.int64,
    )
    pairs = heard.training_pairs(source.run, speech).reshape(-1, 2)
    excerpts, moved = _excerpts(speech, np.concatenate([table[:, :2], pairs]))
    return Reference(
        excerpts,
        Examples(moved[: len(table)], table[:, 2], table[:, 3] > 0),
        moved[len(table) :].reshape(-1, 4),
        accepted,
        [Verdict(hashes[name], start, end, k) for name, start, end, k in wrong],
        list(chosen),
    )

"""Describes a run's clusters."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

import numpy as np

from ..corpus.speakers import aliases
from ..data import TextKind
from ..errors import OptionError, some
from ..formats.text import clean_name
from ..results.reviewed import Reviewed
from ..results.run import Run
from ..results.word_list import Word
from ..scoring.cluster_table import ClusterSummary, FragmentSummary, summarise
from ..scoring.suggestions import suggest, texts_of_rows
from .finished_run import gold_of, require_cluster, reviewed, texts_of
from .paths import Paths, StrPath

# A label comes last, and so is preferred.
SUGGESTED_FROM: dict[str, TextKind] = {"gloss": "translation", "label": "transcription"}


def _within(
    source: Reviewed, recordings: str | Iterable[str], speakers: str | Iterable[str]
) -> Reviewed:
    corpus, kept = source.run.corpus, np.ones(len(source.run.corpus.utterances), bool)
    ids = [corpus.recordings[u.recording].id for u in corpus.utterances]
    for noun, given, names in (
        ("recording", recordings, ids),
        ("speaker", speakers, [u.speaker for u in corpus.utterances]),
    ):
        wanted = {clean_name(name) for name in ([given] if isinstance(given, str) else given)}
        # As for a run, c1/MOT is also MOT.
        for name in sorted(wanted.difference(*map(aliases, set(names)))):
            raise OptionError(
                f"The run has no {noun} '{name}'. It has {some(dict.fromkeys(names))}."
            )
        kept &= np.array([not wanted or bool(aliases(name) & wanted) for name in names], bool)
    return source.select(kept[source.lexicon.utterance])


def show(
    source: Run | StrPath,
    cluster: int | None = None,
    *,
    gold: Paths = (),
    labels: Paths | None = None,
    text: Paths = (),
    recordings: str | Iterable[str] = (),
    speakers: str | Iterable[str] = (),
    min_size: int = 1,
    top: int | None = None,
    sort: Literal["rank", "confidence"] = "rank",
) -> list[ClusterSummary]:
    """Describes a run's clusters, best first.

    Args:
        source: A run or its folder.
        cluster: Describe this one alone.
        gold: The default is the run's.
        labels: Files of labels, which are merged. The default is the run's labels.json.
        text: Tables of untimed text to suggest names from, besides that of the run's annotations.
        recordings: Count the fragments of these alone.
        speakers: Count the fragments of these alone.
        min_size: Leave out clusters with fewer such fragments.
        top: Describe this many.
        sort: By rank, large clusters come first, and by confidence, pure ones.
    """
    earlier = reviewed(source, labels)
    if cluster is not None:
        require_cluster(earlier, cluster)
    texts = texts_of(earlier.run, text)
    suggestions = {
        number: (word, field)
        for field, kind in SUGGESTED_FROM.items()
        for number, word in suggest(earlier.lexicon, texts, kind).items()
    }
    earlier = _within(earlier, recordings, speakers)
    lexicon = earlier.lexicon
    sums = np.bincount(lexicon.cluster, earlier.confidence)
    confidence = {c: round(float(sums[c]) / len(rows), 3) for c, rows in lexicon.clusters.items()}
    wanted = [
        c for c, rows in lexicon.clusters.items() if len(rows) >= min_size and cluster in (None, c)
    ]
    if sort == "confidence":
        wanted.sort(key=lambda number: -confidence[number])
    of_rows = [texts_of_rows(lexicon, texts, kind) for kind in ("transcription", "translation")]

    def described(fragment: FragmentSummary, row: int) -> FragmentSummary:
        text, translation = (None if (k := own[row]) is None else texts[k].text for own in of_rows)
        own = round(float(earlier.confidence[row]), 3)
        return replace(fragment, text=text, translation=translation, confidence=own)

    return [
        replace(
            s,
            fragments=tuple(map(described, s.fragments, lexicon.clusters[s.cluster], strict=True)),
            label=word.form or None,
            gloss=word.gloss or None,
            confidence=confidence[s.cluster],
            suggestion=suggestions.get(s.cluster, (None, None))[0],
            suggested=suggestions.get(s.cluster, (None, None))[1],
        )
        for s in summarise(lexicon, gold_of(earlier.run, gold), wanted[:top])
        for word in [earlier.words.get(s.cluster, Word(id=""))]
    ]

"""Describes a run's clusters."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ..data import TextKind
from ..results.run import Run
from ..results.word_list import Word
from ..scoring.cluster_table import ClusterSummary, FragmentSummary, summarise
from ..scoring.suggestions import suggest, texts_of_rows
from .finished_run import gold_of, require_cluster, reviewed, texts_of
from .paths import Paths, StrPath

# A label comes last, and so is preferred.
SUGGESTED_FROM: dict[str, TextKind] = {"gloss": "translation", "label": "transcription"}


def show(
    source: Run | StrPath,
    cluster: int | None = None,
    *,
    gold: Paths = (),
    labels: Paths | None = None,
    text: Paths = (),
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
        top: Describe this many.
        sort: By rank, large clusters come first, and by confidence, pure ones.
    """
    earlier = reviewed(source, labels)
    if cluster is not None:
        require_cluster(earlier, cluster)
    lexicon, texts = earlier.lexicon, texts_of(earlier.run, text)
    sums = np.bincount(lexicon.cluster, earlier.confidence)
    confidence = {c: round(float(sums[c]) / len(rows), 3) for c, rows in lexicon.clusters.items()}
    wanted = list(lexicon.clusters) if cluster is None else [cluster]
    if sort == "confidence":
        wanted.sort(key=lambda number: -confidence[number])
    suggestions = {
        number: (word, field)
        for field, kind in SUGGESTED_FROM.items()
        for number, word in suggest(lexicon, texts, kind).items()
    }
    of_rows = [texts_of_rows(lexicon, texts, kind) for kind in ("transcription", "translation")]

    def described(fragment: FragmentSummary, row: int) -> FragmentSummary:
        text, translation = (None if (k := own[row]) is None else texts[k].text for own in of_rows)
        own = round(float(earlier.confidence[row]), 3)
        return replace(fragment, text=text, translation=translation, confidence=own)

    return [
        replace(
            s,
            fragments=tuple(map(described, s.fragments, lexicon.clusters[s.cluster])),
            label=word.form or None,
            gloss=word.gloss or None,
            confidence=confidence[s.cluster],
            suggestion=suggestions.get(s.cluster, (None, None))[0],
            suggested=suggestions.get(s.cluster, (None, None))[1],
        )
        for s in summarise(lexicon, gold_of(earlier.run, gold), wanted[:top])
        for word in [earlier.words.get(s.cluster, Word(id=""))]
    ]

"""The clusters that are most like each other, which a listener may want to merge."""

from collections import Counter, defaultdict

import numpy as np

from ..graph import lexicon_order
from ..matchers.spotting.spotter import Spotter
from ..parallel.context import Context
from ..results.run import Run
from . import heard

MOST = 8


def _by_links(run: Run) -> dict[int, list[int]]:
    weights: dict[int, Counter[int]] = defaultdict(Counter)
    ends = run.clusters[run.graph.edges]
    for first, second in ends[(ends[:, 0] != ends[:, 1]) & ends.all(axis=1)].tolist():
        weights[first][second] += 1
        weights[second][first] += 1
    return {c: [other for other, _ in own.most_common(MOST)] for c, own in weights.items()}


def _by_sound(run: Run, spotter: Spotter) -> dict[int, list[int]]:
    fragments = run.graph.fragments[lexicon_order(run.graph.fragments, run.clusters)]
    spans = fragments[:, 1:] + spotter.frames.offsets[fragments[:, :1]]
    numbers, word = np.unique(run.lexicon.cluster, return_inverse=True)
    found = spotter.nearest_words(spans, word, MOST)
    return {int(n): numbers[row[row >= 0]].tolist() for n, row in zip(numbers, found, strict=True)}


def nearest_clusters(
    run: Run, context: Context, spotter: Spotter | None = None
) -> dict[int, list[int]]:
    """Goes by the matches between clusters, and by the frames if the run kept them."""
    linked = _by_links(run)
    if run.frames is None or len(run.lexicon.clusters) < 2 or not heard.is_installed(run):
        return linked
    alike = _by_sound(run, spotter or heard.spotter_of(run, context)[1])
    return {
        cluster: [*dict.fromkeys(own[:1] + linked.get(cluster, [])[:2] + own)][:MOST]
        for cluster, own in alike.items()
    }

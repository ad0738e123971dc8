import numpy as np
from numpy.typing import NDArray

from pywordseg import Context, MatchGraph, Plugin


class Stars(Plugin):
    """Each cluster is a well-linked fragment and its free neighbours, so none is a chain."""

    def cluster(self, graph: MatchGraph, context: Context) -> NDArray[np.int64]:
        neighbours: list[list[int]] = [[] for _ in graph.fragments]
        for a, b in graph.edges.tolist():
            neighbours[a].append(b)
            neighbours[b].append(a)
        strength = np.bincount(graph.edges.ravel(), graph.similarity.repeat(2), len(neighbours))
        labels = np.full(len(neighbours), -1)
        for centre in np.argsort(-strength, kind="stable").tolist():
            if labels[centre] < 0:
                labels[[centre, *(k for k in neighbours[centre] if labels[k] < 0)]] = centre
        return labels

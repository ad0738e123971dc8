"""Hands a match graph to igraph."""

from typing import Any

import numpy as np

from ..data import MatchGraph


def to_igraph(graph: MatchGraph) -> Any:
    """A simple graph with the similarities as "weight"; parallel edges add up."""
    import igraph

    # igraph's simplify, and its reading of an array, each take over 100 bytes an edge.
    count, (first, second) = len(graph.fragments), graph.edges.T
    kept = (graph.similarity > 0) & (first != second)
    keys = np.maximum(first, second) * count + np.minimum(first, second)
    keys, edge = np.unique(keys[kept], return_inverse=True)
    network = igraph.Graph(count, (divmod(key, count) for key in keys.data))
    network.es["weight"] = np.bincount(edge, graph.similarity[kept]).tolist()
    return network

"""Hands a match graph to igraph."""

from typing import Any

from ..data import MatchGraph


def to_igraph(graph: MatchGraph) -> Any:
    """A simple graph with the similarities as "weight"; parallel edges add up."""
    import igraph

    weighted = graph.similarity > 0
    network = igraph.Graph(len(graph.fragments), graph.edges[weighted].tolist())
    network.es["weight"] = graph.similarity[weighted].tolist()
    return network.simplify(combine_edges="sum")

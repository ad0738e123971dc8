"""Hands a match graph to igraph."""

import igraph

from ..data import MatchGraph


def to_igraph(graph: MatchGraph) -> igraph.Graph:
    """A simple graph with the similarities as "weight"; parallel edges add up."""
    weighted = graph.similarity > 0
    network = igraph.Graph(len(graph.fragments), graph.edges[weighted].tolist())
    network.es["weight"] = graph.similarity[weighted].tolist()
    return network.simplify(combine_edges="sum")

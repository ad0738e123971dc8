"""Clusters a match graph group by group."""

import numpy as np

from ..data import Ints, MatchGraph
from ..graph import linked, ranked_clusters
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.protocols import Clusterer
from ..plugin.stage import Stage
from .groups import members_by_key


def cluster_groups(
    clusterer: Stage[Clusterer], graph: MatchGraph, groups: Ints, context: Context
) -> Ints:
    """Gives each fragment's cluster, counted from 1 with the best first; 0 for one that stays
    alone."""
    # A piece without any edge is there for the full segmentation, and no clusterer sees it.
    group = np.where(linked(graph), groups[graph.fragments[:, 0]], -1)
    count = int(group.max(initial=-1)) + 1
    labels, local = np.arange(len(group)), np.zeros(len(group), np.int64)
    edge_groups = members_by_key(group[graph.edges[:, 0]], count)
    for members, edges in zip(members_by_key(group, count), edge_groups, strict=True):
        local[members] = np.arange(len(members))
        part = MatchGraph(
            graph.fragments[members],
            local[graph.edges[edges]],
            graph.distortion[edges],
            graph.similarity[edges],
        )
        given = contracts.cluster(clusterer, part, context)
        _, first, inverse = np.unique(given, return_index=True, return_inverse=True)
        labels[members] = np.where(given < 0, members, members[first[inverse]])
    return ranked_clusters(labels, graph)

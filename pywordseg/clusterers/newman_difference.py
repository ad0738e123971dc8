"""Park and Glass's clustering."""

import numpy as np
from pydantic import Field

from ..data import Ints, MatchGraph
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from .network import to_igraph


class NewmanDifference(Plugin):
    """Newman's greedy agglomeration under his own Q, the difference between the weight inside
    clusters and the weight expected there, as Park and Glass used it."""

    peak_fraction: float = Field(0.8, gt=0, le=1)
    """Merging stops when Q reaches this share of its peak."""

    def cluster(self, graph: MatchGraph, context: Context) -> Ints:
        import igraph

        network = to_igraph(graph)
        if not network.ecount():
            return np.arange(network.vcount())
        # The base class gives Q after every merge, which Graph's own method throws away.
        merges, modularity = igraph.GraphBase.community_fastgreedy(network, "weight")
        q = np.array(modularity)
        steps = int(np.argmax(q >= min(q.max(), self.peak_fraction * q.max())))
        return np.array(igraph.community_to_membership(merges, network.vcount(), steps))

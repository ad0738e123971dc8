"""For matchers that have clustered already."""

import numpy as np
from pydantic import Field

from ..data import Ints, MatchGraph
from ..parallel.context import Context
from ..plugin.protocols import Plugin


class Components(Plugin):
    """Each connected part of the graph is a cluster."""

    least: float = Field(0.1, ge=0, le=1)
    """The similarity that an edge needs. One stray edge would join two clusters."""

    def cluster(self, graph: MatchGraph, context: Context) -> Ints:
        import igraph

        edges = graph.edges[graph.similarity >= self.least].tolist()
        return np.array(igraph.Graph(len(graph.fragments), edges).connected_components().membership)

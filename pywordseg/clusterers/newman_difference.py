"""Park and Glass's clustering."""

from pydantic import Field

from .. import _core
from ..data import Ints, MatchGraph
from ..parallel.context import Context
from ..plugin.protocols import Plugin


class NewmanDifference(Plugin):
    """Newman's greedy agglomeration under his own Q, the difference between the weight inside
    clusters and the weight expected there, as Park and Glass used it."""

    peak_fraction: float = Field(0.8, gt=0, le=1)
    """Merging stops when Q reaches this share of its peak."""

    def cluster(self, graph: MatchGraph, context: Context) -> Ints:
        return _core.cluster_by_difference(
            len(graph.fragments), graph.edges, graph.similarity, self.peak_fraction
        )

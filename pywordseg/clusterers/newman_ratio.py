"""McInnes and Goldwater's clustering."""

from .. import _core
from ..data import Ints, MatchGraph
from ..parallel.context import Context
from ..plugin.protocols import Plugin


class NewmanRatio(Plugin):
    """Newman's greedy agglomeration under McInnes and Goldwater's ratio Q (their equation 2).
    It stops when no merge raises Q, which may leave well-matched fragments unclustered."""

    def cluster(self, graph: MatchGraph, context: Context) -> Ints:
        return _core.cluster_by_ratio(len(graph.fragments), graph.edges, graph.similarity)

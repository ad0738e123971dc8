"""The default clustering."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from pydantic import Field

from ..data import Ints, MatchGraph
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from .network import to_igraph

# The summed similarity at which a fragment starts to count as well linked. It and the options'
# defaults were tuned with the links of seed-extend.
WELL_LINKED = 4.0

_generator = threading.Lock()


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """igraph has one generator for all threads."""
    import igraph

    with _generator:
        igraph.set_random_number_generator(random.Random(seed))
        try:
            yield
        finally:
            igraph.set_random_number_generator(random)


class Leiden(Plugin):
    """The Leiden algorithm (Traag, Waltman and van Eck 2019) on the constant Potts model."""

    resolution: float = Field(0.2, gt=0, le=1)
    """The least mean similarity between a cluster's members. More gives smaller clusters."""
    hub_discount: float = Field(0.4, ge=0, le=2)
    """How much less is asked of well-linked fragments. A frequent word's tokens are linked to
    their nearest few alone, and would otherwise fall into several clusters."""

    def cluster(self, graph: MatchGraph, context: Context) -> Ints:
        network = to_igraph(graph)
        strength = np.array(network.strength(weights="weight"))
        with _seeded(context.seed):
            clusters = network.community_leiden(
                "CPM",
                weights="weight",
                node_weights=((1 + strength / WELL_LINKED) ** -self.hub_discount).tolist(),
                resolution=self.resolution,
            )
        return np.array(clusters.membership)

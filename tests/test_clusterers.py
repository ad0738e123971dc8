from fractions import Fraction
from itertools import combinations

import igraph
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pywordseg
from pywordseg import Context, MatchGraph
from pywordseg.clusterers.network import to_igraph
from pywordseg.clusterers.newman_difference import NewmanDifference
from pywordseg.clusterers.newman_ratio import NewmanRatio


def graph_of(nodes, edges):
    table = np.array(edges, float).reshape(-1, 3)
    fragments = np.tile([0, 0, 1], (nodes, 1))
    return MatchGraph(fragments, table[:, :2].astype(int), 1 - table[:, 2], table[:, 2])


def partition(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))


def ratio_q(labels, edges):
    """Equation 2, in exact arithmetic."""
    total = sum(Fraction(w) for _, _, w in edges)
    within = sum(Fraction(w) for a, b, w in edges if labels[a] == labels[b]) / total
    ends = dict.fromkeys(labels, 0)
    for a, b, w in edges:
        ends[labels[a]] += Fraction(w) / total / 2
        ends[labels[b]] += Fraction(w) / total / 2
    return within / sum(share**2 for share in ends.values())


def greedy(nodes, edges):
    labels = list(range(nodes))
    while True:
        pairs = combinations(sorted(set(labels)), 2)
        merged = [[a if label == b else label for label in labels] for a, b in pairs]
        best = max([labels, *merged], key=lambda each: ratio_q(each, edges))
        if best is labels:
            return np.array(labels)
        labels = best


@given(st.integers(0, 2**32), st.integers(2, 12), st.integers(1, 25), st.sampled_from([1, 1024]))
def test_ratio_q_agrees_with_brute_force(seed, nodes, count, levels):
    random = np.random.default_rng(seed)
    edges = [
        (*random.choice(nodes, 2, replace=False), random.integers(1, levels + 1) / levels)
        for _ in range(count)
    ]
    labels = NewmanRatio().cluster(graph_of(nodes, edges), Context())
    assert partition(labels) == partition(greedy(nodes, edges))


@pytest.mark.parametrize("info", pywordseg.plugins(kind="clusterers"), ids=lambda info: info.name)
def test_no_clusterer_joins_unconnected_fragments(info):
    labels = info.load()().cluster(graph_of(7, [(k, k + 1, 0.9) for k in (0, 2, 4)]), Context())
    assert partition(labels) == [[0, 1], [2, 3], [4, 5], [6]]


def test_difference_q_parts_two_cliques_and_can_stop_early():
    cliques = [(a + k, b + k, 1) for k in (0, 6) for a, b in combinations(range(6), 2)]
    graph = graph_of(12, [*cliques, (0, 6, 0.1)])
    whole = NewmanDifference(peak_fraction=1).cluster(graph, Context())
    assert partition(whole) == [list(range(6)), list(range(6, 12))]
    assert len(set(NewmanDifference(peak_fraction=0.5).cluster(graph, Context()))) > 2


@given(st.integers(0, 1000), st.integers(2, 60), st.sampled_from([0.3, 0.8, 0.999]))
def test_difference_q_agrees_with_igraph(seed, nodes, fraction):
    random = np.random.default_rng(seed)
    edges = [
        (0, 1, 0.5),
        *zip(*random.integers(nodes, size=(2, 2 * nodes)), random.random(2 * nodes), strict=True),
    ]
    graph = graph_of(nodes, edges)
    merges, q = igraph.GraphBase.community_fastgreedy(to_igraph(graph), "weight")
    steps = int(np.argmax(np.array(q) >= min(max(q), fraction * max(q))))
    labels = NewmanDifference(peak_fraction=fraction).cluster(graph, Context())
    assert partition(labels) == partition(
        np.array(igraph.community_to_membership(merges, nodes, steps))
    )

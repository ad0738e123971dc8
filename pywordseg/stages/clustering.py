"""Clusters a match graph group by group, and turns the labels into a ranked Lexicon."""

import numpy as np

from ..data import Corpus, Flags, Ints, Lexicon, MatchGraph, Reals
from ..parallel.context import Context
from ..plugin import contracts
from ..plugin.protocols import Clusterer
from .settings import Stage


def members_by_key(keys: Ints, count: int) -> list[Ints]:
    """For each key below `count`, the places that hold it."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.searchsorted(keys[order], np.arange(1, count)))[:count]


def utterance_groups(corpus: Corpus, group_by: str) -> Ints:
    """Each utterance's group, counted from 0. Nothing is matched or clustered across groups."""
    if group_by == "speaker":
        return corpus.speaker_index
    keys = [utterance.recording * (group_by == "recording") for utterance in corpus.utterances]
    return np.unique(np.array(keys, np.int64), return_inverse=True)[1]


def cluster_groups(
    clusterer: Stage[Clusterer], graph: MatchGraph, groups: Ints, context: Context
) -> Ints:
    """Each fragment's cluster, counted from 1 with the best first; 0 for one that stays alone."""
    group = groups[graph.fragments[:, 0]]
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
    return _ranked(labels, graph)


def inner_edges(labels: Ints, graph: MatchGraph) -> Flags:
    return np.asarray(labels[graph.edges[:, 0]] == labels[graph.edges[:, 1]])


def centrality(labels: Ints, graph: MatchGraph) -> Reals:
    """Each fragment's summed similarity to the others of its cluster."""
    inside = inner_edges(labels, graph)
    weights = np.repeat(graph.similarity[inside], 2)
    return np.asarray(np.bincount(graph.edges[inside].ravel(), weights, len(labels)), np.float64)


def _ranked(labels: Ints, graph: MatchGraph) -> Ints:
    """A cluster's merit is the sum of each member's best similarity to another member."""
    inside = inner_edges(labels, graph)
    best = np.zeros(len(labels))
    np.maximum.at(best, graph.edges[inside], graph.similarity[inside, None])
    merit, size = np.bincount(labels, best), np.bincount(labels)
    clusters = np.flatnonzero(size > 1)
    rank = np.zeros(len(size), np.int64)
    rank[clusters[np.argsort(-merit[clusters], kind="stable")]] = np.arange(len(clusters)) + 1
    return rank[labels]


def lexicon_order(fragments: Ints, clusters: Ints) -> Ints:
    """The graph's fragment for each row of the lexicon."""
    order = np.lexsort((*fragments.T[::-1], clusters))
    return order[clusters[order] > 0]


def to_lexicon(corpus: Corpus, fragments: Ints, clusters: Ints, step: float) -> Lexicon:
    """Times are whole milliseconds, as in the files, so that both give the same scores."""
    order = lexicon_order(fragments, clusters)
    utterance, first, end = fragments[order].T
    spans = np.array([(u.start, u.end) for u in corpus.utterances]).reshape(-1, 2)[utterance]
    start = (spans[:, 0] + first * step).round(3)
    stop = np.minimum(spans[:, 0] + end * step, spans[:, 1]).round(3)
    return Lexicon(corpus, utterance, start, stop, clusters[order])

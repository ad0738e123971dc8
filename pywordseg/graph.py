"""Pure functions of match graphs: making one from pairs, and ranking and listing its clusters."""

from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from .data import Corpus, Flags, Ints, Lexicon, MatchGraph, Reals
from .spans import intersection_over_union, overlap

# Two spans are one fragment from this intersection over union.
SAME = 0.6
# A span is dropped if more than this share of it lies in a better fragment that it is not.
STRADDLING = 0.5
# A large cluster's members are linked to their nearest few alone. Tuned on ljspeech and
# librispeech.
FELLOWS = 5


def conflate(first: ArrayLike, second: ArrayLike, similarity: ArrayLike) -> MatchGraph:
    """Makes a graph for a matcher that only finds pairs. `first` and `second` are rows of
    utterance, first frame and end frame. Pairs are taken best first: a span that is nearly a known
    fragment becomes that fragment, and a pair with a span that straddles one is dropped."""
    weights = np.asarray(similarity, np.float64)
    sides = [np.asarray(side, np.int64).reshape(-1, 3).tolist() for side in (first, second)]
    fragments: list[list[int]] = []
    known: dict[int, list[int]] = defaultdict(list)
    edges: dict[tuple[int, int], float] = {}

    def place(span: list[int]) -> int | None:
        """The span's fragment; -1 if it is new, and None if it straddles one."""
        straddles = False
        for index in known[span[0]]:
            if intersection_over_union(fragments[index][1:], span[1:]) >= SAME:
                return index
            straddles |= overlap(fragments[index][1:], span[1:]) > STRADDLING * (span[2] - span[1])
        return None if straddles else -1

    for pair in np.argsort(-weights, kind="stable").tolist():
        spans = [side[pair] for side in sides]
        if any(place(span) is None for span in spans):
            continue
        ends = []
        for span in spans:
            if (index := place(span)) == -1:
                index = len(fragments)
                known[span[0]].append(index)
                fragments.append(span)
            if index is not None:
                ends.append(index)
        if len(set(ends)) == 2:
            edges.setdefault((min(ends), max(ends)), weights[pair])
    kept = np.array(list(edges.values()), np.float64)
    return MatchGraph(
        np.array(fragments, np.int64).reshape(-1, 3),
        np.array(list(edges), np.int64).reshape(-1, 2),
        1 - kept,
        kept,
    )


def linked(graph: MatchGraph) -> Flags:
    """Says which fragments have an edge."""
    return np.asarray(np.bincount(graph.edges.ravel(), minlength=len(graph.fragments)) > 0)


def confidences(clusters: Ints, graph: MatchGraph) -> Reals:
    """Gives each cluster, by its number, the mean similarity of a member to its few nearest
    fellows. One that it has no edge to counts as 0."""
    inside, sizes = inner_edges(clusters, graph), np.bincount(clusters)
    ends, weights = graph.edges[inside].ravel(), np.repeat(graph.similarity[inside], 2)
    order = np.lexsort((-weights, ends))
    ends, weights = ends[order], weights[order]
    fellows = (sizes - 1).clip(1, FELLOWS)
    nearest = np.arange(len(ends)) - np.searchsorted(ends, ends) < fellows[clusters[ends]]
    return np.asarray(
        np.bincount(clusters[ends], weights * nearest, len(sizes)) / (sizes * fellows).clip(1)
    )


def with_singletons(clusters: Ints) -> Ints:
    """Gives each fragment that stays alone a cluster of its own, after all the others."""
    return np.where(clusters, clusters, clusters.max(initial=0) + np.cumsum(clusters == 0))


def inner_edges(labels: Ints, graph: MatchGraph) -> Flags:
    return np.asarray(labels[graph.edges[:, 0]] == labels[graph.edges[:, 1]])


def centrality(labels: Ints, graph: MatchGraph) -> Reals:
    """Each fragment's summed similarity to the others of its cluster."""
    inside = inner_edges(labels, graph)
    weights = np.repeat(graph.similarity[inside], 2)
    return np.asarray(np.bincount(graph.edges[inside].ravel(), weights, len(labels)), np.float64)


def ranked_clusters(labels: Ints, graph: MatchGraph) -> Ints:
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

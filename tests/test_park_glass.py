"""Park and Glass's matcher, with its kernel against brute force."""

import numpy as np
import pytest
from backends import BACKENDS
from hypothesis import given
from hypothesis import strategies as st
from reference.dtw import distances

import pywordseg
from pywordseg.matchers.lcma import to_graph

lengths = st.sampled_from([1, 2, 3, 15, 16, 17]) | st.integers(4, 70)


def band_path(cells, diagonal, radius):
    """The cheapest path along a band, from one end of its middle diagonal to the other."""
    start = max(0, -diagonal), max(0, diagonal)
    reach = min(cells.shape[0] - start[0], cells.shape[1] - start[1])
    best = {(start[0] - 1, start[1] - 1): (0, [])}
    for i in range(start[0], start[0] + reach):
        for j in range(start[1], start[1] + reach):
            if abs(j - i - diagonal) <= radius:
                before = (
                    [(i - 1, j - 1)]
                    if (i, j) == start
                    else [(i - 1, j - 1), (i - 1, j), (i, j - 1)]
                )
                cost, path = min(best[p] for p in before if p in best)
                best[i, j] = cost + cells[i, j], [*path, (i, j)]
    return best[start[0] + reach - 1, start[1] + reach - 1][1]


def brute_force(first, second, radius, shortest, threshold, growth):
    cells, width = np.sqrt(distances(first, second).clip(0)), 2 * radius + 1
    for diagonal in range(width if first is second else 1 - len(first), len(second)):
        if diagonal % width:
            continue
        path = band_path(cells, diagonal, radius)
        along = np.array([cells[point] for point in path])
        parts = [(a, b) for b in range(len(path) + 1) for a in range(b - shortest + 1)]
        least, a, b = min(((along[a:b].mean(), a, b) for a, b in parts), default=(np.inf, 0, 0))
        if least >= threshold:
            continue
        while b - a < len(path):
            later = a == 0 or (b < len(path) and along[b] <= along[a - 1])
            if along[a - (not later) : b + later].mean() > least * (1 + growth):
                break
            a, b = a - (not later), b + later
        (top, left), (bottom, right) = path[a], path[b - 1]
        if first is not second or bottom < left:
            yield top, bottom + 1, left, right + 1, least


def test_subpaths_against_brute_force():
    counts = []

    @given(st.integers(0, 2**32), lengths, lengths, st.integers(0, 17), st.integers(1, 12))
    def check(seed, rows, columns, radius, shortest):
        random = np.random.default_rng(seed)
        values = random.normal(size=(rows + columns, 6)).astype(np.float32)
        first, second = values[:rows], values[rows:]
        options = radius, shortest, float(random.choice([1.5, 1e9])), 0.1
        # The same rows with columns of several lengths share a vector.
        sizes = [columns, *random.integers(1, columns + 1, random.integers(6))]
        pairs = [(0, rows, rows, rows + size) for size in sizes]
        pairs += [(0, rows, 0, rows), (rows, len(values)) * 2]
        matrices = [(first, second[:size]) for size in sizes] + [(first, first), (second, second)]
        wanted = np.concatenate(
            [
                np.reshape(list(brute_force(*two, *options)), (-1, 5)) + np.array([a, a, b, b, 0])
                for two, (a, _, b, _) in zip(matrices, pairs, strict=True)
            ]
        )
        counts.append(len(wanted))
        for name, backend in BACKENDS.items():
            table = np.column_stack(backend(values).match_subpaths(pairs, *options)[1:])
            np.testing.assert_allclose(table, wanted, atol=1e-4, err_msg=name)

    check()
    assert np.count_nonzero(counts) > 20


def test_nodes_lie_at_the_peaks_of_similarity():
    spans = np.array([[10, 60, 210, 260], [14, 64, 410, 460], [120, 170, 414, 464]])
    graph = to_graph(spans, np.full(3, 0.5), 1.0, np.array([0, 200, 400, 600]), 25)
    assert graph.fragments.tolist() == [[0, 12, 62], [0, 120, 170], [1, 10, 60], [2, 12, 62]]
    assert sorted(graph.edges.tolist()) == [[0, 2], [0, 3], [1, 3]]
    assert graph.similarity == pytest.approx(0.5)


def test_quality_on_ljspeech(shared):
    folder = shared / "corpora/ljspeech"
    run = pywordseg.run(folder / "audio", preset="park-glass", gold=folder / "gold.phn")
    assert run.scores["zerospeech"]["ned"] <= 0.45
    assert run.scores["zerospeech"]["coverage"] >= 0.15

"""Each kernel, on each instruction set, against the slow reference."""

import signal
import threading
import time
from itertools import pairwise

import numpy as np
import pytest
from backends import BACKENDS
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import dtw as reference
from synthetic import babble, frames_of

from pywordseg.dtw.search import Dtw

seeds = st.integers(0, 2**32)
# Lengths around each vector width matter most.
lengths = st.sampled_from([1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33]) | st.integers(34, 70)
exact_dims = st.sampled_from([1, 2, 4, 8, 16])
thresholds = st.sampled_from([0.125, 0.25, 0.5, 1.0])


def table(matches):
    rows = np.column_stack(matches)
    return rows[np.lexsort(rows[:, :5].T)]


def assert_agree(values, operation, *arguments):
    expected = table(getattr(reference.Dtw(values), operation)(*arguments))
    for name, backend in BACKENDS.items():
        for screen in (False, True):
            found = table(getattr(backend(values, 1, screen), operation)(*arguments))
            np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=f"{name} {screen=}")
    return len(expected)


@given(seeds, lengths, lengths, st.integers(1, 40))
def test_distances(seed, rows, columns, dims):
    values = np.random.default_rng(seed).normal(size=(rows + columns, dims)).astype(np.float32)
    pair = (0, rows, rows, rows + columns)
    for backend in BACKENDS.values():
        found = backend(values).distances(pair)
        np.testing.assert_allclose(found, reference.Dtw(values).distances(pair), atol=2e-5)


@given(seeds, lengths, lengths, exact_dims)
def test_whole_paths(seed, rows, columns, dims):
    values = frames_of(babble(np.random.default_rng(seed), [rows, columns], dims)).values
    cells = reference.distances(values[:rows], values[rows:])
    paths = reference.type_one_paths(cells, {(0, 0)}, symmetric=True)
    _, expected = paths.get((rows - 1, columns - 1), (None, ()))
    for backend in BACKENDS.values():
        found = backend(values).trace_whole((0, rows, rows, len(values)))
        assert tuple(map(tuple, found.steps.tolist())) == expected


def test_segments():
    counts = []

    @given(seeds, lengths, lengths, exact_dims, st.integers(0, 10), st.integers(1, 24), thresholds)
    def check(seed, rows, columns, dims, radius, min_points, core_thr):
        random = np.random.default_rng(seed)
        values = frames_of(babble(random, [rows, columns], dims)).values
        pairs = [(0, rows, rows, len(values)), (rows, len(values), rows, len(values))]
        options = radius, min_points, int(random.integers(4)), core_thr
        counts.append(assert_agree(values, "match_segments", pairs, *options))

    check()
    assert np.count_nonzero(counts) > 10


@pytest.mark.parametrize("operation", ["find_fragments", "align_fragments"])
def test_fragments(operation):
    counts = []

    @given(seeds, lengths, lengths, exact_dims, thresholds)
    def check(seed, rows, columns, dims, threshold):
        values = frames_of(babble(np.random.default_rng(seed), [rows, columns], dims)).values
        end = len(values)
        pairs = [(0, rows, rows, end), (0, min(rows, 9), rows, end), (0, rows, rows // 8, rows + 1)]
        pairs.append((0, rows, rows // 16, rows))
        counts.append(assert_agree(values, operation, pairs, threshold))

    check()
    assert np.count_nonzero(counts) > 10


def gain_problem(seed, rows, columns):
    """Frames, their thresholds, and the cost of each cell."""
    random = np.random.default_rng(seed)
    values = frames_of(babble(random, [rows, columns], 4)).values
    thresholds = (random.integers(-8, 4, len(values)) / 8).astype(np.float32)
    allowed = 1 - (thresholds[:rows, None] + thresholds[rows:]) / 2
    return values, thresholds, reference.distances(values[:rows], values[rows:]) - allowed


def test_growth():
    counts = []

    @settings(max_examples=80)
    @given(seeds, lengths, lengths, st.integers(0, 12), st.integers(1, 80), st.integers(0, 20))
    def check(seed, rows, columns, radius, reach, drop):
        values, thresholds, d = gain_problem(seed, rows, columns)
        i, j = np.unravel_index(d.argmin(), d.shape)
        cost, path = reference.grow(d, (i, j), radius, reach, drop)
        for backend in BACKENDS.values():
            grown = backend(values, thresholds=thresholds).grow_seeds(
                [(0, rows, rows, len(values))], [(i, rows + j)], radius, reach, drop, 1
            )
            assert len(grown.gain) == bool(path)
            if path:
                a, b, c, e = reference.box(path)
                assert grown.spans.tolist() == [[a, b, rows + c, rows + e]]
                assert grown.gain[0] == pytest.approx(-cost / (b - a + e - c))
            if path and grown.steps is not None:
                assert list(zip(grown.frames(0), grown.frames(1) - rows, strict=True)) == path
        counts.append(len(path))

    check()
    assert sum(counts) > 200


@given(seeds, lengths, st.floats(0.4, 2.3))
def test_whole_alignment(seed, rows, stretch):
    columns = max(1, round(rows * stretch))
    values, thresholds, d = gain_problem(seed, rows, columns)
    paths = reference.type_one_paths(d, {(0, 0)}, symmetric=True)
    expected = -paths.get((rows - 1, columns - 1), [np.inf])[0] / (rows + columns)
    for backend in BACKENDS.values():
        gain = backend(values, thresholds=thresholds).align_whole([(0, rows, rows, len(values))])
        assert gain[0] == pytest.approx(expected)


@pytest.mark.parametrize("name", BACKENDS)
def test_growth_within_one_utterance_stops_before_the_sides_overlap(name):
    values = np.tile(np.eye(10, dtype=np.float32), (5, 1))
    dtw = BACKENDS[name](values, thresholds=np.full(50, 0.5, np.float32))
    assert dtw.grow_seeds([(0, 50, 0, 50)], [(15, 25)], 3, 99, 1, 5).spans.tolist() == [
        [10, 20, 20, 30]
    ]


@pytest.mark.parametrize("name", BACKENDS)
@pytest.mark.parametrize(("radius", "points"), [(1, 45), (10, 45), (10, 80), (20, 45)])
def test_screening_and_threads_change_nothing_on_long_speechlike_input(name, radius, points):
    random = np.random.default_rng(radius)
    slow = [np.repeat(u, 5, axis=0) for u in babble(random, [90, 500, 37], 12)]
    frames = frames_of([np.hstack([u + random.normal(0, 0.3, u.shape), u / 7]) for u in slow])
    spans = list(pairwise(frames.offsets.tolist()))
    pairs = [(*a, *b) for k, b in enumerate(spans) for a in spans[: k + 1]]
    fragments = [(start, start + 60, *spans[1]) for start in range(0, 300, 50)]
    results = [
        (dtw.match_segments(pairs, radius, points, 2, 0.7), dtw.find_fragments(fragments, 0.5))
        for dtw in (
            BACKENDS[name](frames.values, *how) for how in [(1, False), (1, True), (2, True)]
        )
    ]
    for found in results[1:]:
        for matches, expected in zip(found, results[0], strict=True):
            assert len(expected.pair) > 5
            np.testing.assert_array_equal(np.column_stack(matches), np.column_stack(expected))


@pytest.mark.parametrize("span", [(0, 0), (-1, 3), (5, 11), (4, 2), (0, 2**62)])
def test_bad_spans_are_refused(span):
    with pytest.raises(ValueError, match="span"):
        Dtw(np.ones((10, 2), np.float32)).find_fragments([(0, 5, *span)], 1)


@pytest.mark.parametrize("bad", [np.nan, np.inf, 1e30])
def test_the_core_refuses_frames_that_are_not_finite(bad):
    values = np.ones((5000, 2), np.float32)
    values[1, 1] = bad
    with pytest.raises(ValueError, match="finite"):
        Dtw(values)


def test_no_pairs_give_no_matches():
    assert Dtw(np.ones((4, 2), np.float32)).match_segments([], 1, 1, 1, 1).spans.shape == (0, 4)


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_search_that_would_take_hours(threads):
    dtw = Dtw(np.random.default_rng(0).normal(size=(8000, 24)).astype(np.float32), threads, False)
    pairs = np.tile([0, 4000, 4000, 8000], (500_000, 1))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs ignore it
    # The timer's thread can only run because the search has released the GIL.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        dtw.match_segments(pairs, 10, 90, 2, 1.2)
        time.sleep(1)

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.incremental import Parameters, clash, learn
from synthetic import DEMO, babble, frames_of, warped

import pywordseg
from pywordseg import Context
from pywordseg.matchers.segdtw import SegmentalDtw

SMALL = {"min_path_len": 0.08, "band_radius": 0.02, "core_thr": 1, "theta": 0.5}


def edges_of(graph, frames):
    spans = graph.fragments[:, 1:] + frames.offsets[graph.fragments[:, :1]]
    return {
        (tuple(a), tuple(b)): distortion
        for (a, b), distortion in zip(spans[graph.edges].tolist(), graph.distortion, strict=True)
    }


def test_agrees_with_the_reference_and_leaves_no_clashes():
    counts = []

    @settings(max_examples=25)
    @given(st.integers(0, 2**32), st.sampled_from([0, 1, 2, "all"]), st.sampled_from([0.25, 0.5]))
    def check(seed, window, fraction):
        random = np.random.default_rng(seed)
        frames = frames_of(babble(random, random.integers(1, 60, 5), 8))
        matcher = SegmentalDtw(
            window=window, min_frac_distinct=fraction, fragment_thr=0.375, **SMALL
        )
        graph = matcher.match(frames, Context())
        parameters = Parameters(5 if window == "all" else window, 1, 8, 2, fraction, 0.5, 2, 0.375)
        expected = learn(frames.values, frames.offsets, parameters)
        assert edges_of(graph, frames) == pytest.approx(expected, abs=1e-5)
        np.testing.assert_allclose(graph.similarity, (0.5 - graph.distortion) ** 2 / 0.5**2)
        for a, b in combinations(graph.fragments, 2):
            assert a[0] != b[0] or not clash(a[1:], b[1:], fraction)
        counts.append(len(expected))

    check()
    assert sum(counts) > 100


def utterances_with(word_in, count=12):
    random = np.random.default_rng(1)
    word = random.normal(size=(30, 12))
    return frames_of(
        [
            np.vstack(
                [
                    random.normal(size=(20, 12)),
                    *[warped(random, word, 0.02)] * (k in word_in),
                    random.normal(size=(20, 12)),
                ]
            )
            for k in range(count)
        ]
    )


@pytest.mark.parametrize(
    ("word_in", "window", "found_in"),
    [({0, 1, 11}, 2, {0, 1, 11}), ({0, 11}, 2, set()), ({0, 11}, "all", {0, 11})],
)
def test_a_stored_word_is_recognised_long_after_it_left_the_window(word_in, window, found_in):
    matcher = SegmentalDtw(window=window, **SMALL | {"band_radius": 0.05})
    graph = matcher.match(utterances_with(word_in), Context())
    assert set(graph.fragments[:, 0]) == found_in


def test_thresholds_are_the_papers_on_its_features_and_quantiles_on_others():
    _, paper = pywordseg.listen(DEMO / "3-toys.ogg", "mfcc-5ms")
    settled = SegmentalDtw().calibrate(paper, Context())
    assert (settled.core_thr, settled.theta) == (1.2, 0.6)
    settled = SegmentalDtw().calibrate(frames_of([paper.values * 10]), Context())
    assert settled.core_thr == pytest.approx(120, rel=0.15)
    assert settled.theta == pytest.approx(60, rel=0.25)

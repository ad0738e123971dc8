"""The core's filters against NumPy and SciPy."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from pywordseg import _core
from pywordseg.audio import filters

SEEDS, SIZES = st.integers(0, 1000), st.sampled_from([1, 2, 7, 16, 40, 256, 1500])


def track(seed, size):
    """It has ties."""
    return np.random.default_rng(seed).normal(size=size).round(1).astype(np.float32)


@given(SEEDS, SIZES, st.integers(0, 50))
def test_extremes(seed, size, reach):
    for values in (track(seed, size), track(seed, size) > 1):
        for ours, theirs in (
            (filters.dilated, ndimage.maximum_filter),
            (filters.eroded, ndimage.minimum_filter),
        ):
            np.testing.assert_array_equal(
                ours(values, reach), theirs(values, 2 * reach + 1, mode="nearest"), strict=True
            )


@given(SEEDS, SIZES, st.floats(0.3, 30))
def test_smoothing(seed, size, width):
    values = track(seed, size)
    wanted = ndimage.gaussian_filter1d(values, width, mode="nearest", radius=int(3 * width + 1))
    np.testing.assert_allclose(filters.smoothed(values, width), wanted, atol=1e-6)


@given(SEEDS, SIZES, st.floats(0, 1))
def test_quantiles_and_ranks(seed, size, share):
    rows, nth = track(seed, (9, size)), int(share**3 * (size - 1))
    np.testing.assert_array_equal(_core.nth_greatest(rows, nth), np.sort(rows)[:, -1 - nth])
    np.testing.assert_allclose(
        filters.quantile(rows[0], share), np.quantile(rows[0], share), atol=1e-5
    )

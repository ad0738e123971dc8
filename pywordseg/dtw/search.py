"""The DTW searches of the C++ core, which all matchers share.

A span is a range of rows of one matrix of frames. Searches take pairs of spans, as rows of
(first begin, first end, second begin, second end), and are fastest when neighbouring pairs have
the same second span.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from ..data import Floats, Ints, Reals, offsets_of, ranges
from ..storage.memmap import release

# The screens look at the leading dimensions that hold this share of the variance. It changes no
# result, and was tuned for speed on ljspeech.
COARSE_SHARE = 0.92
SAMPLED_PAIRS = 50_000
PATHS_AT_ONCE = 65_536


class Matches(NamedTuple):
    """What a search of some pairs of spans found."""

    pair: Ints
    """The pair in which each was found, in ascending order."""
    spans: Ints
    """Rows like those of the pairs."""
    distortion: Reals


def _scale(values: Floats) -> float:
    """The paper's 24 values are compared by squared distance over 12."""
    return 2 / int(values.shape[1])


def coarse_dims(values: Floats) -> int:
    variance = np.cumsum(values[:: len(values) // 4096 + 1].var(axis=0, dtype=np.float64))
    return min(int(np.searchsorted(variance, COARSE_SHARE * variance[-1])) + 1, len(variance))


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-12)[:, None])


def distance_quantiles(values: Floats, quantiles: ArrayLike, seed: int) -> Reals:
    """Quantiles of the distance between two frames drawn at random."""
    first, second = np.random.default_rng(seed).integers(len(values), size=(2, SAMPLED_PAIRS))
    distances = [
        np.square(values[a] - values[b]).sum(axis=1, dtype=np.float64)
        for a, b in zip(np.array_split(first, 20), np.array_split(second, 20), strict=True)
    ]
    return np.asarray(_scale(values) * np.quantile(np.concatenate(distances), np.array(quantiles)))


class _Searches:
    _store: _core.FrameStore
    _threads: int
    _arguments: tuple[object, ...]

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), self._arguments

    def _job(self, pairs: ArrayLike) -> _core.Job:
        spans = np.asarray(pairs, np.int64).reshape(-1, 4)
        return _core.Job(self._store, self._store, spans, self._threads)


class Dtw(_Searches):
    """Searches one matrix of frames. A span is a range of its rows, and a search takes pairs of
    spans as rows of (first begin, first end, second begin, second end). The distance is twice the
    mean squared difference. `screen` skips hopeless work and changes no result. `coarse` saves
    working out `coarse_dims` again."""

    def __init__(
        self, values: Floats, threads: int = 1, screen: bool = True, coarse: int | None = None
    ) -> None:
        coarse = coarse or (coarse_dims(values) if screen else values.shape[1])
        self._store = _core.FrameStore(values, _scale(values), coarse, None)
        self._threads, self._screen = threads, screen
        self._arguments = values, threads, screen, coarse

    def distances(self, pair: ArrayLike) -> Floats:
        """One pair's whole matrix, for pictures and tests."""
        return self._job(pair).distances()

    def match_segments(
        self, pairs: ArrayLike, radius: int, min_points: int, max_hi: int, core_thr: float
    ) -> Matches:
        """Segmental DTW. A span paired with itself gives matches that do not overlap."""
        job = self._job(pairs)
        return Matches(*job.match_segments(radius, min_points, max_hi, core_thr, self._screen))

    def match_subpaths(
        self, pairs: ArrayLike, radius: int, min_points: int, threshold: float, growth: float
    ) -> Matches:
        """Park and Glass's segmental DTW, on the square roots of the distances."""
        return Matches(*self._job(pairs).match_subpaths(radius, min_points, threshold, growth))

    def find_fragments(self, pairs: ArrayLike, threshold: float) -> Matches:
        """Each place in the second span where all of the first matches under the threshold."""
        return Matches(*self._job(pairs).find_fragments(threshold, self._screen))

    def align_fragments(self, pairs: ArrayLike, threshold: float) -> Matches:
        """The pairs that match from end to end under the threshold."""
        return Matches(*self._job(pairs).align_fragments(threshold))

    def trace_whole(self, pairs: ArrayLike) -> WarpingPaths:
        """Each pair's best path from end to end, which is empty if none joins the ends."""
        (_, spans, cost), lengths, steps = self._job(pairs).trace_whole()
        return WarpingPaths(spans, -cost, lengths, steps)


class WarpingPaths(NamedTuple):
    """Matches with their alignments."""

    spans: Ints
    gain: Reals
    """The mean over the frames of both sides."""
    lengths: Ints
    steps: NDArray[np.int16]
    """The paths end to end, as frames counted from the begin of each of a match's spans."""

    def select(self, which: Ints) -> WarpingPaths:
        steps = self.steps[ranges(offsets_of(self.lengths)[which], self.lengths[which])]
        return WarpingPaths(self.spans[which], self.gain[which], self.lengths[which], steps)

    def parts(self) -> Iterator[tuple[slice, WarpingPaths]]:
        """A few at a time, with their places, since the steps of them all may lie on disk."""
        first = 0
        for k in range(0, len(self.lengths), PATHS_AT_ONCE):
            rows = slice(k, k + PATHS_AT_ONCE)
            end = first + int(self.lengths[rows].sum())
            steps, first = self.steps[first:end], end
            yield rows, WarpingPaths(self.spans[rows], self.gain[rows], self.lengths[rows], steps)
            release(self.steps)

    def frames(self, side: int) -> Ints:
        """Each step's frame in the first span (side 0) or in the second (side 1)."""
        return np.repeat(self.spans[:, 2 * side], self.lengths) + self.steps[:, side]

    def average_along(self, track: Floats, weights: Reals) -> Floats:
        """Each frame's value, averaged with those of the frames that matches align it with. Its
        own has a weight of 1, and theirs their match's."""
        track = track.astype(np.float32, copy=False)
        sums = np.column_stack([track, np.ones_like(track)])
        for rows, part in self.parts():
            _core.sum_along(track, part.spans, part.lengths, part.steps, weights[rows], sums)
        return np.asarray(sums[:, 0] / sums[:, 1])


class GainDtw(_Searches):
    """Searches frames of unit length. Aligning two frames gains their cosine less the mean of
    their two thresholds."""

    def __init__(self, values: Floats, thresholds: Floats) -> None:
        self._store = _core.FrameStore(values, 0.5, values.shape[1], (1 - thresholds) / 2)
        self._threads, self._arguments = 1, (values, thresholds)

    def grow_seeds(
        self,
        pairs: ArrayLike,
        seeds: ArrayLike,
        radius: int,
        reach: int,
        drop: float,
        shortest: int,
    ) -> WarpingPaths:
        """Grows each pair's seed, a frame in each span, both ways until it has lost `drop`."""
        (_, spans, cost), lengths, steps = self._job(pairs).grow_seeds(
            np.asarray(seeds, np.int64).reshape(-1, 2), radius, reach, drop, shortest
        )
        return WarpingPaths(spans, -cost, lengths, steps)

    def find_fragments(self, pairs: ArrayLike, cost: float) -> Matches:
        """Each place in the second span where all of the first matches with a mean gain over minus
        `cost`. The distortion is minus that gain, and at least 0."""
        return Matches(*self._job(pairs).find_fragments(cost, False))

    def align_whole(self, pairs: ArrayLike) -> Reals:
        """The mean gain of each pair from end to end; minus infinity if no path joins the ends."""
        return -self._job(pairs).align_whole()

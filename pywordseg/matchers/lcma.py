"""Park and Glass's (2008) matcher."""

import math
from itertools import pairwise
from typing import ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from ..audio.filters import shifted
from ..data import Flags, Frames, Ints, MatchGraph, Reals, offsets_of, place_of, ranges
from ..dtw.search import Dtw, Matches
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from ..storage.checkpoints import Arrays
from .exhaustive import MAX_HOURS, sample_pairs, time_all_pairs
from .non_speech import non_speech, relative_loudness

CELLS_PER_BLOCK = 2e8
CALIBRATION_CELLS = 1e8
# These bound the work and not the result. The search keeps this many times the paths that are
# wanted, going by a sample, and never rests on fewer sampled paths than this.
SPARE, FEWEST_SAMPLED = 3, 40
# A path joins two nodes that lie opposite each other to within this share of its length. It was
# tuned on ljspeech, as paths_per_minute was. benchmarks/tune.py tries others.
OPPOSITE = 0.22
# A shorter corpus gets as many paths as this.
FEWEST_MINUTES = 3
# Frames of noise and music are put this many of the features' standard deviations apart.
SCATTER = 3


class _Search(NamedTuple):
    dtw: Dtw
    offsets: Ints
    ignored: Ints
    """How many frames before each are not speech."""
    radius: int
    min_points: int
    growth: float

    def __call__(self, pairs: Ints, theta: float) -> Matches:
        found = self.dtw.match_subpaths(pairs, self.radius, self.min_points, theta, self.growth)
        speech: Flags = 2 * np.diff(self.ignored[found.spans]) < np.diff(found.spans)
        return Matches._make(column[speech[:, 0] & speech[:, 2]] for column in found)

    def sample(self, pairs: Ints, theta: float) -> Matches:
        """A sample's second spans repeat, and this search is fastest when the first ones do."""
        return self(np.roll(pairs, 2, axis=1), theta)


def _block(shared: tuple[_Search, float], utterances: range, context: Context) -> Arrays:
    """Each of the utterances against itself and all after it."""
    search, theta = shared
    counts = len(search.offsets) - 1 - np.array(utterances)
    first, second = np.repeat(utterances, counts), ranges(np.array(utterances), counts)
    pairs, parts = search.offsets[np.column_stack([first, first + 1, second, second + 1])], []
    for part in np.split(pairs, range(256, len(pairs), 256)):
        parts.append(search(part, theta))
        context.stop_if_asked()
    return {name: np.concatenate([getattr(p, name) for p in parts]) for name in Matches._fields[1:]}


def _limit(search: _Search, frames: Frames, wanted: int) -> float:
    """A mean distance that the wanted paths are all but sure to lie under."""
    everything = len(frames.values) ** 2 / 2
    if everything < CALIBRATION_CELLS:
        return np.inf
    sampled = np.sort(search.sample(sample_pairs(frames, CALIBRATION_CELLS), np.inf).distortion)
    rank = max(FEWEST_SAMPLED, math.ceil(SPARE * wanted * CALIBRATION_CELLS / everything))
    return float(sampled[rank]) if rank < len(sampled) else np.inf


def to_graph(spans: Ints, distortion: Reals, theta: float, offsets: Ints, reach: int) -> MatchGraph:
    """A node is a peak of the summed similarity, smoothed by a triangle of `reach` frames each
    way. Its span is the weighted mean of the paths' that cover it."""
    weights, ends = 1 - distortion / theta, spans.reshape(-1, 2)
    steps = [np.bincount(side, np.repeat(weights, 2), offsets[-1] + 1) for side in ends.T]
    triangle, summed = np.bartlett(2 * reach + 1), np.cumsum(steps[0] - steps[1])[:-1].round(9)
    profile = np.concatenate(
        [
            np.convolve(part, triangle)[reach:][: len(part)]
            for part in np.split(summed, offsets[1:-1])
        ]
    ).round(6)
    # The middle of a flat top is its peak.
    firsts = np.union1d(np.flatnonzero(np.diff(profile)) + 1, offsets[:-1])
    lasts, heights = np.append(firsts[1:], len(profile)), profile[firsts]
    rises = (heights > shifted(heights, -1)) | np.isin(firsts, offsets)
    falls = (heights > shifted(heights, 1)) | np.isin(lasts, offsets)
    peaks = ((firsts + lasts - 1) // 2)[rises & falls & (heights > 0)]

    first, end = np.searchsorted(peaks, ends).T.reshape(2, -1, 2)
    count = (end - first) * (end > first).all(axis=1, keepdims=True)
    node, covering = ranges(first.ravel(), count.ravel()), np.repeat(ends, count.ravel(), axis=0)
    used, node = np.unique(node, return_inverse=True)
    share = np.repeat(weights, count.sum(axis=1))
    sums = np.column_stack([np.bincount(node, share * side) for side in covering.T])
    extent = np.rint(sums / np.bincount(node, share)[:, None])
    utterance = place_of(peaks[used], offsets)
    fragments = np.column_stack([utterance, extent.astype(np.int64) - offsets[utterance, None]])

    path = np.repeat(np.arange(len(spans)), count.prod(axis=1))
    nth = ranges(np.zeros(len(spans), np.int64), count.prod(axis=1))
    edges = np.searchsorted(used, first[path] + np.column_stack(np.divmod(nth, count[path, 1])))
    along = (peaks[used][edges] - spans[path, ::2]) / np.diff(spans)[path, ::2]
    opposite = np.abs(np.diff(along)[:, 0]) < OPPOSITE
    path, edges = path[opposite], edges[opposite]
    best = np.argsort(distortion[path], kind="stable")
    best = best[np.unique(edges[best] @ [len(used), 1], return_index=True)[1]]
    return MatchGraph(fragments, edges[best], distortion[path[best]], weights[path[best]])


class MinimumAverage(Plugin):
    """Segmental DTW between all utterances. Each band gives its length-constrained minimum-average
    subpath, and the nodes are the times that the best of those cover most."""

    features: ClassVar[str] = "mfcc-whitened"

    min_length: float = Field(0.5, gt=0, le=60)
    """A subpath has at least this many seconds' worth of points."""
    band_radius: float = Field(0.1, gt=0, le=5)
    """How far a path may stray from its band's diagonal (seconds)."""
    growth: float = Field(0.1, ge=0, le=10)
    """A subpath is extended until its mean distance has grown by this share."""
    paths_per_minute: float = Field(72, gt=0, le=1e6)
    """How many subpaths theta lets through for each minute of speech."""
    theta: float | None = Field(None, gt=0, lt=1e15)
    """The mean distance at which similarity falls to zero. Default: set by paths_per_minute."""
    smoothing: float = Field(0.5, gt=0, le=10)
    """The width of the triangle that smooths the summed similarity (seconds)."""
    max_hours: float = Field(MAX_HOURS, gt=0)
    """More audio than this in a group is refused."""

    @property
    def hours_allowed(self) -> float:
        return self.max_hours

    def cost(self, hours: float) -> float:
        return 45 * hours**2

    def _search(self, frames: Frames) -> _Search:
        ignored = offsets_of(non_speech(frames, relative_loudness(frames)).astype(np.int64))
        lengths = frames.count(self.band_radius), frames.count(self.min_length)
        # A band gives one subpath, which noise would take. So its frames are scattered far apart.
        values, noise = np.array(frames.values), ~frames.speech
        scattered = np.random.default_rng(0).normal(size=values[noise].shape)
        values[noise] = SCATTER * values.std() * scattered
        return _Search(Dtw(values, screen=False), frames.offsets, ignored, *lengths, self.growth)

    def cpu_seconds(self, frames: Frames, context: Context) -> float:
        search = self._search(frames)
        return time_all_pairs(frames, lambda pairs: search.sample(pairs, 0))

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        search = self._search(frames)
        minutes = max(len(frames.values) * frames.step / 60, FEWEST_MINUTES)
        wanted = math.ceil(self.paths_per_minute * minutes)
        limit = self.theta or _limit(search, frames, wanted)
        cells = frames.lengths * (len(frames.values) - frames.offsets[:-1]).astype(np.float64)
        firsts = np.unique((np.cumsum(cells) - cells) // CELLS_PER_BLOCK, return_index=True)[1]
        blocks = [range(*ends) for ends in pairwise([*firsts, len(frames)])]
        sizes = np.add.reduceat(cells, firsts).tolist()
        found = list(context.blocks("Matching", _block, (search, limit), blocks, sizes=sizes))
        spans, distortion = (
            np.concatenate([f[name] for f in found]) for name in Matches._fields[1:]
        )
        if not len(spans):
            return MatchGraph.join([])
        # Among few paths, the paper's tenth is fewer than are wanted.
        rank = min(
            wanted, len(spans) - 1, math.ceil(len(spans) / 10) if np.isinf(limit) else wanted
        )
        theta = self.theta or float(np.partition(distortion, rank)[rank]) + 1e-9
        kept, reach = distortion < theta, frames.count(self.smoothing / 2)
        return to_graph(spans[kept], distortion[kept], theta, frames.offsets, reach)

"""Ranks the places in a corpus by how like some spoken examples they are."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .data import Floats, Frames, Ints, Reals
from .dtw import Dtw, distance_quantiles, unit
from .scratch import pieces, release

# The quantiles of frame distances that serve as thresholds, until one gives enough places. A
# threshold near a match's own distortion also gives it the best path.
QUANTILES = (0.08, 0.14, 0.25, 0.5, 0.95)
# A first pass over frames of this many seconds picks the candidates, if the examples are long
# enough for it. Each candidate is then matched within a margin of this many of those frames.
COARSE_STEP, FEWEST_COARSE_FRAMES, MARGIN = 0.03, 8, 3
CANDIDATES_PER_PLACE, FEWEST_CANDIDATES = 1.5, 100
# One place is found with several ends.
HITS_PER_PLACE = 6


class Places(NamedTuple):
    """Best first. No two overlap much."""

    utterance: Ints
    spans: Ints
    distortion: Reals

    def best(self, count: int) -> "Places":
        return Places(self.utterance[:count], self.spans[:count], self.distortion[:count])


class _Pass:
    """A search at one frame rate."""

    def __init__(self, values: Floats, threads: int) -> None:
        release(values)
        vectors = np.empty_like(values)
        for part, out in zip(pieces(values), pieces(vectors), strict=True):
            out[:] = unit(part)
        # Most regions hold some match at these thresholds, so a screen would only add work.
        self.dtw = Dtw(vectors, threads, screen=False)
        self.thresholds = distance_quantiles(vectors, QUANTILES, seed=0) + 1e-9
        self.to_cosine = values.shape[1] / 4

    def _places(
        self, examples: Ints, utterance: Ints, regions: Ints, threshold: float, top: int
    ) -> Places:
        count = examples.shape[1]
        pairs = np.hstack([examples[utterance].reshape(-1, 2), regions.repeat(count, 0)])
        found = self.dtw.find_fragments(pairs, threshold)
        order = np.argsort(found.distortion, kind="stable")[: HITS_PER_PLACE * count * top]
        columns = utterance[found.pair // count], found.pair % count, found.spans[:, 2:]
        kept: dict[int, list[tuple[int, int, list[float]]]] = defaultdict(list)
        room = count * top
        for home, example, (start, end), distortion in zip(
            *(column[order].tolist() for column in (*columns, found.distortion)), strict=True
        ):
            same = (
                scores
                for first, last, scores in kept[home]
                if 2 * (min(end, last) - max(start, first)) > min(end - start, last - first)
            )
            if (scores := next(same, None)) is None:
                if not room:
                    if count == 1:
                        break
                    continue
                room -= 1
                kept[home].append((start, end, scores := [threshold] * count))
            scores[example] = min(scores[example], distortion)
        rows = sorted((sum(s) / count, u, a, b) for u, own in kept.items() for a, b, s in own)
        table = np.array(rows).reshape(-1, 4)
        places = table[:, 1:].astype(np.int64)
        return Places(places[:, 0], places[:, 1:], table[:, 0] * self.to_cosine)

    def rank(self, examples: Ints, utterance: Ints, regions: Ints, top: int) -> Places:
        for threshold in self.thresholds:
            places = self._places(examples, utterance, regions, threshold, top)
            if len(places.utterance) >= top:
                break
        return places.best(top)


class Ranker:
    """Searches the first `count` utterances of the frames, and compares frames by their cosine."""

    def __init__(self, frames: Frames, count: int, threads: int) -> None:
        self.utterances = np.column_stack([frames.offsets[:count], frames.offsets[1 : count + 1]])
        self.stride = frames.count(COARSE_STEP)
        pooled = np.add.reduceat(frames.values, np.arange(0, len(frames.values), self.stride))
        self.fine, self.coarse = _Pass(frames.values, threads), _Pass(pooled, threads)

    def _coarsened(self, spans: Ints) -> Ints:
        return np.asarray((spans + np.array([0, self.stride - 1])) // self.stride)

    def rank(self, examples: Sequence[Ints], top: int) -> Places:
        """Each example is a span of the frames, or a span for each utterance. A place's
        distortion is the mean over the examples of one less the cosine."""
        spans = np.stack([np.broadcast_to(each, self.utterances.shape) for each in examples], 1)
        utterance, regions = np.arange(len(self.utterances)), self.utterances
        if np.diff(spans).min() >= FEWEST_COARSE_FRAMES * self.stride:
            wanted = max(round(CANDIDATES_PER_PLACE * top), FEWEST_CANDIDATES)
            found = self.coarse.rank(
                self._coarsened(spans), utterance, self._coarsened(regions), wanted
            )
            utterance, regions = (
                found.utterance,
                (found.spans + np.array([-MARGIN, MARGIN])) * self.stride,
            )
            regions = regions.clip(self.utterances[utterance, :1], self.utterances[utterance, 1:])
        return self.fine.rank(spans, utterance, regions, top)

"""Ranks the places in a corpus by how like some spoken examples they are."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .data import Floats, Ints, Reals
from .dtw import Dtw, distance_quantiles, unit

# The quantiles of frame distances that serve as thresholds, until one gives enough places. A
# threshold near a match's own distortion also gives it the best path.
QUANTILES = (0.06, 0.12, 0.25, 0.5, 0.95)


class Places(NamedTuple):
    """Best first. No two overlap much."""

    utterance: Ints
    spans: Ints
    distortion: Reals


class Ranker:
    """Frames are compared by their cosine. The examples must be rows of `values` too."""

    def __init__(self, values: Floats, offsets: Ints, threads: int) -> None:
        vectors = unit(values)
        self.dtw = Dtw(vectors, threads)
        self.thresholds = distance_quantiles(vectors, QUANTILES, seed=0) + 1e-9
        self.utterances = np.column_stack([offsets[:-1], offsets[1:]])
        self.to_cosine = values.shape[1] / 4

    def _places(self, examples: Ints, threshold: float) -> Places:
        count = len(examples)
        pairs = np.hstack(
            [examples.transpose(1, 0, 2).reshape(-1, 2), self.utterances.repeat(count, 0)]
        )
        found = self.dtw.find_fragments(pairs, threshold)
        kept: dict[int, list[tuple[int, int, list[float]]]] = defaultdict(list)
        order = np.argsort(found.distortion, kind="stable")
        for pair, (start, end), distortion in zip(
            *(a[order].tolist() for a in (found.pair, found.spans[:, 2:], found.distortion)),
            strict=True,
        ):
            utterance, example = divmod(pair, count)
            same = (
                scores
                for first, last, scores in kept[utterance]
                if 2 * (min(end, last) - max(start, first)) > min(end - start, last - first)
            )
            if (scores := next(same, None)) is None:
                kept[utterance].append((start, end, scores := [threshold] * count))
            scores[example] = min(scores[example], distortion)
        rows = sorted((sum(s) / count, u, a, b) for u, own in kept.items() for a, b, s in own)
        table = np.array(rows).reshape(-1, 4)
        places = table[:, 1:].astype(np.int64)
        return Places(places[:, 0], places[:, 1:], table[:, 0] * self.to_cosine)

    def rank(self, examples: Sequence[Ints], top: int) -> Places:
        """Each example is a span, or a span for each utterance. A place's distortion is the mean
        over the examples of one less the cosine."""
        spans = np.array([np.broadcast_to(each, self.utterances.shape) for each in examples])
        for threshold in self.thresholds:
            if len((places := self._places(spans, threshold)).utterance) >= top:
                break
        return Places(places.utterance[:top], places.spans[:top], places.distortion[:top])

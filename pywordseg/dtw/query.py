"""Ranks the places in a corpus by how like some spoken examples they are."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..data import Frames, Ints, Reals
from ..spans import overlap
from ..storage.memmap import pieces, release
from .search import Dtw, Matches, distance_quantiles, unit

# These quantiles of the frame distances serve as thresholds in turn, until there are enough places.
# A threshold near a match's own distortion also gives it the best path. Tuned on arctic-slt.
QUANTILES = (0.08, 0.14, 0.25, 0.5, 0.95)


class Places(NamedTuple):
    """Places, best first. No two overlap much."""

    utterance: Ints
    spans: Ints
    distortion: Reals


class _Place(NamedTuple):
    span: tuple[int, int]
    distortions: list[float]
    """Each example's. One that does not match there has the threshold."""


def _new_places(
    found: Matches, examples: int, threshold: float, known: dict[int, list[_Place]], wanted: int
) -> list[tuple[float, int, int, int]]:
    """Gives the places that no stricter threshold found, as distortion, utterance and span."""
    order = np.argsort(found.distortion, kind="stable")
    columns = *np.divmod(found.pair, examples), found.spans[:, 2:], found.distortion
    new: list[tuple[int, _Place]] = []
    for home, example, span, distortion in zip(*(c[order].tolist() for c in columns), strict=True):
        for place in known[home]:
            shorter = min(span[1] - span[0], place.span[1] - place.span[0])
            if 2 * overlap(span, place.span) > shorter:
                break
        else:
            if examples == 1 and len(new) == wanted:
                break  # The rest are worse, and no second example can lift them.
            known[home].append(place := _Place(tuple(span), [threshold] * examples))
            new.append((home, place))
        place.distortions[example] = min(place.distortions[example], distortion)
    return sorted((sum(p.distortions) / examples, home, *p.span) for home, p in new)


class Ranker:
    """Searches the first `count` utterances of the frames, and compares frames by their cosine."""

    def __init__(self, frames: Frames, count: int, threads: int) -> None:
        release(frames.values)
        vectors = np.empty_like(frames.values)
        for part, out in zip(pieces(frames.values), pieces(vectors), strict=True):
            out[:] = unit(part)
        # Most utterances hold some match at these thresholds, so a screen would only add work.
        self.dtw = Dtw(vectors, threads, screen=False)
        self.utterances = np.column_stack([frames.offsets[:count], frames.offsets[1 : count + 1]])
        self.thresholds = (distance_quantiles(vectors, QUANTILES, seed=0) + 1e-9).tolist()
        self.to_cosine = vectors.shape[1] / 4

    def rank(self, examples: Sequence[Ints], top: int) -> Places:
        """Each example is a span of the frames, or a span for each utterance. A place's distortion
        is the mean over the examples of one less the cosine. A smaller `top` gives the start of the
        same list."""
        spans = np.stack([np.broadcast_to(each, self.utterances.shape) for each in examples], 1)
        pairs = np.hstack([spans.reshape(-1, 2), self.utterances.repeat(len(examples), 0)])
        known: dict[int, list[_Place]] = defaultdict(list)
        rows: list[tuple[float, int, int, int]] = []
        for threshold in self.thresholds:
            found = self.dtw.find_fragments(pairs, threshold)
            rows += _new_places(found, len(examples), threshold, known, top - len(rows))
            if len(rows) >= top:
                break
        table = np.array(rows[:top]).reshape(-1, 4)
        places = table[:, 1:].astype(np.int64)
        # A place that a stricter threshold missed is no better than those that it found.
        distortion = np.maximum.accumulate(table[:, 0]) * self.to_cosine
        return Places(places[:, 0], places[:, 1:], distortion)

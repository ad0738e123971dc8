"""Turns pairs of similar spans into a MatchGraph."""

from collections import defaultdict

import numpy as np
from numpy.typing import ArrayLike

from .data import MatchGraph

# Two spans are one fragment from this intersection over union.
SAME = 0.6
# A span is dropped if more than this share of it lies in a better fragment that it is not.
STRADDLING = 0.5


def conflate(first: ArrayLike, second: ArrayLike, similarity: ArrayLike) -> MatchGraph:
    """For matchers that only find pairs. `first` and `second` are rows of utterance, first frame
    and end frame. Pairs are taken best first: a span that is nearly a known fragment becomes that
    fragment, and a pair with a span that straddles one is dropped."""
    weights = np.asarray(similarity, np.float64)
    sides = [np.asarray(side, np.int64).reshape(-1, 3).tolist() for side in (first, second)]
    fragments: list[list[int]] = []
    known: dict[int, list[int]] = defaultdict(list)
    edges: dict[tuple[int, int], float] = {}

    def place(span: list[int]) -> int | None:
        """The span's fragment; -1 if it is new, and None if it straddles one."""
        straddles = False
        for index in known[span[0]]:
            _, start, end = fragments[index]
            shared = min(end, span[2]) - max(start, span[1])
            if shared >= SAME * (max(end, span[2]) - min(start, span[1])):
                return index
            straddles |= shared > STRADDLING * (span[2] - span[1])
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

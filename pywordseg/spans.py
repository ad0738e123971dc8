"""Arithmetic on spans of time or of frames. A span is a start and an end."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

Span = tuple[float, float]


def overlap[Time: (int, float)](first: Sequence[Time], second: Sequence[Time]) -> Time:
    """Gives the length that two spans share. It is negative if a gap parts them."""
    return min(first[1], second[1]) - max(first[0], second[0])


def intersection_over_union(first: Sequence[float], second: Sequence[float]) -> float:
    return overlap(first, second) / (max(first[1], second[1]) - min(first[0], second[0]))


class Cover:
    """The union of some spans."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self._edges: list[float] = []
        for span in sorted(spans):
            self.add(span)

    def add(self, span: Span) -> None:
        if span[0] < span[1]:
            first, last = bisect_left(self._edges, span[0]), bisect_right(self._edges, span[1])
            places = zip(span, (first, last), strict=True)
            self._edges[first:last] = [edge for edge, place in places if place % 2 == 0]

    @property
    def spans(self) -> list[Span]:
        return list(zip(self._edges[::2], self._edges[1::2], strict=True))

    @property
    def length(self) -> float:
        return sum(end - start for start, end in self.spans)

    def _parts(self, span: Span, covered: bool) -> list[Span]:
        first, last = bisect_right(self._edges, span[0]), bisect_left(self._edges, span[1])
        edges = [span[0], *self._edges[first:last], span[1]][(first + covered) % 2 :]
        return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=False) if a < b]

    def within(self, span: Span) -> list[Span]:
        """Gives the parts of a span that are covered."""
        return self._parts(span, covered=True)

    def gaps(self, span: Span) -> list[Span]:
        """Gives the parts of a span that are not covered."""
        return self._parts(span, covered=False)

    def shared(self, span: Span) -> float:
        return sum(end - start for start, end in self.within(span))

"""The four steps by which McInnes and Goldwater's learner takes in an utterance."""

from collections import defaultdict
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..data import Flags, Ints, MatchGraph, place_of
from ..dtw.search import Dtw
from ..storage.checkpoints import Arrays
from .incremental_options import Rules, Span, rows_of
from .non_speech import holds_speech


class Link(NamedTuple):
    """A match that is not settled yet. Links sort by distortion."""

    distortion: float
    own: Span
    """In the current utterance."""
    other: Span
    utterance: int
    """The one that `other` lies in."""
    stored: bool
    """Whether `other` is a stored fragment, whose ends are fixed."""


class Learner:
    """Takes utterances in in order. No two of the fragments that it stores clash."""

    def __init__(self, dtw: Dtw, offsets: Ints, ignored: Flags, rules: Rules) -> None:
        self.ignored = ignored
        self.dtw, self.offsets, self.rules = dtw, offsets, rules
        self.fragments: dict[int, list[Span]] = defaultdict(list)
        self.edges: dict[tuple[Span, Span], float] = {}
        self._stored = np.zeros((0, 2), np.int64)

    def take_in(self, utterance: int) -> None:
        links = self._match_fragments(utterance) + self._match_window(utterance)
        links = self._settle_other(utterance, self._settle_own(links))
        new = []
        for link in links:
            for span, home in ((link.own, utterance), (link.other, link.utterance)):
                if span not in self.fragments[home]:
                    self.fragments[home].append(span)
                    new.append(span)
            edge = (link.other, link.own)
            self.edges[edge] = min(link.distortion, self.edges.get(edge, link.distortion))
        if new:
            self._stored = np.concatenate([self._stored, new])

    def state(self) -> Arrays:
        edges, distortion = np.array([*self.edges], np.int64), np.array([*self.edges.values()])
        return {"stored": self._stored, "edges": edges, "distortion": distortion}

    def restore(self, state: Arrays, done: int) -> None:
        self._stored = state["stored"]
        homes = place_of(self._stored[:, 0], self.offsets)
        for home, (begin, end) in zip(homes.tolist(), self._stored.tolist(), strict=True):
            self.fragments[home].append((begin, end))
        edges = (((a, b), (c, d)) for (a, b), (c, d) in state["edges"].tolist())
        self.edges = dict(zip(edges, state["distortion"].tolist(), strict=True))

    def graph(self) -> MatchGraph:
        placed = sorted((home, *span) for home, spans in self.fragments.items() for span in spans)
        index = {(begin, end): k for k, (_, begin, end) in enumerate(placed)}
        fragments = np.array(placed, np.int64).reshape(-1, 3)
        fragments[:, 1:] -= self.offsets[fragments[:, :1]]
        edges = np.array([(index[a], index[b]) for a, b in self.edges], np.int64).reshape(-1, 2)
        distortion = np.array(list(self.edges.values()), np.float64)
        return MatchGraph(fragments, edges, distortion, self.rules.similarity(distortion))

    def _span(self, utterance: int) -> Span:
        return int(self.offsets[utterance]), int(self.offsets[utterance + 1])

    def _against(self, spans: Ints, utterance: int) -> Ints:
        return np.hstack([spans, np.broadcast_to(self._span(utterance), spans.shape)])

    def _is_speech(self, span: Span) -> bool:
        return holds_speech(self.ignored[span[0] : span[1]], self.rules.min_points)

    def _match_fragments(self, utterance: int) -> list[Link]:
        """Step 1."""
        pairs = self._against(self._stored, utterance)
        found = self.dtw.find_fragments(pairs, self.rules.fragment_thr)
        return [
            Link(distortion, own, other, int(place_of(other[0], self.offsets)), stored=True)
            for _, other, own, distortion in rows_of(found)
            if self.rules.long_enough(own) and self._is_speech(own)
        ]

    def _match_window(self, utterance: int) -> list[Link]:
        """Step 2."""
        rules = self.rules
        first = max(0, utterance - rules.window)
        edges = self.offsets[first : utterance + 2]
        pairs = self._against(np.column_stack([edges[:-1], edges[1:]]), utterance)
        found = rules.segments(self.dtw, pairs)
        return [
            Link(distortion, own, other, first + pair, stored=False)
            for pair, other, own, distortion in rows_of(found)
            if distortion < rules.theta
            and self._is_speech(own)
            and self._is_speech(other)
            and not self.rules.clashing(other, self.fragments[first + pair])
        ]

    def _settle_own(self, links: list[Link]) -> list[Link]:
        """Step 3. A span that clashes with a better one takes its ends, and is matched again."""
        anchors: list[Span] = []
        settled, to_align, to_find, regions = [], [], [], []
        for link in sorted(links):
            anchor = self.rules.clashing(link.own, anchors)
            if anchor is None:
                anchors.append(link.own)
            if anchor in (None, link.own):
                settled.append(link)
            elif anchor and link.stored:
                to_align.append(link._replace(own=anchor))
            elif anchor and link.other[0] < anchor[0]:
                # Within one utterance, the other end must stay before the anchor.
                to_find.append(link._replace(own=anchor))
                regions.append((*anchor, link.other[0], min(link.other[1], anchor[0])))
        found = rows_of(self.dtw.find_fragments(regions, self.rules.theta))
        for pair, matches in groupby(found, key=lambda match: match[0]):
            distortion, other = min((d, other) for _, _, other, d in matches)
            if self.rules.long_enough(other):
                settled.append(to_find[pair]._replace(distortion=distortion, other=other))
        return settled + self._aligned(to_align)

    def _settle_other(self, utterance: int, links: list[Link]) -> list[Link]:
        """Step 4: the same in the window's utterances. The current one's ends are fixed by now."""
        anchors = {utterance: list(dict.fromkeys(link.own for link in sorted(links)))}
        settled, to_align = [], []
        for link in sorted(links):
            known = anchors.setdefault(link.utterance, list(self.fragments[link.utterance]))
            anchor = link.other if link.stored else self.rules.clashing(link.other, known)
            if anchor is None:
                known.append(link.other)
            if anchor in (None, link.other):
                settled.append(link)
            elif anchor and anchor[1] <= link.own[0]:
                to_align.append(link._replace(other=anchor))
        return settled + self._aligned(to_align)

    def _aligned(self, links: list[Link]) -> list[Link]:
        """Recomputes the distortions. A match over theta has no similarity, and so no edge."""
        pairs = [(*link.other, *link.own) for link in links]
        found = self.dtw.align_fragments(pairs, self.rules.theta)
        return [links[pair]._replace(distortion=d) for pair, _, _, d in rows_of(found)]

"""McInnes and Goldwater's steps 1 to 4, one match at a time, as their paper words them.

It shares no code with the matcher. Where the paper is silent, it follows the list of choices in
docs/mcinnes-goldwater.md, and a comment says so.
"""

from typing import NamedTuple

import numpy as np

from .dtw import Dtw


class Parameters(NamedTuple):
    """Lengths are in frames."""

    window: int
    core_thr: float
    min_path_len: int
    max_hi: int
    min_frac_distinct: float
    theta: float
    band_radius: int
    fragment_thr: float


class Match(NamedTuple):
    distortion: float
    current: tuple
    earlier: tuple
    is_stored: bool


def clash(a, b, fraction):
    """Two fragments clash if neither has the fraction of its duration outside the other."""
    frames = set(range(*a)), set(range(*b))
    return all(len(own - other) < fraction * len(own) for own, other in (frames, frames[::-1]))


def rows(matches):
    """Gives each distortion with its two spans, best first."""
    found = zip(matches.distortion.tolist(), matches.spans.tolist(), strict=True)
    return sorted((round(d, 6), tuple(spans[:2]), tuple(spans[2:])) for d, spans in found)


class Learner:
    def __init__(self, values, parameters):
        self.dtw, self.p = Dtw(values), parameters
        self.fragments, self.edges = [], {}

    def first_clash(self, span, others):
        return next((o for o in others if clash(span, o, self.p.min_frac_distinct)), None)

    def find(self, fragment, region, threshold):
        # Our choice: no match is shorter than three quarters of a core.
        found = rows(self.dtw.find_fragments([(*fragment, *region)], threshold))
        return [(d, span, len(range(*span)) >= 0.75 * self.p.min_path_len) for d, _, span in found]

    def recomputed(self, match):
        """Paths with a distortion over theta are ignored."""
        found = self.dtw.align_fragments([(*match.earlier, *match.current)], self.p.theta)
        return [match._replace(distortion=d) for d, _, _ in rows(found)]

    def step_1(self, utterance):
        for fragment in self.fragments:
            for d, span, is_long in self.find(fragment, utterance, self.p.fragment_thr):
                if is_long:
                    yield Match(d, span, fragment, is_stored=True)

    def step_2(self, utterance, window):
        options = self.p.band_radius, self.p.min_path_len, self.p.max_hi, self.p.core_thr
        for other in [*window, utterance]:
            for d, earlier, own in rows(self.dtw.match_segments([(*other, *utterance)], *options)):
                if d < self.p.theta and not self.first_clash(earlier, self.fragments):
                    yield Match(d, own, earlier, is_stored=False)

    def step_3(self, matches):
        better = []
        for y in sorted(matches):
            x = self.first_clash(y.current, better) or y.current
            better.append(x)
            if x == y.current:
                yield y
            elif y.is_stored:
                yield from self.recomputed(y._replace(current=x))
            elif y.earlier[0] < x[0]:
                region = y.earlier[0], min(y.earlier[1], x[0])
                for d, span, is_long in self.find(x, region, self.p.theta)[:1]:
                    if is_long:
                        yield Match(d, x, span, is_stored=False)

    def step_4(self, matches):
        # Our choice: the ends in the current utterance move no more.
        better = self.fragments + [match.current for match in sorted(matches)]
        for y in sorted(matches):
            x = y.earlier if y.is_stored else self.first_clash(y.earlier, better) or y.earlier
            better.append(x)
            if x == y.earlier:
                yield y
            elif x[1] <= y.current[0]:
                yield from self.recomputed(y._replace(earlier=x))

    def process(self, utterance, window):
        matches = [*self.step_1(utterance), *self.step_2(utterance, window)]
        for d, own, earlier, _ in list(self.step_4(list(self.step_3(matches)))):
            self.edges[earlier, own] = min(d, self.edges.get((earlier, own), np.inf))
            self.fragments += [span for span in (own, earlier) if span not in self.fragments]


def learn(values, offsets, parameters):
    """Gives the distortion of each (earlier span, later span)."""
    learner = Learner(values, parameters)
    utterances = list(zip(offsets[:-1].tolist(), offsets[1:].tolist(), strict=True))
    for u, utterance in enumerate(utterances):
        learner.process(utterance, utterances[max(u - parameters.window, 0) : u])
    return learner.edges

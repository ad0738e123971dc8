"""The learner that McInnes and Goldwater propose in their last paragraph."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ..data import Flags, Floats, Frames, Ints, MatchGraph, offsets_of
from ..dtw.search import Dtw, coarse_dims
from ..parallel.context import Context
from ..spans import overlap
from ..storage.checkpoints import Arrays
from .incremental_options import Incremental, Rules, Span, learn_from_all, rows_of
from .non_speech import holds_speech, non_speech, relative_loudness

# Both constants were tuned on ljspeech and arctic-slt. benchmarks/tune.py tries others.
# Two tokens may share this much of the shorter one.
OVERLAP = 0.25
# Averaging takes noise out of a template, and brings it nearer to everything. The threshold of
# one made of many tokens falls towards this share of `fragment_thr`.
AVERAGED_SHARE = 0.8


class Token(NamedTuple):
    utterance: int
    begin: int
    end: int
    distortion: float


@dataclass(eq=False)
class Pattern:
    template: Floats
    tokens: list[Token]


@dataclass
class Recent:
    """An utterance in the window."""

    number: int
    values: Floats
    ignored: Flags
    taken: list[Span] = field(default_factory=list)

    def free(self, shortest: int) -> list[Span]:
        """The stretches between its tokens that are long enough for another."""
        edges = [0, *chain.from_iterable(sorted(self.taken)), len(self.values)]
        return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a >= shortest]

    def has_room(self, span: Span, shortest_path: int) -> bool:
        begin, end = span
        return holds_speech(self.ignored[begin:end], shortest_path) and all(
            overlap(span, (first, last)) <= OVERLAP * min(end - begin, last - first)
            for first, last in self.taken
        )


def graph_of(patterns: Sequence[Sequence[Token]], rules: Rules) -> MatchGraph:
    """Each pattern's tokens, joined to its first."""
    table = np.array([token for tokens in patterns for token in tokens]).reshape(-1, 4)
    sizes = [len(tokens) for tokens in patterns]
    first = np.repeat(offsets_of(sizes)[:-1], sizes)
    later = np.flatnonzero(first != np.arange(len(table)))
    edges, distortion = np.column_stack([first[later], later]), table[later, 3]
    # The learner has decided already, so even its poorest edge is a firm one.
    similarity = (1 + rules.similarity(distortion)) / 2
    return MatchGraph(table[:, :3].astype(np.int64), edges, distortion, similarity)


class Memory:
    """A template for each pattern, and the last few utterances."""

    def __init__(self, rules: Rules, capacity: int | None, dtw: Callable[[Floats], Dtw]) -> None:
        self.rules, self.capacity, self.dtw = rules, capacity, dtw
        self.patterns: list[Pattern] = []
        self.window: deque[Recent] = deque(maxlen=rules.window + 1)

    @property
    def stored_frames(self) -> int:
        return sum(len(pattern.template) for pattern in self.patterns)

    def take_in(self, number: int, values: Floats, ignored: Flags) -> list[Pattern]:
        """Gives the patterns that had to be forgotten."""
        self.window.append(current := Recent(number, values, ignored))
        self._recognise(self.patterns, [current])
        new = self._discover()
        self._recognise(new, self.window)
        self.patterns += new
        return self._forget(number)

    def _searches(self, parts: Sequence[Floats]) -> tuple[Dtw, Ints]:
        """Over the parts laid end to end, with each one's span."""
        edges = [0, *accumulate(map(len, parts))]
        return self.dtw(np.concatenate(parts)), np.array([*pairwise(edges)])

    def _recognise(self, patterns: Sequence[Pattern], utterances: Sequence[Recent]) -> None:
        """Each free stretch goes to the template that it matches best."""
        if not patterns:
            return
        parts = [*(p.template for p in patterns), *(recent.values for recent in utterances)]
        dtw, spans = self._searches(parts)
        home, which = np.divmod(np.arange(len(utterances) * len(patterns)), len(patterns))
        pairs = np.hstack([spans[which], spans[len(patterns) + home]])
        found = dtw.find_fragments(pairs, self.rules.fragment_thr)
        counts = np.array([len(patterns[k].tokens) for k in which[found.pair]])
        strain = found.distortion / (AVERAGED_SHARE + (1 - AVERAGED_SHARE) * 2 / counts)
        for k in np.argsort(strain, kind="stable")[: (strain < self.rules.fragment_thr).sum()]:
            pair = found.pair[k]
            begin, end = (found.spans[k, 2:] - pairs[pair, 2]).tolist()
            recent = utterances[home[pair]]
            span = begin, end
            if self.rules.long_enough(span) and recent.has_room(span, self.rules.min_points):
                self._add(patterns[which[pair]], recent, (begin, end), float(found.distortion[k]))

    def _discover(self) -> list[Pattern]:
        """A match between two free stretches founds a pattern."""
        current, shortest = self.window[-1], self.rules.min_points // 2
        free = [(recent, *span) for recent in self.window for span in recent.free(shortest)]
        own_parts = [k for k, (recent, _, _) in enumerate(free) if recent is current]
        if not own_parts:
            return []
        dtw, spans = self._searches([recent.values[a:b] for recent, a, b in free])
        which = np.array([(k, own) for own in own_parts for k in range(own + 1)])
        found = self.rules.segments(dtw, spans[which])
        moved = np.array([begin for _, begin, _ in free]) - spans[:, 0]
        found = found._replace(spans=found.spans + moved[which[found.pair]].repeat(2, axis=1))
        new = []
        for pair, other, own, distortion in sorted(rows_of(found), key=lambda row: row[3]):
            earlier = free[which[pair, 0]][0]
            if (
                distortion < self.rules.theta
                and earlier.has_room(other, self.rules.min_points)
                and current.has_room(own, self.rules.min_points)
            ):
                first = Token(earlier.number, *other, distortion)
                new.append(Pattern(earlier.values[slice(*other)].copy(), [first]))
                earlier.taken.append(other)
                self._add(new[-1], current, own, distortion)
        return new

    def _add(self, pattern: Pattern, recent: Recent, span: Span, distortion: float) -> None:
        """The template moves to the mean of its tokens, each warped onto it."""
        recent.taken.append(span)
        pattern.tokens.append(Token(recent.number, *span, distortion))
        template, values = pattern.template, recent.values[slice(*span)]
        dtw, spans = self._searches([template, values])
        rows, columns = dtw.trace_whole(spans).steps.T
        if len(rows):
            firsts = np.flatnonzero(np.diff(rows, prepend=-1))
            warped = np.add.reduceat(values[columns], firsts) / np.bincount(rows)[:, None]
            template += (warped - template) / len(pattern.tokens)

    def _forget(self, now: int) -> list[Pattern]:
        """Those that have occurred least often since they were found."""
        if self.capacity is None or len(self.patterns) <= self.capacity:
            return []
        ages = [now - pattern.tokens[0].utterance + len(self.window) for pattern in self.patterns]
        use = np.divide([len(pattern.tokens) for pattern in self.patterns], ages)
        lost = set(np.argsort(use, kind="stable")[: -self.capacity].tolist())
        forgotten = [self.patterns[k] for k in sorted(lost)]
        self.patterns = [pattern for k, pattern in enumerate(self.patterns) if k not in lost]
        return forgotten


class CorpusLearner:
    """Feeds a Memory from a corpus, and notes the tokens of what it forgets."""

    def __init__(self, memory: Memory, frames: Frames) -> None:
        self.memory, self.frames = memory, frames
        self.ignored = np.split(non_speech(frames, relative_loudness(frames)), frames.offsets[1:-1])
        self.forgotten: list[list[Token]] = []

    def _tokens(self) -> list[list[Token]]:
        return [*(pattern.tokens for pattern in self.memory.patterns), *self.forgotten]

    def take_in(self, utterance: int) -> None:
        lost = self.memory.take_in(utterance, self.frames[utterance], self.ignored[utterance])
        self.forgotten += [pattern.tokens for pattern in lost]

    def state(self) -> Arrays:
        templates = [pattern.template for pattern in self.memory.patterns]
        return {
            "templates": np.concatenate([self.frames.values[:0], *templates]),
            "lengths": np.array([len(template) for template in templates], np.int64),
            "tokens": np.array([(k, *t) for k, own in enumerate(self._tokens()) for t in own]),
        }

    def restore(self, state: Arrays, done: int) -> None:
        recent = range(max(0, done - self.memory.rules.window), done)
        window = {k: Recent(k, self.frames[k], self.ignored[k]) for k in recent}
        tokens: dict[float, list[Token]] = {}
        for k, utterance, begin, end, distortion in state["tokens"].tolist():
            token = Token(int(utterance), int(begin), int(end), distortion)
            tokens.setdefault(k, []).append(token)
            if token.utterance in window:
                window[token.utterance].taken.append(token[1:3])
        templates = np.split(state["templates"], np.cumsum(state["lengths"]))[:-1]
        self.memory.patterns = [*map(Pattern, templates, tokens.values(), strict=False)]
        self.forgotten = [*tokens.values()][len(templates) :]
        self.memory.window += window.values()

    def graph(self) -> MatchGraph:
        return graph_of(self._tokens(), self.memory.rules)


class Prototypes(Incremental):
    """Keeps one averaged template for each pattern, and no exemplars. Each utterance is matched
    against the templates, and what is left of it against a recency window."""

    capacity: int | None = Field(None, ge=1)
    """The most patterns to remember. The least used are forgotten. Default: no limit."""

    def memory(self, frames: Frames, context: Context) -> Memory:
        dtw = partial(
            Dtw, threads=context.threads, screen=self.screen, coarse=coarse_dims(frames.values)
        )
        return Memory(self.rules(frames, context), self.capacity, dtw)

    def cost(self, hours: float) -> float:
        return 5 * hours + 2 * hours**2

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        return learn_from_all(CorpusLearner(self.memory(frames, context), frames), frames, context)

"""Turns a recording's annotated intervals into utterances that share no audio."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from ..formats.document import Interval
from ..spans import Cover
from .speech_tiers import BACKCHANNEL_SHARE, is_ignored

# Annotators' tools round times, so neighbours may overlap by this many seconds unremarked.
OVERLAP_TOLERANCE = 0.011
LONGEST_TURN = 20.0


def less_ignored(intervals: Sequence[Interval]) -> list[Interval]:
    """Gives the speech, without the stretches that any tier marks as ignored."""
    ignored = Cover((i.start, i.end) for i in intervals if is_ignored(i.label))
    return [
        i._replace(start=start, end=end)
        for i in intervals
        if i.speech
        for start, end in (
            ignored.gaps((i.start, i.end)) if i.start < i.end else [(i.start, i.end)]
        )
    ]


def within_audio(intervals: Sequence[Interval], seconds: float) -> list[Interval]:
    """Clips them to the recording, and keeps once an utterance that two files give."""
    clipped = (
        i._replace(start=round(max(i.start, 0), 6), end=round(min(i.end, seconds), 6))
        for i in intervals
    )
    return list({(i.start, i.end, i.speaker, i.channel, i.speech): i for i in clipped}.values())


def _overlong(turns: Sequence[Interval]) -> set[Interval]:
    """Finds the turns that hold others, and too much of them to be speech over a backchannel."""
    ordered, found = sorted(turns, key=lambda turn: turn.start), set()
    starts = [turn.start for turn in ordered]
    for place, turn in enumerate(ordered):
        later = ordered[bisect_left(starts, turn.start) : bisect_left(starts, turn.end, place)]
        held = [
            t.end - t.start
            for t in later
            if t.end <= turn.end and t[1:3] != turn[1:3] and t.channel == turn.channel
        ]
        length = turn.end - turn.start
        if held and (
            length > LONGEST_TURN or (len(held) > 1 and sum(held) > BACKCHANNEL_SHARE * length)
        ):
            found.add(turn)
    return found


def without_overlaps(
    turns: Sequence[Interval], shortest: float
) -> tuple[list[Interval], list[Interval]]:
    """Gives the turns in order, and those that lost some audio.

    Shared audio would match itself, so it goes to the turn that began first. An overlong turn gets
    only what the others leave. A remnant under `shortest` seconds is dropped.
    """
    kept, clipped, overlong = [], [], _overlong(turns)
    taken: dict[int, Cover] = defaultdict(Cover)
    for turn in sorted(turns, key=lambda turn: (turn in overlong, turn.start, -turn.end)):
        span = turn.start, turn.end
        lost = taken[turn.channel].shared(span)
        if lost > OVERLAP_TOLERANCE:
            clipped.append(turn)
        for start, end in taken[turn.channel].gaps(span):
            if lost <= OVERLAP_TOLERANCE or end - start > shortest:
                kept.append(turn._replace(start=start, end=end))
                taken[turn.channel].add((start, end))
    return sorted(kept, key=lambda turn: turn.start), clipped

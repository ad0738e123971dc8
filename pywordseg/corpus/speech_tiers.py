"""Decides which tiers hold utterances.

A tier is speech unless it is an alignment of words or phones, or describes the speech of other
tiers. Its times and labels show that. Its name only confirms it, or says outright that it holds
words, phones or commentary.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from ..errors import Problem
from ..formats.document import Document, Interval
from ..formats.tiers import EXPORTED, interpret, is_role
from ..spans import Cover

# These follow from the pace of speech and are not tuned. Words last under this many seconds,
# phones under that many, and both follow each other with gaps under the third.
LONGEST_WORD, LONGEST_PHONE, LONGEST_GAP = 0.75, 0.21, 0.1
# Two tiers share an edge if its times agree to within this many seconds.
SAME_EDGE = 0.011
# Someone who cuts a translation by hand misses the edges by up to this many seconds.
SAME_TURN = 0.12
# A transcript has several characters for each second, and a title or a gesture has fewer.
TRANSCRIPT_PACE = 3.0
MOST = 0.8
# Backchannels fill less than this share of the turns that they lie in.
BACKCHANNEL_SHARE = 0.25

_EVENTS = (
    r"music|applause|laugh\w*|cough\w*|cr(?:y|ies|ying)|breath\w*|noises?|silence|pause|beep"
    r"|inaudible|blank.audio|non.?speech|no.?speech|ignored?|junk|untranscribed|not transcribed"
)
_NOT_SPEECH = re.compile(
    rf"(?:(?:[\[(<{{%*]+\s*(?:\w+ )?(?:{_EVENTS})(?: \w+)?\s*[\])>}}%*]+"
    r"|[♪♫]+|&=\S+|\([\d:.]+\)|\{(?:NS|LG|CG|BR|LS)\})[\s.]*)+"
    r"|(?:www|0|#|silent|silence|noise|non.?speech|no.?speech)\s*\.?",
    re.IGNORECASE,
)

is_ignored = re.compile(r"[\[(<{%]\s*(?:ignored?|junk)\s*[\])>}%]", re.IGNORECASE).fullmatch
"""Such a stretch is not used, whoever speaks in it."""

Use = Literal["utterances", "joined", "alignment", "none"]


class TierUse(NamedTuple):
    """Whether a tier gives utterances, and why."""

    tier: str
    use: Use
    """An alignment is gold, and is not used unless its units are joined into utterances."""
    reason: str


def marked(intervals: list[Interval], silences: Collection[str]) -> list[Interval]:
    """Notes which labels say that their stretch is not speech, ignored or untranscribed."""
    labels = {i.label for i in intervals if i.label}
    pauses = {name.casefold() for name in silences}
    silent = {
        label for label in labels if label.casefold() in pauses or _NOT_SPEECH.fullmatch(label)
    }
    return [i._replace(speech=False) if i.label in silent else i for i in intervals]


def _has_phrases(intervals: Sequence[Interval]) -> bool:
    return 2 * sum(" " in i.label for i in intervals) > len(intervals)


def _is_transcript(intervals: Sequence[Interval]) -> bool:
    return sum(len(i.label) for i in intervals) >= TRANSCRIPT_PACE * _length(intervals)


def _length(intervals: Sequence[Interval]) -> float:
    return sum(i.end - i.start for i in intervals)


def _tick(time: float) -> int:
    return round(time / SAME_EDGE)


def _ticks(time: float) -> range:
    return range(_tick(time) - 1, _tick(time) + 2)


def _share_equal(intervals: Sequence[Interval], others: Sequence[Interval], slack: float) -> float:
    """Gives the share of the intervals that have the same edges as one of the others."""
    spans = sorted((other.start, other.end) for other in others)

    def has_twin(i: Interval) -> bool:
        near = min(slack, (i.end - i.start) / 4)
        first, end = (bisect_left(spans, (i.start + shift, 0)) for shift in (-near, near))
        return any(abs(last - i.end) <= near for _, last in spans[first:end])

    return sum(map(has_twin, intervals)) / len(intervals)


def _share_inside(intervals: Sequence[Interval], others: Sequence[Interval]) -> float:
    cover = Cover((other.start, other.end) for other in others)
    return sum(cover.shared((i.start, i.end)) for i in intervals) / (_length(intervals) or 1)


def _runs_on(intervals: Sequence[Interval], fewest: int) -> bool:
    """Whether most intervals follow each other without a pause."""
    touching = sum(
        a.recording == b.recording and abs(b.start - a.end) < LONGEST_GAP
        for a, b in pairwise(sorted(intervals))
    )
    return touching >= max(len(intervals) / 2, fewest)


def aligned_units(intervals: Sequence[Interval], any_labels: bool = False) -> str:
    """Gives "words" or "phones" for short intervals that follow each other without pauses."""
    # A few short phrases may follow each other, but many are the glosses of words.
    if not _runs_on(intervals, 2 if any_labels or not _has_phrases(intervals) else 12):
        return ""
    seconds = median(i.end - i.start for i in intervals)
    return "phones" if seconds < LONGEST_PHONE else "words" if seconds < LONGEST_WORD else ""


def take_turns(document: Document, tiers: Collection[str]) -> bool:
    """Whether several tiers seldom overlap, as speakers do and one speaker's tiers do not."""
    spoken = [i for i in document.intervals if i.speech and i.tier in tiers]
    return len(tiers) > 1 and Cover(i[1:3] for i in spoken).length > MOST * _length(spoken)


def _copies_edges(intervals: Sequence[Interval], units: Sequence[Interval]) -> bool:
    """Whether a tier has the intervals of an alignment, or mostly cuts where its units meet."""
    meeting = (a.end for a, b in pairwise(sorted(units)) if abs(b.start - a.end) < SAME_EDGE)
    junctions = {tick for time in meeting for tick in _ticks(time)}
    cuts = sum(_tick(time) in junctions for i in intervals for time in (i.start, i.end))
    return _share_equal(intervals, units, 2 * SAME_EDGE) >= MOST or cuts > len(intervals)


class _Judge:
    def __init__(self, document: Document) -> None:
        self.document, self.verdicts = document, dict[str, TierUse]()
        self.spoken: dict[str, list[Interval]] = defaultdict(list)
        for interval in document.intervals:
            if interval.speech:
                self.spoken[interval.tier].append(interval)
        self.spanning: set[str] = set()

    def _decide(self, tier: str, use: Use, reason: str) -> None:
        self.verdicts[tier] = TierUse(tier, use, reason)

    def _open(self) -> list[str]:
        """Lists the undecided tiers. A dependent one counts only under a title or a paragraph."""
        return [
            tier
            for tier, header in self.document.tiers.items()
            if tier not in self.verdicts and (not header.parent or header.parent in self.spanning)
        ]

    def _alone(self, tier: str) -> None:
        role, own = interpret(tier).role, self.spoken[tier]
        if tier.startswith(EXPORTED):
            self._decide(tier, "none", "pywordseg wrote it")
        elif role == "commentary":
            self._decide(tier, "none", "its name says that it comments on the speech")
        elif not any(i.tier == tier for i in self.document.intervals):
            self._decide(tier, "none", "it has no labelled intervals")
        elif role in ("words", "phones") and (
            aligned_units(own, any_labels=True) or not _has_phrases(own)
        ):
            self._decide(tier, "alignment", f"it holds {role}, as its name says")
        elif units := aligned_units(own):
            self._decide(tier, "alignment", f"its intervals are as short and close as {units}")

    def _against_alignments(self, tier: str) -> None:
        if self.spoken[tier] and interpret(tier).role != "utterances":
            for other, (_, use, _) in list(self.verdicts.items()):
                if use == "alignment" and _copies_edges(self.spoken[tier], self.spoken[other]):
                    self._decide(tier, "alignment", f"it has the edges of '{other}'")
                    return
                if use == "alignment" and self._marks_parts(tier, self.spoken[other]):
                    self._decide(tier, "none", f"it marks a few stretches of '{other}'")
                    return

    def _marks_parts(self, tier: str, units: list[Interval]) -> bool:
        own, everyone = self.spoken[tier], [i for each in self._open() for i in self.spoken[each]]
        is_plain = not (self.document.tiers[tier].participant or _has_phrases(own))
        return (
            is_plain and _share_inside(own, units) >= MOST and _share_inside(units, everyone) < 0.5
        )

    def _against_speech(self, tier: str) -> None:
        own, header = self.spoken[tier], self.document.tiers[tier]
        rivals = [other for other in self._open() if other != tier and self.spoken[other]]
        # The speakers of a FLEx text may hang under its title.
        children = [
            other
            for other, (participant, parent) in self.document.tiers.items()
            if parent == tier and participant and not header.participant
        ]
        others = [i for other in rivals or children for i in self.spoken[other]]
        if not (own and others):
            return
        role, speaker = interpret(tier)
        for other in rivals:
            if role == "unknown" and speaker and interpret(other) == ("utterances", speaker):
                self._decide(tier, "none", f"'{other}' holds what {speaker} says")
                return
            if _share_equal(own, self.spoken[other], SAME_TURN) >= MOST:
                self._decide(tier, "none", f"it has the times of '{other}'")
                return
        transcripts = [
            i for other in rivals if _is_transcript(self.spoken[other]) for i in self.spoken[other]
        ]
        is_sparse = all(i.label for i in own) and not _is_transcript(own)
        if is_sparse and _runs_on(own, 1) and _share_inside(transcripts, own) > 0.5:
            self._decide(tier, "none", "it codes the time in which others speak")
        elif header.participant or is_role(speaker):
            return  # A mother talks over her child, and the child's turns then lie in hers.
        elif _share_inside(others, own) >= MOST and len(others) >= 2 * len(own):
            self._spans(tier, rivals, _share_inside(own, others))
        elif (
            _share_inside(own, others) > 0.95
            and _share_inside(others, own) > BACKCHANNEL_SHARE
            and len(own) > 2
            and not (role == "utterances" or _has_phrases(own))
        ):
            self._decide(tier, "none", "it marks parts of the other tiers' speech")

    def _spans(self, tier: str, rivals: list[str], filled: float) -> None:
        """`filled` is the share of the tier that the others fill."""
        is_named = interpret(tier).role == "utterances"
        if not (_is_transcript(self.spoken[tier]) or (is_named and filled < BACKCHANNEL_SHARE)):
            self.spanning.add(tier)
            self._decide(tier, "none", "it spans the other tiers")
        elif filled > 2 * BACKCHANNEL_SHARE and rivals:
            self._decide(tier, "none", "it is unclear whether this or the tiers in it are speech")
            message = (
                f"the tier '{tier}' spans '{rivals[0]}', and both read like speech. Choose with "
                "--tier."
            )
            self.document.problems.append(Problem(message, self.document.path))

    def _beside_speech(self, tier: str, speech: list[Interval]) -> None:
        """Short intervals that take turns with the other speakers are one more, such as a baby."""
        if (
            speech
            and interpret(tier).role == "unknown"
            and _share_inside(self.spoken[tier], speech) < 0.5
        ):
            self._decide(tier, "joined", "its short intervals take turns with the other speakers")

    def _doubt(self, tier: str) -> tuple[bool, bool, int]:
        """Of two tiers with the same times, the one that is least like a speaker's goes."""
        header, place = self.document.tiers[tier], list(self.document.tiers).index(tier)
        return interpret(tier).role == "utterances", bool(header.participant), -place

    def judge(self) -> list[TierUse]:
        judged: set[str] = set()
        while fresh := [tier for tier in self._open() if tier not in judged]:
            judged.update(fresh)
            for test in (self._alone, self._against_alignments, self._against_speech):
                for tier in sorted(fresh, key=self._doubt):
                    if tier not in self.verdicts:
                        test(tier)
        speech = [interval for tier in self._open() for interval in self.spoken[tier]]
        for tier in [tier for tier, verdict in self.verdicts.items() if verdict.use == "alignment"]:
            self._beside_speech(tier, speech)
        for tier in self._open():
            if self.spoken[tier]:
                self._decide(tier, "utterances", "it holds utterances")
            else:
                self._decide(tier, "utterances", "all of it is marked as not speech")
        return [
            self.verdicts.get(tier) or TierUse(tier, "none", f"it depends on '{header.parent}'")
            for tier, header in self.document.tiers.items()
        ]


def judge_tiers(document: Document) -> list[TierUse]:
    """Gives a verdict on every tier. Where one is unclear, the document gains an error."""
    return _Judge(document).judge()

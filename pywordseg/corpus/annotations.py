"""Reads who spoke when from the annotation files, and gives it to the recordings."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, OptionError, Problem, some
from ..formats.document import Document, Interval, read_document
from ..formats.tiers import interpret
from .annotation_files import AnnotationFile
from .files import absolute
from .placement import Placement, inside
from .selection import Selection
from .speakers import tier_speakers
from .speech_tiers import TierUse, Use, aligned_units, is_ignored, judge_tiers, marked, take_turns

# A file with more than this share of its times outside the audio is about something else.
MOST_OUTSIDE = 0.5


class Annotation(NamedTuple):
    """One file's intervals in one recording. Those that are not speech are there to be avoided."""

    document: Document
    intervals: list[Interval]


class Annotations(NamedTuple):
    by_recording: dict[int, list[Annotation]]
    """A recording whose file is unreadable has an annotation without intervals."""
    tiers: dict[Path, list[TierUse]]


def _joined(units: list[Interval], pause: float) -> list[Interval]:
    """Runs each speaker's words or phones together into utterances."""
    joined: list[Interval] = []
    for unit in sorted(units, key=lambda unit: (unit.recording, unit.speaker, unit.start)):
        last = joined[-1] if joined else None
        same = last and (last.recording, last.speaker) == (unit.recording, unit.speaker)
        if last and same and unit.start - last.end < pause:
            joined[-1] = last._replace(end=max(unit.end, last.end))
        else:
            joined.append(unit._replace(label=""))
    return joined


def _use_by_name(tier: str) -> Use:
    return "joined" if interpret(tier).role in ("words", "phones") else "utterances"


def _chosen_tiers(document: Document, selection: Selection) -> list[TierUse]:
    earlier = len(document.problems)
    verdicts = judge_tiers(document)
    if selection.tiers:
        del document.problems[earlier:]  # The user has settled what was unclear.
        return [
            TierUse(v.tier, _use_by_name(v.tier), "--tier names it")
            if v.tier in selection.tiers
            else TierUse(v.tier, "none", "--tier leaves it out")
            for v in verdicts
        ]
    if any(verdict.use == "utterances" for verdict in verdicts):
        return verdicts
    # An alignment is gold. It reaches a run only as the utterances that it adds up to, and only if
    # the user hands it over or nothing else says who spoke.
    aligned = [verdict.tier for verdict in verdicts if verdict.use == "alignment"]
    named = {
        role: [t for t in aligned if interpret(t).role == role] for role in ("words", "phones")
    }
    joined = [
        tier
        for tier in named["words"] or named["phones"] or aligned
        if selection.segments
        or document.tiers[tier].participant
        or (interpret(tier).role in named and interpret(tier).speaker)
        or take_turns(document, aligned)
    ]
    return [v._replace(use="joined") if v.tier in joined else v for v in verdicts]


def _tier_intervals(
    document: Document, uses: list[TierUse], selection: Selection, pause: float
) -> list[Interval]:
    used = {each.tier: each.use for each in uses if each.use in ("utterances", "joined")}
    speakers, intervals = tier_speakers(document, used), []
    for tier in document.tiers:
        own = [i._replace(speaker=speakers[tier]) for i in document.intervals if i.tier == tier]
        role, spoken = interpret(tier).role, [i for i in own if i.speech]
        if tier not in used:
            # Speech that --tier leaves out must not come back by detection.
            if selection.tiers and role != "commentary":
                intervals += [i._replace(speech=False) for i in own]
            elif used:
                intervals += [i for i in own if is_ignored(i.label)]
        elif used[tier] == "joined":
            is_named = role != "unknown" or document.tiers[tier].participant
            unnamed = not (is_named or take_turns(document, used))
            intervals += [i._replace(speaker="") if unnamed else i for i in _joined(spoken, pause)]
        else:
            intervals += own
    return intervals


def _plain_intervals(document: Document, selection: Selection, pause: float) -> list[Interval]:
    """Gives the intervals of a format that has no tiers."""
    intervals = document.intervals
    if document.path.suffix.lower() == ".rttm" and "SPEECH" not in selection.speakers:
        # Voice type classifiers mark all speech once more, under this name.
        intervals = [i for i in intervals if i.speaker != "SPEECH"] or intervals
    spoken = [i for i in intervals if i.speech]
    if not selection.segments and any(re.fullmatch(r"cluster \d+", i.label) for i in spoken):
        return []  # This is an export that was copied without its ledger.
    if selection.segments or not (units := aligned_units(spoken)):
        return intervals
    if any(i.speaker for i in spoken):
        if not any(i.label for i in spoken):
            return intervals  # A diariser's turns can be as short as words.
        return _joined(spoken, pause) + [i for i in intervals if not i.speech]
    document.warn(f"this looks like an alignment of {units}, which is gold, so it is not used.")
    return []


def _rivals(first: Annotation, second: Annotation) -> bool:
    """Whether two files cover one stretch of time, and cut it differently."""
    a, b = (
        {(round(i.start, 2), round(i.end, 2)) for i in each.intervals if i.speech}
        for each in (first, second)
    )
    return a != b and max(min(a)[0], min(b)[0]) < min(max(a)[1], max(b)[1])


def _first_choice(
    name: str, ranked: list[tuple[int, Annotation]], selection: Selection, problems: list[Problem]
) -> list[Annotation]:
    """Picks the files that cut one recording."""

    def order(rank: int, annotation: Annotation) -> tuple[bool, bool, int]:
        return rank > 0, rank > 0 and not any(i.speaker for i in annotation.intervals), rank

    best = min(order(*each) for each in ranked)
    own = [each[1] for each in ranked if order(*each) == best]
    timed = [annotation for annotation in own if any(i.speech for i in annotation.intervals)]
    timed.sort(key=lambda annotation: min(i.start for i in annotation.intervals if i.speech))
    for first, second in pairwise(timed):
        if not selection.segments and _rivals(first, second):
            message = (
                f"this and {first.document.path} cut {name} differently. Choose with --segments."
            )
            problems.append(Problem(message, second.document.path))
            return [Annotation(second.document, [])]
    return own


def read_annotations(
    files: Sequence[AnnotationFile],
    placement: Placement,
    selection: Selection,
    pause: float,
    problems: list[Problem],
) -> Annotations:
    ranked: dict[int, list[tuple[int, Annotation]]] = defaultdict(list)
    tiers: dict[Path, list[TierUse]] = {}
    documents, strays = [], []
    for path, form, depth in files:
        document = read_document(path, form.reader)
        document.intervals = marked(document.intervals, selection.silences)
        if document.tiers:
            tiers[path] = _chosen_tiers(document, selection)
            document.intervals = _tier_intervals(document, tiers[path], selection, pause)
        else:
            document.intervals = _plain_intervals(document, selection, pause)
        chosen = len(files) == 1 and path in map(absolute, selection.segments)
        placed, unmatched = placement.place(document, depth, chosen)
        if form.guessed and not placed and not selection.segments:
            tiers.pop(path, None)
            continue
        for k, intervals in placed.items():
            own = inside(document, intervals, placement.recordings[k], MOST_OUTSIDE)
            if own or selection.tiers or any(problem.error for problem in document.problems):
                ranked[k].append((form.rank, Annotation(document, own)))
        if document.intervals and not any(i.speech for i in document.intervals):
            document.warn(
                "all of its intervals are marked as not speech, ignored or untranscribed."
            )
        if unmatched and document.intervals:
            strays += unmatched
            document.warn(f"the corpus has no recording {some(unmatched)}.")
        documents.append(document)
    known = dict.fromkeys(each.tier for uses in tiers.values() for each in uses)
    if missing := [tier for tier in selection.tiers if tier not in known]:
        raise OptionError(
            f"No file has a tier '{missing[0]}'. The tiers: {some(known, 20) or 'none'}."
        )
    by_recording = {
        k: _first_choice(placement.recordings[k].id, own, selection, problems)
        for k, own in ranked.items()
    }
    outranked = {a.document.path for own in ranked.values() for rank, a in own if rank}
    outranked -= {a.document.path for own in by_recording.values() for a in own}
    problems += [p for d in documents if d.path not in outranked for p in d.problems]
    if outranked:
        names = some(sorted(path.name for path in outranked))
        message = f"Passed over for other annotations of the same recordings: {names}."
        problems.append(Problem(message, error=False))
    if selection.segments and not ranked and not any(problem.error for problem in problems):
        raise InputError(
            f"The segments match no recording. They name {some(strays, 3) or 'no utterances'}; "
            f"the recordings are {some((r.id for r in placement.recordings), 3)}."
        )
    return Annotations(by_recording, {p: uses for p, uses in tiers.items() if p not in outranked})

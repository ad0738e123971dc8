"""Settles what a run will hear, and finds every problem that can be found without hearing it."""

import hashlib
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import audio
from .annotations import Annotation, read_annotations
from .context import Context
from .data import Corpus, Recording, Utterance
from .discovery import Source, find_sources
from .errors import InputError, OptionError, some
from .formats.document import Interval, Problem
from .formats.text import reading
from .pairing import Pairing
from .selection import Selection
from .speech import SpeechDetector

LISTED_ERRORS, LISTED_WARNINGS = 200, 10
# Annotators' tools round times, so neighbours may overlap by this many seconds unremarked.
OVERLAP_TOLERANCE = 0.011

log = logging.getLogger("pywordseg")


@dataclass(frozen=True)
class Survey:
    corpus: Corpus
    """A recording that is left to speech detection has one utterance, from end to end."""
    annotations: dict[str, list[Path]]
    """The files that each annotated recording's utterances come from, by its id."""
    skipped: dict[Path, str]
    """The recordings that will not be heard, and why."""
    problems: list[Problem]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.error]

    def describe(self) -> str:
        files = {file for files in self.annotations.values() for file in files}
        kinds = Counter(file.suffix or file.name for file in files)
        listed = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
        detected = len(self.corpus.recordings) - len(self.annotations)
        parts = [f"from annotations ({listed}) in {len(self.annotations)}"] * bool(files)
        parts += [f"from speech detection in {detected}"] * bool(detected)
        return (
            f"{len(self.corpus.recordings)} recordings. Utterances: {', '.join(parts) or 'none'}. "
            f"Speakers: {some(self.corpus.speakers, 8) or 'none'}."
        )


def report(problems: Sequence[Problem], skip_bad: bool, offer_skipping: bool = True) -> None:
    """Raises one error that lists them all, or logs them."""
    errors = [str(problem) for problem in problems if problem.error]
    if errors and not skip_bad:
        more = len(errors) - LISTED_ERRORS
        rest = [f"`pywordseg check` lists {more} more."] * (more > 0)
        remedy = ["--skip-bad goes on without what cannot be read."] * offer_skipping
        raise InputError("\n".join([*errors[:LISTED_ERRORS], *rest, *remedy]))
    lines = [f"Skipped: {error}" for error in errors] + [str(p) for p in problems if not p.error]
    for line in lines[:LISTED_WARNINGS]:
        log.warning("%s", line)
    if len(lines) > LISTED_WARNINGS:
        log.warning("`pywordseg check` lists %d more warnings.", len(lines) - LISTED_WARNINGS)


def file_hash(path: Path) -> str:
    with reading(path, 1 << 60), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _open(source: Source, features: Any, hashed: bool) -> tuple[Recording, int] | Problem:
    """The recording, and its number of channels."""
    try:
        recording, channels = Recording(source.id, source.path), 1
        digest = file_hash(source.path) if hashed else ""
        if audio.is_audio(source.path):
            duration, _, channels = audio.read_header(source.path)
            recording = recording._replace(duration=duration)
        if hasattr(features, "inspect"):
            recording = features.inspect(recording)
        return recording._replace(sha256=digest), channels
    except InputError as error:
        return Problem.of(error, source.path)


def _apart(turns: list[Interval], shortest: float) -> tuple[list[Interval], list[Interval]]:
    """Shared audio would match itself, so it stays with whoever began first. Also gives the turns
    that lost by it."""
    kept, clipped = [], []
    reached: dict[int, float] = defaultdict(float)
    for turn in sorted(turns, key=lambda turn: (turn.start, -turn.end)):
        start = max(turn.start, reached[turn.channel])
        overlaps = start - turn.start > OVERLAP_TOLERANCE
        clipped += [turn] * overlaps
        if turn.end - start > (shortest if overlaps else 0):
            kept.append(turn._replace(start=start))
            reached[turn.channel] = turn.end
    return kept, clipped


def _turns(
    source: Source, seconds: float, annotations: list[Annotation], shared_roles: set[str]
) -> list[Interval]:
    turns = []
    for document, intervals in annotations:
        for i in intervals:
            speaker = i.speaker or source.speaker
            if document.roles and i.speaker in shared_roles:
                speaker = f"{source.speaker}/{speaker}"
            span = round(max(i.start, 0), 6), round(min(i.end, seconds), 6)
            turns.append(i._replace(start=span[0], end=span[1], speaker=speaker))
    # Two files, or two tiers, often give one utterance twice.
    return list({(t.start, t.end, t.speaker, t.channel): t for t in turns}.values())


def _shared_roles(sources: Sequence[Source], annotations: dict[int, list[Annotation]]) -> set[str]:
    """The MOT of one speaker folder is not the MOT of another."""
    homes = {
        (interval.speaker, sources[k].speaker)
        for k, own in annotations.items()
        for annotation in own
        if annotation.document.roles
        for interval in annotation.intervals
    }
    return {role for role, count in Counter(role for role, _ in homes).items() if count > 1}


def survey(
    paths: Sequence[Path],
    selection: Selection,
    speech: SpeechDetector,
    features: Any,
    context: Context,
    hashed: bool = True,
) -> Survey:
    sources, beside, problems = find_sources(paths, getattr(features, "stored", None))
    opened = context.map(lambda source: _open(source, features, hashed), sources)
    known = [
        Recording(source.id, source.path) if isinstance(each, Problem) else each[0]
        for source, each in zip(sources, opened, strict=True)
    ]
    problems += [each for each in opened if isinstance(each, Problem)]
    pairing = Pairing(known, selection.offset)
    annotations = read_annotations(beside, pairing, selection, speech.min_pause, problems)
    shared_roles = _shared_roles(sources, annotations)
    annotated = {sources[k].path.with_suffix("") for k in annotations}

    recordings: list[Recording] = []
    utterances: list[Utterance] = []
    used: dict[str, list[Path]] = {}
    skipped: dict[Path, str] = {}
    speakers: dict[str, None] = {}
    for k, (source, each) in enumerate(zip(sources, opened, strict=True)):
        if isinstance(each, Problem):
            skipped[source.path] = "it cannot be read"
            continue
        (recording, channels), own = each, annotations.get(k, [])
        turns = _turns(source, recording.duration, own, shared_roles)
        if not (own or selection.segments or source.path.with_suffix("") in annotated):
            turns = [Interval("", 0, recording.duration, speaker=source.speaker)]
        speakers |= dict.fromkeys(turn.speaker for turn in turns)
        wanted = [
            turn._replace(channel=selection.channel or turn.channel)
            for turn in turns
            if not selection.speakers or _names(turn.speaker, source) & {*selection.speakers}
        ]
        if (channel := max((turn.channel for turn in wanted), default=0)) > channels:
            problems.append(Problem(f"it has no channel {channel}, only {channels}.", source.path))
            skipped[source.path] = "it lacks the channel"
            continue
        if not wanted:
            skipped[source.path] = "no chosen speaker is in it" if turns else "it has no utterances"
            continue
        if own:
            used[recording.id] = [annotation.document.path for annotation in own]
            if empty := [turn for turn in wanted if turn.start == turn.end]:
                message = f"{len(empty)} utterances have no length, and are left out."
                problems.append(Problem(message, own[0].document.path, empty[0].line, False))
            wanted, clipped = _apart(wanted, speech.min_utterance)
            if clipped:
                message = (
                    f"{len(clipped)} utterances overlap an earlier one, first at "
                    f"{clipped[0].start:.2f} s. Shared audio is heard once, as the earlier's."
                )
                problems.append(Problem(message, own[0].document.path, clipped[0].line, False))
        utterances += [
            Utterance(len(recordings), t.start, t.end, t.speaker, t.channel) for t in wanted
        ]
        recordings.append(recording)

    heard = {name for speaker in speakers for name in (speaker, *speaker.split("/"))}
    stopped = any(problem.error for problem in problems) and not selection.skip_bad
    if not stopped and (missing := [name for name in selection.speakers if name not in heard]):
        raise OptionError(f"There is no speaker '{missing[0]}'. Speakers: {some(speakers, 20)}.")
    if silent := [path.name for path, why in skipped.items() if why == "it has no utterances"]:
        message = (
            f"These recordings have no annotated utterances, and are left out: {some(silent)}."
        )
        problems.append(Problem(message, error=False))
    if used and (bare := [recording.id for recording in recordings if recording.id not in used]):
        message = f"These recordings have no annotation, so speech is detected: {some(bare)}."
        problems.append(Problem(message, error=False))
    return Survey(Corpus(tuple(recordings), tuple(utterances)), used, skipped, problems)


def _names(speaker: str, source: Source) -> set[str]:
    """What --speaker may call a speaker: "c1/MOT" is also "MOT"."""
    return {speaker, speaker.removeprefix(f"{source.speaker}/")}

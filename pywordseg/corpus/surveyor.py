"""Settles which speech a run will use, and finds every problem that shows before it is decoded."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..audio import decode
from ..audio.vad import Vad
from ..data import Corpus, Recording, Utterance
from ..errors import InputError, OptionError, Problem, counted, some
from ..formats.document import Interval
from ..parallel.context import Context
from ..plugin.protocols import Features, Inspects, ReadsStored
from ..spans import Cover
from ..storage.checksums import file_hash
from . import annotation_files
from .annotations import Annotation, read_annotations
from .channels import own_channels
from .files import Source, find_sources
from .placement import Placement
from .selection import Selection
from .speakers import aliases, with_speakers
from .speech_tiers import TierUse
from .survey import Survey
from .turns import less_ignored, within_audio, without_overlaps

NO_UTTERANCES = "it has no utterances"
# Annotations that pass over more than this share of their audio are probably unfinished.
USUAL_UNANNOTATED = 0.5


class _Opened(NamedTuple):
    recording: Recording
    channels: int
    """It is 0 for a file that cannot be read."""
    problems: list[Problem]


def _open(source: Source, features: Features, hashed: bool) -> _Opened:
    recording, channels, problems = Recording(source.id, source.path), 1, []
    try:
        if decode.is_audio(source.path):
            duration, rate, channels, cut_short = decode.read_header(source.path)
            recording = recording._replace(duration=duration, rate=rate)
            if cut_short:
                message = f"this file is cut short or damaged. Its {duration:.2f} s are used."
                problems.append(Problem(message, source.path, error=False))
        if isinstance(features, Inspects):
            recording = features.inspect(recording)
        digest = file_hash(source.path) if hashed else ""
        return _Opened(recording._replace(sha256=digest), channels, problems)
    except InputError as error:
        problem = error.problem._replace(file=error.problem.file or source.path)
        return _Opened(Recording(source.id, source.path), 0, [problem])


def _with_channels(opened: _Opened, turns: list[Interval], selection: Selection) -> list[Interval]:
    if selection.channel:
        return [turn._replace(channel=selection.channel) for turn in turns]
    if any(turn.channel for turn in turns):
        mixed_down = opened.channels == 1 and len({turn.channel for turn in turns}) > 1
        return [turn._replace(channel=0) for turn in turns] if mixed_down else turns
    try:
        channels = own_channels(opened.recording, opened.channels, turns)
    except InputError:
        return turns  # Decoding it for the run will say what is wrong.
    return [turn._replace(channel=channels.get(turn.speaker, 0)) for turn in turns]


class _Surveyor:
    """Goes through the recordings one by one."""

    def __init__(self, selection: Selection, vad: Vad, problems: list[Problem]) -> None:
        self.selection, self.shortest, self.problems = selection, vad.min_utterance, problems
        self.recordings: list[Recording] = []
        self.utterances: list[Utterance] = []
        self.to_detect: set[Utterance] = set()
        self.annotations: dict[str, list[Path]] = {}
        self.unannotated: dict[str, float] = {}
        self.skipped: dict[Path, str] = {}
        self.speakers: dict[str, None] = {}

    def _wanted(self, turns: list[Interval]) -> list[Interval]:
        self.speakers |= dict.fromkeys(turn.speaker for turn in turns)
        chosen = set(self.selection.speakers)
        return [turn for turn in turns if not chosen or aliases(turn.speaker) & chosen]

    def _apart(self, turns: list[Interval], path: Path) -> list[Interval]:
        if empty := [turn for turn in turns if turn.start == turn.end]:
            message = f"left out for having no length: {counted(len(empty), 'utterance')}."
            self.problems.append(Problem(message, path, empty[0].line, error=False))
        turns, clipped = without_overlaps(turns, self.shortest)
        if clipped:
            message = (
                f"overlap is used once, which shortens {counted(len(clipped), 'utterance')}"
                f", first at {clipped[0].start:.2f} s."
            )
            self.problems.append(Problem(message, path, clipped[0].line, error=False))
        return turns

    def add(
        self,
        source: Source,
        opened: _Opened,
        own: Sequence[Annotation],
        intervals: list[Interval],
        detect: bool,
    ) -> None:
        """With `detect`, what no interval covers is left to speech detection."""
        recording = opened.recording
        intervals = within_audio(intervals, recording.duration)
        spoken = _with_channels(opened, less_ignored(intervals), self.selection)
        gaps = Cover((i.start, i.end) for i in intervals).gaps((0, recording.duration))
        rest = [
            Interval("", start, end, speaker=source.speaker, channel=self.selection.channel)
            for start, end in (gaps if own else [(0, recording.duration)])
            if detect and (not own or end - start >= self.shortest)
        ]
        turns, detected = self._wanted(spoken), self._wanted(rest)
        if (channel := max((t.channel for t in turns + detected), default=0)) > opened.channels:
            message = f"it has no channel {channel}, only {opened.channels}."
            self.problems.append(Problem(message, source.path))
            self.skipped[source.path] = "it lacks the channel"
            return
        if not (turns or detected):
            self.skipped[source.path] = (
                "no chosen speaker is in it" if spoken or rest else NO_UTTERANCES
            )
            return
        if own:
            self.annotations[recording.id] = [annotation.document.path for annotation in own]
            turns = self._apart(turns, own[0].document.path)
            if not detect:
                self.unannotated[recording.id] = sum(end - start for start, end in gaps)
        annotated, undetected = (
            [Utterance(len(self.recordings), t.start, t.end, t.speaker, t.channel) for t in each]
            for each in (turns, detected)
        )
        self.utterances += sorted(annotated + undetected, key=lambda utterance: utterance.start)
        self.to_detect.update(undetected)
        self.recordings.append(recording)

    def _warn(self, message: str) -> None:
        self.problems.append(Problem(message, error=False))

    def finish(self, tiers: dict[Path, list[TierUse]]) -> Survey:
        known = {name for speaker in self.speakers for name in aliases(speaker)}
        stopped = any(problem.error for problem in self.problems) and not self.selection.skip_bad
        if not stopped and (missing := [n for n in self.selection.speakers if n not in known]):
            listed = some(self.speakers, 20)
            raise OptionError(f"There is no speaker '{missing[0]}'. Speakers: {listed}.")
        if silent := [path.name for path, why in self.skipped.items() if why == NO_UTTERANCES]:
            self._warn(
                f"These recordings have no annotated speech, and are left out: {some(silent)}."
            )
        bare = [r.id for r in self.recordings if r.id not in self.annotations]
        if self.annotations and bare:
            self._warn(f"These recordings have no annotation, so speech is detected: {some(bare)}.")
        whole = sum(r.duration for r in self.recordings if r.id in self.unannotated)
        if (left_out := sum(self.unannotated.values())) > max(USUAL_UNANNOTATED * whole, 3):
            self._warn(
                f"The annotations leave out {left_out / 60:.1f} of {whole / 60:.1f} minutes. "
                "--detect-rest detects the speech there too."
            )
        return Survey(
            Corpus(tuple(self.recordings), tuple(self.utterances)),
            self.annotations,
            self.skipped,
            self.problems,
            tiers,
            frozenset(self.to_detect),
            self.unannotated,
        )


def survey_corpus(
    paths: Sequence[Path],
    selection: Selection,
    vad: Vad,
    features: Features,
    context: Context,
    hashed: bool = True,
) -> Survey:
    stored = features.stored if isinstance(features, ReadsStored) else None
    sources, beside, problems = find_sources(paths, stored)
    opened = context.map(lambda source: _open(source, features, hashed), sources)
    problems += [problem for each in opened for problem in each.problems]
    files = annotation_files.given(selection.segments) or annotation_files.among(beside, paths)
    placement = Placement([each.recording for each in opened], selection.offset)
    annotations, tiers = read_annotations(files, placement, selection, vad.min_pause, problems)
    intervals = with_speakers(sources, annotations)
    annotated = {sources[k].path.with_suffix("") for k in annotations}
    surveyor = _Surveyor(selection, vad, problems)
    for k, (source, each) in enumerate(zip(sources, opened, strict=True)):
        own = annotations.get(k, [])
        if not each.channels:
            surveyor.skipped[source.path] = "it cannot be read"
        elif own:
            # An unreadable file may hold what must not be used, so nothing is detected there.
            readable = not any(p.error for annotation in own for p in annotation.document.problems)
            surveyor.add(source, each, own, intervals[k], selection.detect_rest and readable)
        else:
            is_twin = source.path.with_suffix("") in annotated
            detect = not is_twin and (selection.detect_rest or not selection.segments)
            surveyor.add(source, each, own, [], detect)
    return surveyor.finish(tiers)

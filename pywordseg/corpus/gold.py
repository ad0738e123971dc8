"""Reads gold words and phones into an Alignment."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from ..data import SILENCE, Alignment, Corpus, Recording, Tier
from ..errors import InputError, Problem, some
from ..formats.document import Document, Interval
from ..formats.text import clean_name
from ..spans import Cover, intersection_over_union
from .files import absolute, depth_below
from .gold_files import gold_files, read_gold_file
from .placement import END_TOLERANCE, FEWEST_UNITS, Placement, inside
from .selection import Selection
from .speakers import aliases
from .turns import OVERLAP_TOLERANCE

# Words and phones that typically last more or fewer seconds than these are timed in another unit.
LONGEST_UNIT, SHORTEST_UNIT = 5.0, 0.009
# Gold is of other audio if it runs this many times as long as most of three recordings or more.
OVERRUN = 1.25
TWINS = 0.8

Unit = tuple[float, float, str]
"""A word or a phone: its start, end and label."""
Tracks = dict[tuple[str, str], dict[Unit, Path]]
"""Units by recording and speaker, each with the file that it is from."""


def _without_overlaps(units: Iterable[Unit]) -> Iterator[Unit]:
    reached = -np.inf
    for unit in sorted(units):
        if unit[0] >= reached - OVERLAP_TOLERANCE:
            reached = unit[1]
            yield unit


def _without_twins(units: Iterable[Unit]) -> Iterator[Unit]:
    """Two files may give one word with its times rounded differently."""
    last = None
    for unit in sorted(units):
        if last is None or intersection_over_union(last[:2], unit[:2]) < TWINS:
            yield (last := unit)


def _check_overlaps(name: str, tracks: Tracks, problems: list[Problem]) -> None:
    """Two words may share a phone, and a speaker's turns may overlap a little. More overlap than
    that is a second alignment."""
    for (recording, _), units in tracks.items():
        if not (lost := units.keys() - _without_overlaps(units)):
            continue
        start, _, label = first = min(lost)
        message = f"gold {name} of {recording} overlap, first '{label}' at {start} s"
        if len(lost) > len(units) / 5 and (len(set(units.values())) > 1 or len(lost) > 3):
            remedy = (
                ". Give one alignment of each recording. A CTM file of phones needs 'phones' in "
                "its name, and .lab files of words need 'words' in their folder's."
            )
            problems.append(Problem(message + remedy, units[first]))
        elif name == "phones":
            message += f". The later of each two is left out, {len(lost)} in all."
            problems.append(Problem(message, units[first], error=False))


def _speakers_by_name(corpus: Corpus) -> dict[tuple[str, str], str]:
    """Maps each name that the gold may have for a speaker of a recording to the run's name."""
    names: dict[tuple[str, str], str] = {}
    for u in corpus.utterances:
        for name in (*aliases(u.speaker), f"channel {u.channel}"):
            names[corpus.recordings[u.recording].id, name] = u.speaker
    return names


def _for_speakers(tracks: Tracks, names: dict[tuple[str, str], str]) -> Tracks:
    """Names the gold's speakers as the run does, and keeps those alone. Where the run has none of
    a recording's gold speakers, they make one track."""
    renamed: Tracks = defaultdict(dict)
    told_apart = {recording for recording, speaker in tracks if (recording, speaker) in names}
    for key, units in tracks.items():
        if key in names:
            renamed[key[0], names[key]] |= units
        elif not key[1]:
            renamed[key] |= units
        elif key[0] not in told_apart:
            renamed[key[0], ""] |= {
                unit: file for unit, file in units.items() if unit[2] != SILENCE
            }
    return renamed


def _within_utterances(tracks: Tracks, corpus: Corpus) -> None:
    """Of gold that names no speakers, keeps what lies in the chosen speakers' utterances."""
    covers: dict[str, Cover] = defaultdict(Cover)
    for u in corpus.utterances:
        covers[corpus.recordings[u.recording].id].add((u.start, u.end))
    for (recording, speaker), units in tracks.items():
        if not speaker:
            tracks[recording, speaker] = {
                unit: file
                for unit, file in units.items()
                if 2 * covers[recording].shared(unit[:2]) >= unit[1] - unit[0]
            }


def _tier(name: str, tracks: Tracks, keys: list[tuple[str, str]]) -> Tier:
    arrange = _without_twins if name == "words" else _without_overlaps
    rows = [(k, *unit) for k, key in enumerate(keys) for unit in arrange(tracks.get(key, ()))]
    labels = {label: k for k, label in enumerate(sorted({row[3] for row in rows}))}
    return Tier(
        np.array([row[0] for row in rows], np.int64),
        np.array([row[1] for row in rows], np.float64),
        np.array([row[2] for row in rows], np.float64),
        np.array([labels[row[3]] for row in rows], np.int64),
        tuple(labels),
    )


def _has_wrong_unit(document: Document, units: list[Interval], recording: Recording) -> bool:
    seconds = median([i.end - i.start for i in units if i.label != SILENCE] or [1])
    overruns = recording.duration < max(i.end for i in units) - END_TOLERANCE
    is_many = len(units) >= FEWEST_UNITS
    if seconds > LONGEST_UNIT and overruns and (recording.duration or is_many):
        message = (
            f"this gold lies past the end of {recording.id}, and has units of {seconds:.0f} s."
        )
    elif seconds < SHORTEST_UNIT and is_many:
        message = f"this gold has units of {1000 * seconds:.2g} ms, which no speech has."
    else:
        return False
    document.problems.append(
        Problem(f"{message} Give its times in seconds.", document.path, units[0].line)
    )
    return True


def _read_tracks(
    path: Path, corpus: Corpus | None, selection: Selection, problems: list[Problem]
) -> Iterator[tuple[str, Interval, Path]]:
    """Yields each unit below one path, with its recording's id and its file."""
    placement = Placement(corpus.recordings, selection.offset) if corpus else None
    strays: list[str] = []
    overruns: dict[int, bool] = {}
    usable = counted_in_samples = False
    for file in gold_files([path]):
        document = read_gold_file(file, selection.silences)
        if not placement and document.intervals:
            usable = True
            _has_wrong_unit(document, document.intervals, Recording("any recording"))
            counted_in_samples |= document.in_samples
            yield from ((i.recording or clean_name(file.stem), i, file) for i in document.intervals)
        elif placement and document.intervals:
            document.path = absolute(file)
            placed, unmatched = placement.place(document, depth_below(file, [path]))
            strays += unmatched
            for k, units in placed.items():
                usable, recording = True, placement.recordings[k]
                overruns[k] = 0 < OVERRUN * recording.duration < max(i.end for i in units)
                if not _has_wrong_unit(document, units, recording):
                    # A whole recording's gold serves for its first minutes too.
                    own = inside(document, units, recording, most_outside=1) or units[:1]
                    yield from ((recording.id, unit, file) for unit in own)
        usable |= any(problem.error for problem in document.problems)
        problems += document.problems
    if sum(overruns.values()) > max(len(overruns) / 2, 2):
        message = (
            "this gold lies past the end of most recordings. Check its unit of time and its rate."
        )
        problems.append(Problem(message, path))
    if counted_in_samples:
        message = "with no audio to tell their rate, its sample counts are taken as 16 kHz."
        problems.append(Problem(message, path, error=False))
    if not usable and corpus and strays:
        raise InputError(
            f"The gold {path} matches no recording. It names {some(strays, 3)}; "
            f"the recordings are {some((r.id for r in corpus.recordings), 3)}."
        )
    if not usable:
        raise InputError(
            f"The gold {path} is empty: it has no timed words or phones. A TextGrid needs "
            "tiers named words or phones, and a CHAT file needs %wor tiers."
        )


def read_gold(
    paths: Sequence[Path],
    corpus: Corpus | None,
    selection: Selection,
    problems: list[Problem],
    speakers_apart: bool = False,
) -> Alignment:
    """Reads the gold of what the corpus holds. Without a corpus it reads all of it, in one track a
    recording unless `speakers_apart`."""
    tiers: dict[str, Tracks] = {"words": defaultdict(dict), "phones": defaultdict(dict)}
    durations = {r.id: r.duration for r in corpus.recordings if r.duration} if corpus else {}
    late: dict[str, Problem] = {}
    for path in paths:
        for recording, i, file in _read_tracks(path, corpus, selection, problems):
            if i.start < durations.get(recording, np.inf) and i.end > 0:
                unit = round(i.start, 7), round(i.end, 7), i.label
                tiers[i.tier][recording, i.speaker][unit] = file
            else:
                message = f"this gold lies past the end of {recording}. Check the unit of time."
                late[recording] = Problem(message, absolute(file), i.line)
    covered = {recording for tracks in tiers.values() for recording, _ in tracks}
    refused = {problem.file for problem in problems if problem.error}
    problems += [p for name, p in late.items() if name not in covered and p.file not in refused]
    names = _speakers_by_name(corpus) if corpus else {}
    for name, tracks in tiers.items():
        _check_overlaps(name, tracks, problems)
        tiers[name] = tracks if speakers_apart else _for_speakers(tracks, names)
        if corpus and (selection.speakers or selection.tiers):
            _within_utterances(tiers[name], corpus)
    keys = sorted({key for tracks in tiers.values() for key, units in tracks.items() if units})
    if corpus and (lacking := {r.id for r in corpus.recordings} - {name for name, _ in keys}):
        message = f"These recordings have no gold and are not scored: {some(sorted(lacking))}."
        problems.append(Problem(message, error=False))
    return Alignment(tuple(keys), *(_tier(name, tracks, keys) for name, tracks in tiers.items()))


def restricted(gold: Alignment, corpus: Corpus, left_out: dict[str, Cover]) -> Alignment:
    """Drops the gold of recordings that the corpus lacks, and of the stretches left out of it."""
    ids = {recording.id for recording in corpus.recordings}
    keys = [key for key in gold.tracks if key[0] in ids]
    tiers: dict[str, Tracks] = {"words": defaultdict(dict), "phones": defaultdict(dict)}
    for name, tier in zip(tiers, (gold.words, gold.phones), strict=True):
        columns = tier.track, tier.start, tier.end, tier.label
        for track, start, end, label in zip(*(each.tolist() for each in columns), strict=True):
            key = gold.tracks[track]
            if key[0] not in left_out or 2 * left_out[key[0]].shared((start, end)) < end - start:
                tiers[name][key][start, end, tier.labels[label]] = Path()
    return Alignment(tuple(keys), *(_tier(name, tracks, keys) for name, tracks in tiers.items()))

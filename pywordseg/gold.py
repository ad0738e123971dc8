"""Reads gold words and phones into an Alignment."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from .annotations import Reader, read_document
from .data import SILENCE, Alignment, Corpus, Tier
from .discovery import walk
from .errors import InputError, some
from .formats.chat import read_chat_words
from .formats.ctm import read_ctm
from .formats.document import Document, Interval, Problem
from .formats.lab import read_lab
from .formats.phn import read_phn
from .formats.text import clean_name
from .formats.textgrid import read_textgrid
from .formats.tiers import interpret
from .pairing import Pairing
from .selection import Selection
from .survey import OVERLAP_TOLERANCE

READERS: dict[str, Reader] = {
    ".phn": read_phn,
    ".wrd": read_phn,
    ".textgrid": read_textgrid,
    ".ctm": read_ctm,
    ".lab": read_lab,
    ".cha": read_chat_words,
}
# Kaldi marks a phone's place in its word.
_PLACE_IN_WORD = re.compile(r"_[BIES]$")

Unit = tuple[float, float, str]
"""A word or a phone: its start, end and label."""
Tracks = dict[tuple[str, str], dict[Unit, Path]]
"""By recording and speaker, each with the file that it is from."""


def gold_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        if not path.exists():
            raise InputError(f"The gold {path} does not exist.")
        found = walk(path) if path.is_dir() else [path]
        found = [file for file in found if file.suffix.lower() in READERS]
        if not found:
            raise InputError(f"{path} is no gold file and holds none. Give {', '.join(READERS)}.")
        files += found
    return list(dict.fromkeys(files))


def _tier_of_file(path: Path) -> str:
    """CTM and .lab files do not say what they hold, so their own names or their folder's must."""
    suffix = path.suffix.lower()
    if suffix == ".ctm":
        named = f"{path.absolute().parent.name}/{path.stem}".lower()
        return "phones" if named.rfind("phon") > named.rfind("word") else "words"
    folder = path.absolute().parent.name.lower()
    in_words = suffix == ".lab" and ("word" in folder or "wrd" in folder)
    return "words" if suffix == ".wrd" or in_words else "phones"


def _labelled(path: Path, silences: set[str]) -> Document:
    """Its words and phones, each with that as its tier."""
    document = read_document(path, READERS[path.suffix.lower()])
    default, kaldi, kept = _tier_of_file(path), path.suffix.lower() == ".ctm", []
    for i in document.intervals:
        tier = interpret(i.tier)[0] if i.tier else default
        label = _PLACE_IN_WORD.sub("", i.label) if kaldi and tier == "phones" else i.label
        if i.start < i.end and (tier == "phones" or (tier == "words" and label not in silences)):
            label = SILENCE if label in silences else label
            kept.append(Interval(i.recording, i.start, i.end, label, i.speaker, tier, 0, i.line))
    document.intervals = kept
    return document


def _without_overlaps(units: Iterable[Unit]) -> Iterator[Unit]:
    reached = -np.inf
    for unit in sorted(units):
        if unit[0] >= reached - OVERLAP_TOLERANCE:
            reached = unit[1]
            yield unit


def _check(name: str, tracks: Tracks, problems: list[Problem]) -> None:
    for (recording, _), units in tracks.items():
        if lost := units.keys() - _without_overlaps(units):
            start, _, label = first = min(lost)
            # Transcribers let one speaker's turns overlap a little, and that is no second gold.
            rivals = 5 * len(lost) > len(units)
            message = (
                f"{len(lost)} gold {name} of {recording} overlap others, first '{label}' at "
                f"{start} s"
            )
            remedy = (
                ". Give one alignment of each recording. A CTM file of phones needs 'phones' in "
                "its name, and .lab files of words need 'words' in their folder's."
            )
            message += remedy if rivals else ", and are left out."
            problems.append(Problem(message, units[first], error=rivals))


def _for_speakers(tracks: Tracks, heard: dict[str, set[str]]) -> Tracks:
    """Names the gold's speakers as the run does, and keeps those alone. Where the run has none of
    a recording's gold speakers, they make one track."""
    renamed: Tracks = defaultdict(dict)
    names = {
        (recording, name): speaker
        for recording, speakers in heard.items()
        for speaker in speakers
        for name in (speaker.rpartition("/")[2], speaker)
    }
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


def _heard_alone(tracks: Tracks, corpus: Corpus) -> None:
    """Of gold that names no speakers, what lies in the chosen speakers' utterances."""
    edges: dict[str, list[float]] = defaultdict(list)
    for utterance in corpus.utterances:
        edges[corpus.recordings[utterance.recording].id] += [utterance.start, utterance.end]
    for (recording, speaker), units in tracks.items():
        if not speaker:
            middles = [(start + end) / 2 for start, end, _ in units]
            inside = np.searchsorted(np.sort(edges[recording]), middles) % 2
            tracks[recording, speaker] = dict(compress(units.items(), inside))


def _tier(tracks: Tracks, keys: list[tuple[str, str]]) -> Tier:
    rows = [
        (k, *unit) for k, key in enumerate(keys) for unit in _without_overlaps(tracks.get(key, ()))
    ]
    labels = {label: k for k, label in enumerate(sorted({row[3] for row in rows}))}
    return Tier(
        np.array([row[0] for row in rows], np.int64),
        np.array([row[1] for row in rows], np.float64),
        np.array([row[2] for row in rows], np.float64),
        np.array([labels[row[3]] for row in rows], np.int64),
        tuple(labels),
    )


def read_gold(
    paths: Sequence[Path],
    corpus: Corpus | None,
    selection: Selection,
    problems: list[Problem],
    speakers_apart: bool = False,
) -> Alignment:
    """The gold of what the corpus holds. Without one it is all of it, in one track a recording
    unless `speakers_apart`."""
    # A whole recording's gold serves for its first minutes too.
    pairing = Pairing(corpus.recordings, selection.offset, most_outside=1) if corpus else None
    tiers: dict[str, Tracks] = {"words": defaultdict(dict), "phones": defaultdict(dict)}
    for path in paths:
        strays: list[str] = []
        usable = False
        for file in gold_files([path]):
            document = _labelled(file, {"", *selection.silences})
            named = [(i.recording or clean_name(file.stem), i) for i in document.intervals]
            if pairing and named:
                placed, unmatched = pairing.place(document)
                named = [(pairing.recordings[k].id, i) for k, own in placed.items() for i in own]
                strays += unmatched
            for recording, i in named:
                unit = round(i.start, 7), round(i.end, 7), i.label
                tiers[i.tier][recording, i.speaker][unit] = file
            usable |= bool(named) or any(problem.error for problem in document.problems)
            problems += document.problems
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
    heard: dict[str, set[str]] = defaultdict(set)
    for utterance in corpus.utterances if corpus else ():
        heard[corpus.recordings[utterance.recording].id].add(utterance.speaker)  # type: ignore[union-attr]
    for name, tracks in tiers.items():
        _check(name, tracks, problems)
        tiers[name] = tracks if speakers_apart else _for_speakers(tracks, heard)
        if corpus and (selection.speakers or selection.tiers):
            _heard_alone(tiers[name], corpus)
    keys = sorted({key for tracks in tiers.values() for key, units in tracks.items() if units})
    if corpus and (lacking := {r.id for r in corpus.recordings} - {name for name, _ in keys}):
        message = f"These recordings have no gold and are not scored: {some(sorted(lacking))}."
        problems.append(Problem(message, error=False))
    return Alignment(tuple(keys), *(_tier(tracks, keys) for tracks in tiers.values()))

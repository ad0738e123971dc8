"""Finds a finished run's audio again, and reads stretches of it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from . import audio
from .context import Context
from .data import Corpus, Floats, Lexicon, Recording
from .discovery import absolute, walk
from .errors import InputError, some
from .formats.text import clean_name
from .pairing import END_TOLERANCE
from .survey import file_hash

Result = TypeVar("Result")


class Stretch(NamedTuple):
    recording: int
    channel: int
    start: float
    end: float


def _among(recording: Recording, candidates: Sequence[Path]) -> Path | None:
    """The very file, or else the one file of its name and length, as after a conversion."""
    present = [path for path in dict.fromkeys(candidates) if path.is_file()]
    if same := next((path for path in present if file_hash(path) == recording.sha256), None):
        return same
    alike = [
        path
        for path in filter(audio.is_audio, present)
        if abs(audio.read_header(path).duration - recording.duration) < END_TOLERANCE
    ]
    return alike[0] if len(alike) == 1 else None


def locate(
    corpus: Corpus, wanted: Iterable[int], folders: Sequence[Path], context: Context
) -> dict[int, Path]:
    """Where these recordings are now: in one of the folders, or where the run found them."""
    by_stem: dict[str, list[Path]] = defaultdict(list)
    for folder in map(absolute, folders):
        for file in walk(folder) if folder.is_dir() else [folder]:
            if file.suffix.lower() in audio.SUFFIXES:
                by_stem[clean_name(file.stem)].append(file)
    old = {k: corpus.recordings[k].path or Path() for k in sorted(set(wanted))}
    found = context.map(
        lambda k: _among(corpus.recordings[k], [*by_stem.get(clean_name(old[k].stem), ()), old[k]]),
        old,
    )
    if lost := [path for path, new in zip(old.values(), found, strict=True) if new is None]:
        raise InputError(
            f"The audio has moved or changed since the run: {some(lost, 3)}. Give its new folder "
            "with --audio."
        )
    return {k: path for k, path in zip(old, found, strict=True) if path}


def has_audio(corpus: Corpus) -> bool:
    return all(recording.path and audio.is_audio(recording.path) for recording in corpus.recordings)


def read_stretches(
    files: dict[int, Path],
    stretches: Sequence[Stretch],
    use: Callable[[int, Floats], Result],
    context: Context,
) -> list[Result]:
    """use(place, samples) for each stretch, from one pass over each file."""
    tracks: dict[tuple[int, int], list[int]] = defaultdict(list)
    for place in sorted(range(len(stretches)), key=stretches.__getitem__):
        tracks[stretches[place][:2]].append(place)

    def read(track: tuple[int, int]) -> list[tuple[int, Result]]:
        spans = [stretches[place][2:] for place in tracks[track]]
        clips = zip(tracks[track], audio.read_spans(files[track[0]], track[1], spans), strict=True)
        return [(place, use(place, samples)) for place, samples in clips]

    results = dict(each for part in context.map(read, tracks) for each in part)
    return [results[place] for place in range(len(stretches))]


def stretches_of(lexicon: Lexicon, margin: float = 0) -> list[Stretch]:
    """Each fragment's, with a margin on both sides."""
    corpus, stretches = lexicon.corpus, []
    for index, start, end in zip(
        *(a.tolist() for a in (lexicon.utterance, lexicon.start, lexicon.end)), strict=True
    ):
        own = corpus.utterances[index]
        last = corpus.recordings[own.recording].duration
        stretches.append(
            Stretch(own.recording, own.channel, max(start - margin, 0), min(end + margin, last))
        )
    return stretches

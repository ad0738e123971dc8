"""Finds a finished run's audio again, and reads stretches of it."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from ..audio import decode
from ..audio.level import envelope, outline
from ..corpus.files import absolute, walk
from ..corpus.placement import END_TOLERANCE
from ..data import SAMPLE_RATE, Corpus, Floats, Lexicon
from ..errors import InputError, some
from ..formats.text import clean_name
from ..parallel.context import Context
from ..spans import Cover
from ..storage.checksums import file_hash
from .run import Run

Files = dict[int, Path]
"""Where recordings are, by their place in the corpus."""

# After a conversion, an utterance's outline differs by less than this many decibels, down to
# this many under its top. This share of a recording's utterances must be so.
SAME_OUTLINE, OUTLINE_DEPTH, SAME_SOUND = 1.5, 25.0, 0.95


class Stretch(NamedTuple):
    recording: int
    channel: int
    start: float
    end: float


def _sounds_the_same(run: Run, utterances: Sequence[int], path: Path) -> bool:
    assert run.outlines is not None
    own = [run.corpus.utterances[k] for k in utterances]

    def is_same(place: int, samples: Floats) -> bool:
        if not len(samples):
            return False
        now, then = outline(envelope(samples)), outlines[utterances[place]]
        now, then = (np.maximum(each - each.max(), -OUTLINE_DEPTH) for each in (now, then))
        return bool((now - then).std() < SAME_OUTLINE)

    outlines, stretches = run.outlines, [Stretch(0, u.channel, u.start, u.end) for u in own]
    same = read_stretches({0: path}, stretches, is_same, Context(threads=1))
    return sum(same) >= SAME_SOUND * len(same)


def _among(run: Run, k: int, utterances: Sequence[int], elsewhere: Sequence[Path]) -> Path | None:
    """Finds the very file, or else one with the same sound, as after a conversion."""
    recording = run.corpus.recordings[k]
    present = [p for p in dict.fromkeys([*elsewhere, recording.path]) if p and p.is_file()]
    if same := next((path for path in present if file_hash(path) == recording.sha256), None):
        return same
    alike = [
        path
        for path in filter(decode.is_audio, present)
        if abs(decode.read_header(path).duration - recording.duration) < END_TOLERANCE
    ]
    if run.outlines is None:
        # Format 1 has no outlines, so the user must vouch for the file by naming its folder.
        return alike[0] if len(alike) == 1 and alike[0] != recording.path else None
    return next((path for path in alike if _sounds_the_same(run, utterances, path)), None)


def locate(
    run: Run, wanted: Iterable[int], folders: Sequence[Path], context: Context
) -> dict[int, Path]:
    """Finds where these recordings are now: in one of the folders, or where the run found them."""
    corpus, utterances = run.corpus, defaultdict(list)
    for place, utterance in enumerate(corpus.utterances):
        utterances[utterance.recording].append(place)
    by_stem: dict[str, list[Path]] = defaultdict(list)
    for folder in map(absolute, folders):
        for file in walk(folder) if folder.is_dir() else [folder]:
            if file.suffix.lower() in decode.SUFFIXES:
                by_stem[clean_name(file.stem)].append(file)
    old = {k: corpus.recordings[k].path or Path() for k in sorted(set(wanted))}
    found = context.map(
        lambda k: _among(run, k, utterances[k], by_stem.get(clean_name(old[k].stem), ())),
        old,
    )
    if lost := [path for path, new in zip(old.values(), found, strict=True) if new is None]:
        raise InputError(
            f"The audio has moved or changed since the run: {some(lost, 3)}. Give its new folder "
            "with --audio."
        )
    return {k: path for k, path in zip(old, found, strict=True) if path}


def has_audio(corpus: Corpus) -> bool:
    return all(
        recording.path and decode.is_audio(recording.path) for recording in corpus.recordings
    )


def read_stretches[Result](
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
        clips = zip(tracks[track], decode.read_spans(files[track[0]], track[1], spans), strict=True)
        return [(place, use(place, samples)) for place, samples in clips]

    results = dict(each for part in context.map(read, tracks) for each in part)
    return [results[place] for place in range(len(stretches))]


def as_wav(samples: Floats) -> bytes:
    out = io.BytesIO()
    soundfile.write(out, samples.clip(-1, 1), SAMPLE_RATE, format="WAV")
    return out.getvalue()


def muted(samples: Floats, stretch: Stretch, audible: Cover) -> Floats:
    """Silences all of a stretch but what is covered."""
    kept = np.zeros_like(samples)
    for span in audible.within((stretch.start, stretch.end)):
        part = slice(*(round((time - stretch.start) * SAMPLE_RATE) for time in span))
        kept[part] = samples[part]
    return kept


def stretches_of(
    lexicon: Lexicon, margin: float = 0, rows: Sequence[int] | None = None
) -> list[Stretch]:
    """Each fragment's, or each of these rows', with a margin on both sides."""
    corpus, stretches, wanted = lexicon.corpus, [], slice(None) if rows is None else list(rows)
    for index, start, end in zip(
        *(a[wanted].tolist() for a in (lexicon.utterance, lexicon.start, lexicon.end)), strict=True
    ):
        own = corpus.utterances[index]
        last = corpus.recordings[own.recording].duration
        stretches.append(
            Stretch(own.recording, own.channel, max(start - margin, 0), min(end + margin, last))
        )
    return stretches

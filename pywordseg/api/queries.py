"""Turns a search's query into spoken examples."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..audio import decode
from ..audio.level import ENVELOPE_STEP, envelope
from ..corpus.recording_index import RecordingIndex
from ..data import SAMPLE_RATE, Clip, Corpus, Recording
from ..errors import InputError, some
from ..formats.text import BadLine, clean_name, parse_span
from ..parallel.context import Context
from ..results import clips
from ..results.reviewed import Reviewed
from ..results.run import MANIFEST, Run
from .finished_run import opened, require_cluster, reviewed
from .paths import StrPath

SHORTEST, LONGEST = 0.08, 20.0
MOST_EXAMPLES = 5
# The ends of a clip are silence where they are this many decibels under its loudest part.
SILENCE_DEPTH = 30.0
# Features need some audio on both sides of a span.
MARGIN = 0.1

Query = StrPath | tuple[Run | StrPath, int | str]


class Example(NamedTuple):
    recording: Recording
    start: float
    end: float
    speaker: str | None
    read: Callable[[], Clip]
    """Gives its audio with a margin. It is not called for an example whose frames are at hand."""


def _require_length(query: object, seconds: float) -> None:
    if not SHORTEST <= seconds <= LONGEST:
        raise InputError(
            f"{query} has {seconds:.2f} s of sound. A query needs {SHORTEST} to {LONGEST} s."
        )


def _from_file(path: Path) -> Example:
    _require_length(path, duration := decode.read_header(path).duration)
    clip = Clip(
        np.concatenate(list(decode.read_blocks(path))), Recording(path.stem, path, duration), 0
    )
    levels = envelope(clip.samples)
    loud = np.flatnonzero(levels > max(levels.max() - SILENCE_DEPTH, -90)) * ENVELOPE_STEP
    start, end = (loud[0], loud[-1] + ENVELOPE_STEP) if len(loud) else (0, 0)
    _require_length(path, end - start)
    return Example(clip.recording, start, end, None, lambda: clip)


def _read(recording: Recording, stretch: clips.Stretch) -> Clip:
    start, end = max(stretch.start - MARGIN, 0), min(stretch.end + MARGIN, recording.duration)
    if not (recording.path and decode.is_audio(recording.path)):
        return Clip(np.zeros(round((end - start) * SAMPLE_RATE), np.float32), recording, start)
    [samples] = decode.read_spans(recording.path, stretch.channel, [(start, end)])
    return Clip(samples, recording, start)


def _cluster_named(source: Reviewed, name: int | str) -> int:
    """A number is a cluster's, even if a word is spelt so."""
    if isinstance(name, int):
        require_cluster(source, name)
        return name
    forms = {cluster: source.form(cluster) for cluster in source.lexicon.clusters}
    found = [cluster for cluster, form in forms.items() if form == clean_name(name)]
    if len(found) > 1:
        raise InputError(f"'{name}' is the form of clusters {some(found)}. Give one's number.")
    if not found:
        known = some(filter(None, forms.values()), 10) or "none"
        raise InputError(f"The run has no word '{name}'. Its named words: {known}.")
    return found[0]


def _from_cluster(
    source: Reviewed, name: int | str, folders: Sequence[Path], context: Context
) -> list[Example]:
    run, lexicon = source.run, source.lexicon

    def read(stretch: clips.Stretch) -> Clip:
        k = stretch.recording
        recording = run.corpus.recordings[k]
        if clips.has_audio(run.corpus):
            recording = recording._replace(path=clips.locate(run, [k], folders, context)[k])
        return _read(recording, stretch)

    rows = source.best_rows(_cluster_named(source, name))[:MOST_EXAMPLES]
    stretches, examples = clips.stretches_of(lexicon), []
    for row in rows:
        own, speaker = stretches[row], run.corpus.utterances[lexicon.utterance[row]].speaker
        examples.append(
            Example(
                run.corpus.recordings[own.recording],
                own.start,
                own.end,
                speaker,
                partial(read, own),
            )
        )
    return examples


def _from_span(name: str, times: str, corpus: Corpus) -> Example:
    try:
        start, end = parse_span(times.split("-")[0], times.split("-")[1])
        index = RecordingIndex(corpus.recordings).find(name, Path())
    except BadLine as error:
        raise InputError(f"In the query, {error}") from None
    if index is None:
        ids = some(recording.id for recording in corpus.recordings)
        raise InputError(f"The corpus has no recording '{name}'. It has {ids}.")
    if end > (last := corpus.recordings[index].duration) + MARGIN:
        raise InputError(f"The query ends at {end} s, and {name} at {last:.2f} s.")
    _require_length("The query", min(end, last) - start)
    own = [u for u in corpus.utterances if u.recording == index and u.start < end and start < u.end]
    stretch = clips.Stretch(index, own[0].channel if own else 0, start, min(end, last))
    recording, speaker = corpus.recordings[index], own[0].speaker if own else None
    return Example(
        recording, stretch.start, stretch.end, speaker, partial(_read, recording, stretch)
    )


def _cluster_of(query: Query) -> tuple[Run | StrPath, int | str] | None:
    if isinstance(query, tuple):
        return query
    text = str(query)
    if Path(text).is_file():
        return None
    if found := re.fullmatch(r"(.+):(\d+)", text):
        return found[1], int(found[2])
    # A folder's name and a word's form may both hold colons.
    splits = ((text[: mark.start()], text[mark.end() :]) for mark in re.finditer(":", text))
    return next((split for split in splits if Path(split[0], MANIFEST).is_file()), None)


def run_of(query: Query) -> Run | None:
    """Gives the run whose cluster the query is, if it is one."""
    return opened(cluster[0]) if (cluster := _cluster_of(query)) else None


def examples_of(
    query: Query, corpus: Corpus, folders: Sequence[Path], context: Context
) -> list[Example]:
    """`folders` are where a run's audio may have moved to."""
    if cluster := _cluster_of(query):
        return _from_cluster(reviewed(cluster[0], None), cluster[1], folders, context)
    if Path(str(query)).is_file():
        return [_from_file(Path(str(query)))]
    if span := re.fullmatch(r"(.+):([\d.,]+-[\d.,]+)", str(query)):
        return [_from_span(span[1], span[2], corpus)]
    raise InputError(
        f"The query {query} is no audio file, RECORDING:START-END, RUN:CLUSTER or RUN:WORD."
    )

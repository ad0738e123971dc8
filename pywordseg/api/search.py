"""Finds a spoken example everywhere in a corpus."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Unpack

import numpy as np

from ..audio import decode
from ..audio.level import loudness
from ..corpus.recording_index import RecordingIndex
from ..data import SAMPLE_RATE, Clip, Corpus, Floats, Ints, Recording
from ..dtw.query import Ranker
from ..errors import InputError, OptionError, some
from ..formats.text import BadLine, parse_span
from ..graph import centrality, lexicon_order
from ..parallel.context import Context
from ..plugin.stage import Choice
from ..results import clips
from ..results.run import Run
from ..stages import settings
from ..stages.frontend.clips import with_clips
from . import pipeline
from .finished_run import require_cluster, reviewed
from .keywords import CorpusKeywords
from .paths import Paths, StrPath, as_paths
from .workspace import working

SHORTEST, LONGEST = 0.08, 20.0
MOST_EXAMPLES = 5
# The ends of a clip are silence where they are this many decibels under its loudest part.
SILENCE_DEPTH = 30.0
# Features need some audio on both sides of a span.
MARGIN = 0.1

Query = StrPath | tuple[Run | StrPath, int]


class Hit(NamedTuple):
    """A place that is like the query. Its distortion is one less the mean cosine."""

    recording: str
    start: float
    end: float
    speaker: str
    distortion: float


class _Example(NamedTuple):
    clip: Clip
    start: float
    end: float
    speaker: str | None


def _require_length(query: object, seconds: float) -> None:
    if not SHORTEST <= seconds <= LONGEST:
        raise InputError(
            f"{query} has {seconds:.2f} s of sound. A query needs {SHORTEST} to {LONGEST} s."
        )


def _from_file(path: Path) -> _Example:
    _require_length(path, duration := decode.read_header(path).duration)
    samples = np.concatenate(list(decode.read_blocks(path)))
    levels = loudness(samples, len(samples) * 100 // SAMPLE_RATE, 0.01)
    loud = np.flatnonzero(levels > max(levels.max() - SILENCE_DEPTH, -90)) / 100
    start, end = (loud[0], loud[-1] + 0.01) if len(loud) else (0, 0)
    _require_length(path, end - start)
    return _Example(Clip(samples, Recording(path.stem, path, duration), 0), start, end, None)


def _excerpts(
    corpus: Corpus,
    stretches: list[clips.Stretch],
    speakers: list[str | None],
    files: dict[int, Path],
    context: Context,
) -> list[_Example]:
    wide = [
        s._replace(
            start=max(s.start - MARGIN, 0),
            end=min(s.end + MARGIN, corpus.recordings[s.recording].duration),
        )
        for s in stretches
    ]

    def example(k: int, samples: Floats) -> _Example:
        clip = Clip(samples, corpus.recordings[wide[k].recording], wide[k].start)
        return _Example(clip, stretches[k].start, stretches[k].end, speakers[k])

    if not clips.has_audio(corpus):
        return [
            example(k, np.zeros(round((s.end - s.start) * SAMPLE_RATE), np.float32))
            for k, s in enumerate(wide)
        ]
    return clips.read_stretches(files, wide, example, context)


def _from_cluster(
    source: Run | StrPath, cluster: int, folders: Paths, context: Context
) -> list[_Example]:
    require_cluster(run := reviewed(source, None), cluster)
    merit = centrality(run.clusters, run.graph)[lexicon_order(run.graph.fragments, run.clusters)]
    rows = sorted(run.lexicon.clusters[cluster], key=lambda row: -merit[row])[:MOST_EXAMPLES]
    stretches, utterances = clips.stretches_of(run.lexicon), run.corpus.utterances
    speakers: list[str | None] = [utterances[k].speaker for k in run.lexicon.utterance[rows]]
    wanted = [stretches[row].recording for row in rows] if clips.has_audio(run.corpus) else []
    files = clips.locate(run, wanted, as_paths(folders), context)
    return _excerpts(run.corpus, [stretches[row] for row in rows], speakers, files, context)


def _from_span(name: str, times: str, corpus: Corpus, context: Context) -> list[_Example]:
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
    files = {index: corpus.recordings[index].path or Path()}
    return _excerpts(corpus, [stretch], [own[0].speaker if own else None], files, context)


def _examples(query: Query, corpus: Corpus, folders: Paths, context: Context) -> list[_Example]:
    if isinstance(query, tuple):
        return _from_cluster(*query, folders, context)
    if Path(query).is_file():
        return [_from_file(Path(query))]
    if span := re.fullmatch(r"(.+):([\d.,]+-[\d.,]+)", str(query)):
        return _from_span(span[1], span[2], corpus, context)
    if cluster := re.fullmatch(r"(.+):(\d+)", str(query)):
        return _from_cluster(cluster[1], int(cluster[2]), folders, context)
    raise InputError(
        f"The query {query} is no audio file, no RECORDING:START-END and no RUN:CLUSTER."
    )


def _own_voice(example: _Example, corpus: Corpus, voices: Ints) -> list[int]:
    """Gives the voice of the example's speaker in its recording, if the corpus has that."""
    for utterance, voice in zip(corpus.utterances, voices.tolist(), strict=True):
        recording = corpus.recordings[utterance.recording]
        if (recording.sha256, utterance.speaker) == (
            example.clip.recording.sha256,
            example.speaker,
        ):
            return [voice]
    return []


def search(
    query: Query,
    corpus: Paths,
    *,
    top: int = 20,
    features: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    progress: bool = False,
    **keywords: Unpack[CorpusKeywords],
) -> list[Hit]:
    """Finds the places in a corpus that are most like a spoken example, best first.

    Args:
        query: An audio file, "recording:start-end", or a run's cluster as "RUN:CLUSTER" or a pair.
        corpus: Folders or files of audio.
        top: How many places to give.

    The other arguments are those of `run`.
    """
    if top < 1:
        raise OptionError("top must be at least 1.")
    inputs = pipeline.inputs_of(corpus)
    chosen = settings.resolve({"features": features}, (), keywords, options or {}, None)
    with working(chosen.general, progress) as context:
        surveyed = pipeline.open_corpus(inputs, chosen, context)
        examples = _examples(query, surveyed.survey.corpus, inputs.corpus, context)
        speech, _ = pipeline.extract(surveyed, chosen, context)
        searched, frames = speech.corpus, speech.frames
        if not (count := len(frames)):
            return []
        # An example of an unknown voice is normalised as each voice's, and compared with theirs.
        everyone, utterance_voices = np.unique(frames.speakers).tolist(), frames.speakers
        voices = [
            _own_voice(example, searched, utterance_voices) or everyone for example in examples
        ]
        excerpts = [e.clip for e, own in zip(examples, voices, strict=True) for _ in own]
        frames = with_clips(frames, excerpts, [v for own in voices for v in own], chosen.features)
        frames = pipeline.normalise(speech._replace(frames=frames), chosen, context).frames
        spans, first = [], count
        for (clip, start, end, _), own in zip(examples, voices, strict=True):
            length = frames.lengths[first]
            inside = np.rint((np.array([start, end]) - clip.start) / frames.step).astype(np.int64)
            copy = first + (utterance_voices if len(own) > 1 else 0)
            spans.append(frames.offsets[copy, None] + inside.clip([0, 1], [length - 1, length]))
            first += len(own)
        places = Ranker(frames, count, context.threads).rank(spans, top)
    hits = []
    for index, span, distortion in zip(*places, strict=True):
        utterance = searched.utterances[index]
        start, end = (
            (utterance.start + (span - frames.offsets[index]) * frames.step).round(3).tolist()
        )
        recording = searched.recordings[utterance.recording].id
        hits.append(Hit(recording, start, end, utterance.speaker, round(float(distortion), 4)))
    return hits

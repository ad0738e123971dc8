"""Finds a spoken example everywhere in a corpus."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

import numpy as np

from ..data import Ints, Recording
from ..dtw.query import Ranker
from ..errors import OptionError
from ..formats.tidy import Table
from ..parallel.context import Context
from ..plugin.stage import Choice
from ..results.run import MANIFEST, Run
from ..spans import Cover
from ..stages.frontend.assemble import Speech
from ..stages.frontend.clips import with_clips
from ..stages.settings import Settings, resolve
from . import heard, pipeline
from .finished_run import opened
from .keywords import CorpusKeywords
from .paths import Paths
from .queries import Example, Query, examples_of, run_of
from .workspace import working

if TYPE_CHECKING:
    import pandas


class Hit(NamedTuple):
    """A place that is like the query. Its distortion is one less the mean cosine."""

    recording: str
    start: float
    end: float
    speaker: str
    distortion: float


class Hits(list[Hit]):
    """A search's places, best first."""

    def to_pandas(self) -> "pandas.DataFrame":
        return Table(Hit.__annotations__, self).to_pandas()


def _is_same(first: Recording, second: Recording) -> bool:
    """The recordings in one archive of features share its hash."""
    return first.sha256 == second.sha256 and (first.id == second.id or first.path != second.path)


def _place(example: Example, speech: Speech) -> tuple[int | None, Ints | None]:
    """Gives the voice of an example from the searched recordings, and its frames if it lies in one
    utterance."""
    (corpus, frames, *_), voice = speech, None
    for k, u in enumerate(corpus.utterances):
        if u.speaker == example.speaker and _is_same(
            corpus.recordings[u.recording], example.recording
        ):
            voice, span = int(frames.speakers[k]), (example.start, example.end)
            if Cover([(u.start, u.end)]).shared(span) > example.end - example.start - frames.step:
                inside = np.rint((np.array(span) - u.start) / frames.step).astype(np.int64)
                length = frames.lengths[k]
                return voice, frames.offsets[k] + inside.clip([0, 1], [length - 1, length])
    return voice, None


def _rank(
    examples: list[Example], speech: Speech, settings: Settings, top: int, context: Context
) -> list[Hit]:
    corpus, frames, count = speech.corpus, speech.frames, len(speech.frames)
    places = [_place(example, speech) for example in examples]
    spans = [span for _, span in places if span is not None]
    # An example of an unknown voice is normalised as each voice's, and compared with theirs.
    known, column = np.unique(frames.speakers, return_inverse=True)
    outside = [
        (example, example.read(), known.tolist() if voice is None else [voice])
        for example, (voice, span) in zip(examples, places, strict=True)
        if span is None
    ]
    if outside:
        excerpts = [clip for _, clip, voices in outside for _ in voices]
        frames = with_clips(
            frames, excerpts, [v for *_, own in outside for v in own], settings.features
        )
    frames, first = (
        pipeline.normalise(speech._replace(frames=frames), settings, context).frames,
        count,
    )
    for example, clip, voices in outside:
        length, times = frames.lengths[first], np.array([example.start, example.end]) - clip.start
        inside = np.rint(times / frames.step).astype(np.int64).clip([0, 1], [length - 1, length])
        spans.append(frames.offsets[first + (column if len(voices) > 1 else 0), None] + inside)
        first += len(voices)
    hits = []
    for k, span, distortion in zip(
        *Ranker(frames, count, context.threads).rank(spans, top), strict=True
    ):
        u = corpus.utterances[k]
        start, end = (u.start + (span - frames.offsets[k]) * frames.step).round(3).tolist()
        recording = corpus.recordings[u.recording].id
        hits.append(Hit(recording, start, end, u.speaker, round(float(distortion), 4)))
    return hits


def search(
    query: Query,
    corpus: Paths | Run,
    *,
    top: int = 20,
    features: Choice | None = None,
    options: Mapping[str, Any] | None = None,
    progress: bool = False,
    **keywords: Unpack[CorpusKeywords],
) -> Hits:
    """Finds the places in a corpus that are most like a spoken example, best first.

    Args:
        query: An audio file, "recording:start-end", or a run's cluster or named word, as
            "RUN:CLUSTER", "RUN:WORD" or a pair.
        corpus: Folders or files of audio, or a run, whose utterances are then searched.
        top: How many places to give.
        features: The default is those of a run that kept its frames, and else the preset's.

    The other arguments are as in `run`.
    """
    if top < 1:
        raise OptionError("top must be at least 1.")
    searched, inputs = None, pipeline.Inputs([], [])
    if isinstance(corpus, Run):
        searched = corpus
    elif (
        len((inputs := pipeline.inputs_of(corpus)).corpus) == 1
        and (inputs.corpus[0] / MANIFEST).is_file()
    ):
        searched = opened(inputs.corpus[0])
    if searched:
        heard.require_no_selection(keywords)
    settings = resolve({"features": features}, (), keywords, options or {}, None)
    source = searched or run_of(query)
    if source and source.frames is not None and not (features or options or keywords.get("preset")):
        settings = heard.with_features_of(source, settings)
    with working(settings.general, progress) as context:
        if searched is None:
            surveyed = pipeline.open_corpus(inputs, settings, context)
            examples = examples_of(query, surveyed.survey.corpus, inputs.corpus, context)
            if (
                source
                and source.frames is not None
                and heard.has_all_of(source, surveyed.survey, settings)
            ):
                speech = heard.speech_of(source, settings, context)
            else:
                speech = pipeline.extract(surveyed, settings, context)[0]
        else:
            examples = examples_of(query, searched.corpus, (), context)
            speech = heard.speech_of(searched, settings, context)
        return Hits(_rank(examples, speech, settings, top, context) if len(speech.frames) else [])

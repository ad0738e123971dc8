"""A finished run's speech, and its places as frames, for the commands that search it again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..corpus.survey import Survey
from ..data import Corpus, Ints, Reals
from ..errors import OptionError
from ..graph import inner_edges
from ..matchers.spotting.spotter import Spotter
from ..parallel.context import Context
from ..plugin import registry
from ..plugin.stage import configure_as_recorded
from ..results import clips
from ..results.run import Run, kept_frames
from ..stages.frontend.assemble import Speech
from ..stages.settings import Settings, resolve
from . import pipeline
from .paths import Paths, as_paths

SELECTING = ("segments", "speakers", "tiers", "channel", "offset", "detect_rest")
# So many of a run's best matches train the space.
TRAINING_MATCHES = 1200
# Times are whole milliseconds, so one that is within this share of a frame's edge is at it.
ROUNDING = 0.2


def with_features_of(run: Run, settings: Settings | None = None) -> Settings:
    own = configure_as_recorded("features", run.record["options"]["features"])
    return replace(settings or resolve({}, (), {}, {}, None), features=own)


def is_installed(run: Run) -> bool:
    """A run folder may come from anyone, so a module that it names is not imported unasked."""
    name = run.record["options"]["features"]["name"]
    return any(info.name == name for info in registry.plugins(kind="features"))


def require_no_selection(keywords: Mapping[str, object]) -> None:
    for name in filter(keywords.get, SELECTING):
        raise OptionError(f"A run's utterances are settled, so '{name}' cannot be given with one.")


def spread(rows: Sequence[int], most: int) -> list[int]:
    """Picks examples from all through a word's tokens: the most typical alone would make it seem
    less varied than it is."""
    return [rows[k * len(rows) // most] for k in range(most)] if len(rows) > most else list(rows)


def speech_of(run: Run, settings: Settings, context: Context, audio: Paths = ()) -> Speech:
    """Gives a run's utterances with the frames that it kept, or else with new ones."""
    is_own = run.record["options"]["features"].items() <= settings.features.record().items()
    if is_own and (frames := kept_frames(run)) is not None:
        outlines = np.zeros((len(frames), 0), np.float32) if run.outlines is None else run.outlines
        return Speech(run.corpus, frames, outlines, {}, {})
    corpus = run.corpus
    if clips.has_audio(corpus):
        files = clips.locate(run, range(len(corpus.recordings)), as_paths(audio), context)
        found = tuple(r._replace(path=files[k]) for k, r in enumerate(corpus.recordings))
        corpus = Corpus(found, corpus.utterances)
    surveyed = pipeline.Surveyed(Survey(corpus, {}, {}, []), None)
    return pipeline.extract(surveyed, settings, context)[0]


def has_all_of(run: Run, found: Survey, settings: Settings) -> bool:
    """Whether a run's utterances are those that these settings would find in this corpus."""
    now, then = settings.record(), run.record["options"]
    theirs = {(r.id, r.sha256) for r in run.corpus.recordings}
    return (
        theirs == {(r.id, r.sha256) for r in found.corpus.recordings}
        and all(now[name] == then.get(name, now[name]) for name in (*SELECTING, "speech"))
        and {each["sha256"] for each in pipeline.annotation_hashes(found)}
        == {each["sha256"] for each in run.record.get("annotations", ())}
    )


def spans_in(speech: Speech, places: Sequence[tuple[str, float, float]]) -> Ints:
    """Gives each recording, start and end as rows of the frames. One with no speech is empty."""
    corpus, frames = speech.corpus, speech.frames
    spans = np.zeros((len(places), 2), np.int64)
    for k, (recording, *times) in enumerate(places):
        if (home := corpus.utterance_at(recording, *times)) is not None:
            start, stop = ((time - corpus.utterances[home].start) / frames.step for time in times)
            first, end = math.floor(start + ROUNDING), math.ceil(stop - ROUNDING)
            low, high = frames.offsets[home : home + 2].tolist()
            inside = max(low + first, low), min(low + end, high)
            spans[k] = inside if 2 * (inside[1] - inside[0]) > end - first > 0 else (0, 0)
    return spans


def times_of(speech: Speech, spans: Ints) -> tuple[Ints, Reals]:
    """Gives the utterance of each span of the frames, and its start and end in the recording."""
    frames = speech.frames
    home = frames.utterance_of(spans[:, 0])
    edges = np.array([speech.corpus.utterances[k][1:3] for k in home.tolist()]).reshape(-1, 2)
    times = edges[:, :1] + (spans - frames.offsets[home, None]) * frames.step
    return home, np.minimum(times, edges[:, 1:]).round(3)


def training_pairs(run: Run, speech: Speech) -> Ints:
    """Gives the best matches inside the run's clusters, as rows of two spans."""
    graph, corpus = run.graph, run.corpus
    inner = np.flatnonzero(inner_edges(run.clusters, graph))
    best = inner[np.argsort(-graph.similarity[inner], kind="stable")][:TRAINING_MATCHES]
    places = [
        (corpus.recordings[u.recording].id, u.start + first * run.step, u.start + end * run.step)
        for k, first, end in graph.fragments[graph.edges[best].ravel()].tolist()
        for u in [corpus.utterances[k]]
    ]
    pairs = spans_in(speech, places).reshape(-1, 4)
    return pairs[(pairs[:, ::2] < pairs[:, 1::2]).all(axis=1)]


def spotter_of(run: Run, context: Context, audio: Paths = ()) -> tuple[Speech, Spotter]:
    settings = with_features_of(run)
    speech = pipeline.normalise(speech_of(run, settings, context, audio), settings, context)
    return speech, Spotter(speech.frames, training_pairs(run, speech), context)

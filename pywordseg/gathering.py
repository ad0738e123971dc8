"""Has every recording heard, and joins what comes back into one corpus and its frames."""

import logging
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import audio
from .context import UNSETTLED, Context
from .data import Corpus, Floats, Frames, offsets_of
from .duplicates import find_copies
from .errors import InputError, some
from .formats.document import Problem
from .helpers import Block, helped
from .interfaces import Features
from .listening import Hearing, hear
from .schedule import plan
from .scratch import Pile
from .settings import Settings, Stage
from .survey import Survey, report
from .version import DISTRIBUTION
from .work import digest

# A helper process takes as long to start as half of this much audio takes to hear.
SECONDS_PER_PROCESS = 900

log = logging.getLogger("pywordseg")


class Gathered(NamedTuple):
    corpus: Corpus
    frames: Frames
    """Not normalised yet."""
    skipped: dict[Path, str]


def _copies(found: Survey, envelopes: dict[int, Floats], spoken: set[int]) -> dict[int, int]:
    """Each copy's original. It would match that from end to end, and make a cluster of every
    stretch. Copies that are annotated in different places are all kept."""
    recordings = found.corpus.recordings
    order = sorted(envelopes, key=lambda k: recordings[k].id not in found.annotations)
    paths = [recordings[k].path or Path() for k in order]
    alike = find_copies([envelopes[k] for k in order], [path.suffix.lower() for path in paths])
    first: dict[str, int] = {}
    for place, k in enumerate(order):
        if audio.is_audio(paths[place]) and k in spoken:
            alike.setdefault(place, first.setdefault(recordings[k].sha256, place))
    pairs = [(order[copy], order[original]) for copy, original in alike.items() if copy != original]
    ticks: dict[int, set[tuple[int, int]]] = {k: set() for pair in pairs for k in pair}
    for u in found.corpus.utterances:
        if u.recording in ticks:
            ticks[u.recording] |= {
                (u.channel, t) for t in range(round(u.start * 4), round(u.end * 4))
            }
    return {
        copy: original
        for copy, original in pairs
        if recordings[copy].id not in found.annotations
        or 2 * len(ticks[copy] & ticks[original]) > len(ticks[copy])
    }


def _key(batch: list[Hearing], features: Stage[Features]) -> str:
    fingerprint = getattr(features.plugin, "fingerprint", lambda recording: "")
    with features.blamed():
        marks = [fingerprint(work.recording) for work in batch]
    # An utterance's recording number and its speaker change nothing that is heard.
    spans = [[(u.start, u.end, u.channel) for u in work.planned] for work in batch]
    return digest(marks, spans, [work._replace(planned=()) for work in batch])


def _hear_all(
    found: Survey, chosen: Settings, hearer: Block, context: Context
) -> tuple[Corpus, Frames, dict[int, Floats], dict[int, Problem]]:
    """Also gives each recording's envelope, or else its problem."""
    features, batches = chosen.features, plan(found, chosen.speech.max_utterance, context)
    results = context.within(features.identity(), chosen.speech.model_dump()).blocks(
        "Listening",
        hearer,
        (chosen.speech, features),
        batches,
        sizes=[sum(work.seconds for work in batch) for batch in batches],
        keys=[_key(batch, features) for batch in batches] if context.folder else (),
    )
    expected = found.corpus.speech_seconds / features.plugin.step + 2 * len(found.corpus.utterances)
    values, levels = Pile(int(expected), context.folder), [np.zeros(0, np.float32)]
    number = {recording.id: k for k, recording in enumerate(found.corpus.recordings)}
    utterances, lengths, envelopes = [], [], defaultdict(list)
    problems: dict[int, Problem] = {}
    for heard, batch in zip(results, batches, strict=True):
        parts = np.split(heard["envelope"], np.cumsum(heard["envelope_lengths"]))
        for k, work in enumerate(batch):
            envelopes[number[work.recording.id]].append(parts[k])
            if UNSETTLED in heard and (message := str(heard[UNSETTLED][k])):
                problem = Problem.of(InputError(message), work.recording.path or Path())
                problems.setdefault(number[work.recording.id], problem)
        for part, k, start, end, length in heard["utterances"].tolist():
            utterances.append(batch[int(part)].planned[int(k)]._replace(start=start, end=end))
            lengths.append(int(length))
        if len(heard["utterances"]):
            if values.count and values.rows().shape[1] != heard["values"].shape[1]:
                raise features.fault("gave frames of different widths.")
            values.add(heard["values"])
            levels.append(heard["loudness"])
    corpus = Corpus(found.corpus.recordings, tuple(utterances))
    frames = Frames(
        values.rows(),
        offsets_of(lengths),
        features.plugin.step,
        corpus.speaker_index,
        np.concatenate(levels),
        features.name,
    )
    whole = {k: np.concatenate(parts) for k, parts in envelopes.items() if k not in problems}
    return corpus, frames, whole, problems


def gather(found: Survey, chosen: Settings, context: Context) -> Gathered:
    # Other features may hold a model, which each helper would load again.
    local = context.client is None and chosen.features.package == DISTRIBUTION
    wanted = min(context.threads, int(found.corpus.speech_seconds / SECONDS_PER_PROCESS))
    with helped(hear, wanted - 1 if local else 0) as hearer:
        corpus, frames, envelopes, problems = _hear_all(found, chosen, hearer, context)
    report([*problems.values()], chosen.general.skip_bad)
    skipped = found.skipped | {p.file or Path(): p.message for p in problems.values()}
    recordings = corpus.recordings
    if copies := _copies(found, envelopes, {u.recording for u in corpus.utterances}):
        named = (f"{recordings[a].id} (a copy of {recordings[b].id})" for a, b in copies.items())
        log.warning("These duplicate recordings are left out: %s.", some(named, 50))
        for copy, original in copies.items():
            skipped[recordings[copy].path or Path()] = f"it is a copy of {recordings[original].id}"
    number = {k: n for n, k in enumerate(k for k in envelopes if k not in copies)}
    kept = {k: u for k, u in enumerate(corpus.utterances) if u.recording in number}
    corpus = Corpus(
        tuple(recordings[k] for k in number),
        tuple(u._replace(recording=number[u.recording]) for u in kept.values()),
    )
    frames = frames.select(np.array([*kept], np.int64))
    return Gathered(corpus, replace(frames, speakers=corpus.speaker_index), skipped)

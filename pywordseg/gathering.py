"""Has every recording heard, and joins what comes back into one corpus and its frames."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import audio
from .context import Context
from .data import Corpus, Frames, Recording, Utterance, offsets_of
from .duplicates import find_copies
from .errors import InputError, some
from .formats.document import Problem
from .listening import Heard, Hearing, hear
from .settings import Settings
from .survey import Survey, report

log = logging.getLogger("pywordseg")


class Gathered(NamedTuple):
    corpus: Corpus
    frames: Frames
    """Not normalised yet."""
    skipped: dict[Path, str]


def _copies(work: Sequence[Hearing], heard: dict[int, Heard]) -> dict[int, int]:
    """Each copy's original. It would match that from end to end, and make a cluster of every
    stretch. Copies that are annotated in different places are all kept."""
    order = sorted(heard, key=lambda k: not work[k].annotated)
    paths = [work[k].recording.path or Path() for k in order]
    alike = find_copies([heard[k].envelope for k in order], [p.suffix.lower() for p in paths])
    first: dict[str, int] = {}
    for place, k in enumerate(order):
        if audio.is_audio(paths[place]) and heard[k].utterances:
            alike.setdefault(place, first.setdefault(work[k].recording.sha256, place))

    def repeats(copy: int, original: int) -> bool:
        own, other = (
            {
                (u.channel, tick)
                for u in work[k].planned
                for tick in range(round(u.start * 4), round(u.end * 4))
            }
            for k in (copy, original)
        )
        return not work[copy].annotated or 2 * len(own & other) > len(own)

    pairs = ((order[copy], order[original]) for copy, original in alike.items() if copy != original)
    return {copy: original for copy, original in pairs if repeats(copy, original)}


def gather(found: Survey, chosen: Settings, context: Context) -> Gathered:
    planned = defaultdict(list)
    for utterance in found.corpus.utterances:
        planned[utterance.recording].append(utterance)
    work = [
        Hearing(
            recording, planned[k], recording.id in found.annotations, chosen.speech, chosen.features
        )
        for k, recording in enumerate(found.corpus.recordings)
        if planned[k]
    ]

    def attempt(each: Hearing) -> Heard | Problem:
        try:
            return hear(each, advance)
        except InputError as error:
            return Problem.of(error, each.recording.path or Path())

    with context.progress("Listening", sum(each.recording.duration for each in work)) as advance:
        results = context.map(attempt, work)
    problems = [result for result in results if isinstance(result, Problem)]
    report(problems, chosen.general.skip_bad)
    heard = {k: result for k, result in enumerate(results) if isinstance(result, Heard)}
    del results
    skipped = found.skipped | {problem.file or Path(): problem.message for problem in problems}
    if copies := _copies(work, heard):
        ids = [each.recording.id for each in work]
        named = (f"{ids[copy]} (a copy of {ids[original]})" for copy, original in copies.items())
        log.warning("These duplicate recordings are left out: %s.", some(named, 50))
        for copy, original in copies.items():
            skipped[work[copy].recording.path or Path()] = f"it is a copy of {ids[original]}"
            del heard[copy]

    recordings: list[Recording] = [work[k].recording for k in heard]
    utterances: list[Utterance] = [
        utterance._replace(recording=k)
        for k, part in enumerate(heard.values())
        for utterance in part.utterances
    ]
    corpus = Corpus(tuple(recordings), tuple(utterances))
    parts = [part for part in heard.values() if part.utterances]
    del heard
    if len({part.values.shape[1] for part in parts}) > 1:
        raise chosen.features.fault("gave frames of different widths.")
    frames = Frames(
        np.concatenate([part.values for part in parts] or [np.zeros((0, 1), np.float32)]),
        offsets_of([length for part in parts for length in part.lengths]),
        chosen.features.plugin.step,
        corpus.speaker_index,
        np.concatenate([np.zeros(0, np.float32), *(part.loudness for part in parts)]),
        chosen.features.name,
    )
    del parts
    return Gathered(corpus, frames, skipped)

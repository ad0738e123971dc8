"""Has the features of every chunk extracted, and joins them into one corpus and its frames."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...audio.duplicates import Copy, find_copies
from ...audio.level import ENVELOPE_STEP, OUTLINE_PARTS, outline
from ...audio.sound_types import MUSIC, NOISE, SPEECH, SoundTypes
from ...corpus.problems import report_problems
from ...corpus.survey import Survey
from ...data import Corpus, Flags, Floats, Frames, Utterance, offsets_of
from ...errors import Problem, some, warn
from ...parallel.context import Context
from ...plugin.protocols import ExtractsMany, Features, Fingerprints, UsesProcesses
from ...plugin.stage import Stage
from ...spans import Cover
from ...storage.checkpoints import UNSETTLED
from ...storage.checksums import digest
from ...storage.memmap import Pile
from ..settings import Settings
from ..voices import voices
from .chunks import plan
from .extract import Chunk, extract_chunks

# A helper process takes as long to start as half of this much audio takes to process.
SECONDS_PER_PROCESS = 900
MUSIC_WORTH_NAMING, VOICELESS = 5.0, 0.95


class Speech(NamedTuple):
    """The utterances that a run uses, with their features."""

    corpus: Corpus
    frames: Frames
    outlines: Floats
    """Each utterance's level in a few parts, by which its sound is known again."""
    skipped: dict[Path, str]
    copied: dict[str, Cover]
    """By recording, the stretches that are left out because another recording has them."""


class _Extracted(NamedTuple):
    corpus: Corpus
    frames: Frames
    envelopes: list[Floats]


def _key(batch: list[Chunk], features: Stage[Features]) -> str:
    marks = []
    if isinstance(features.plugin, Fingerprints):
        with features.blamed():
            marks = [features.plugin.fingerprint(chunk.recording) for chunk in batch]
    # An utterance's recording number and its speaker change none of its features.
    spans = [[(u.start, u.end, u.channel) for u in chunk.planned] for chunk in batch]
    return digest(marks, spans, [chunk._replace(planned=()) for chunk in batch])


def _not_speech(types: SoundTypes) -> Flags:
    """Annotated utterances that have next to no voice are whispered, or are a stand-in's."""
    is_voiceless = np.count_nonzero(types == NOISE) > VOICELESS * len(types)
    return np.asarray(types == MUSIC if is_voiceless else types != SPEECH)


def _processes(found: Survey, features: Stage[Features]) -> int:
    if isinstance(features.plugin, UsesProcesses) and features.plugin.helper_processes:
        return max(int(found.corpus.speech_seconds / SECONDS_PER_PROCESS), 1)
    return 1


def _extract_all(
    found: Survey, chosen: Settings, context: Context
) -> tuple[_Extracted, dict[int, Problem]]:
    """Also gives the problem of each recording that failed to decode."""
    features = chosen.features
    packed = isinstance(features.plugin, ExtractsMany)
    batches = plan(found, chosen.speech.max_utterance, packed, context)
    results = context.within(features.identity(), chosen.speech.model_dump()).blocks(
        "Extracting features",
        extract_chunks,
        (chosen.speech, features),
        batches,
        sizes=[sum(chunk.seconds for chunk in batch) for batch in batches],
        keys=[_key(batch, features) for batch in batches] if context.checkpoints.folder else (),
        processes=_processes(found, features),
    )
    expected = found.corpus.speech_seconds / features.plugin.step + 2 * len(found.corpus.utterances)
    values, levels = Pile(int(expected), context.checkpoints.folder), [np.zeros(0, np.float32)]
    utterances, lengths, envelopes, types, music = [], [], [], [np.zeros(0, np.int8)], 0.0
    problems: dict[int, Problem] = {}
    for arrays, batch in zip(results, batches, strict=True):
        for chunk, message in zip(batch, arrays.get(UNSETTLED, ()), strict=False):
            if message:
                problem = Problem(str(message), chunk.recording.path)
                problems.setdefault(chunk.planned[0].recording, problem)
        rows, music = arrays["utterances"], music + float(arrays["music"])
        for place, k, start, end, length, _ in rows.tolist():
            utterances.append(batch[int(place)].planned[int(k)]._replace(start=start, end=end))
            lengths.append(int(length))
        if len(rows):
            if values.count and values.rows().shape[1] != arrays["values"].shape[1]:
                raise features.fault("gave frames of different widths.")
            values.add(arrays["values"])
            levels.append(arrays["loudness"])
            types.append(arrays["types"])
            envelopes += np.split(arrays["envelope"], np.cumsum(rows[:-1, 5], dtype=np.int64))
    corpus = Corpus(found.corpus.recordings, tuple(utterances))
    frames = Frames(
        values.rows(),
        offsets_of(lengths),
        features.plugin.step,
        corpus.speaker_index,
        np.concatenate(levels),
        features.name,
        _not_speech(np.concatenate(types)),
    )
    if music >= MUSIC_WORTH_NAMING:
        warn(
            f"{music:.0f} s of sound hold their pitch as music does, and are left out. If that is "
            "speech or song, use --set speech.voiced_only=false."
        )
    return _Extracted(corpus, frames, envelopes), problems


def _parts(extracted: _Extracted, parts: list[tuple[int, int, int]]) -> _Extracted:
    """Keeps these ranges of frames of these utterances."""
    (corpus, frames, envelopes), lengths = extracted, extracted.frames.lengths
    scale = frames.step / ENVELOPE_STEP
    utterances: list[Utterance] = []
    levels = []
    for k, first, end in parts:
        u = corpus.utterances[k]
        stop = u.end if end == lengths[k] else round(u.start + end * frames.step, 7)
        utterances.append(u._replace(start=round(u.start + first * frames.step, 7), end=stop))
        whole = end == lengths[k]
        levels.append(envelopes[k][int(first * scale) : None if whole else int(end * scale) + 1])
    frames = frames.cut(*np.array(parts, np.int64).reshape(-1, 3).T)
    return _Extracted(Corpus(corpus.recordings, tuple(utterances)), frames, levels)


def _without(extracted: _Extracted, copied: dict[int, Cover], shortest: float) -> _Extracted:
    parts, frames = [], extracted.frames
    for k, (u, length) in enumerate(zip(extracted.corpus.utterances, frames.lengths, strict=True)):
        gaps = copied[u.recording].gaps((u.start, u.end)) if u.recording in copied else None
        if gaps in (None, [(u.start, u.end)]):
            parts.append((k, 0, length))
            continue
        for start, end in gaps or ():
            first, last = (round((time - u.start) / frames.step) for time in (start, end))
            if end - start >= shortest and first < min(last, length):
                parts.append((k, first, min(last, length)))
    return _parts(extracted, parts)


def _report_copies(corpus: Corpus, copies: list[Copy], copied: dict[int, Cover]) -> dict[int, str]:
    """Gives the reason for each recording that nothing is left of."""
    ids, remaining = [r.id for r in corpus.recordings], {u.recording for u in corpus.utterances}
    originals = {copy.recording: ids[copy.original] for copy in copies}
    gone = {k: f"a copy of {originals[k]}" for k in sorted(copied) if k not in remaining}
    if gone:
        named = (f"{ids[k]} ({why})" for k, why in gone.items())
        warn(f"These duplicate recordings are left out: {some(named, 50)}.")
    if partly := [k for k in sorted(copied) if k not in gone]:
        named = (f"{copied[k].length:.1f} s of {ids[k]} (also in {originals[k]})" for k in partly)
        warn(f"Speech that is in two recordings is used once. Left out: {some(named, 50)}.")
    return {k: f"it is {why}" for k, why in gone.items()}


def extract_speech(found: Survey, chosen: Settings, context: Context) -> Speech:
    extracted, problems = _extract_all(found, chosen, context)
    report_problems([*problems.values()], chosen.general.skip_bad)
    utterances, lengths = extracted.corpus.utterances, extracted.frames.lengths.tolist()
    order = sorted(range(len(utterances)), key=lambda k: utterances[k][:2])
    whole = [(k, 0, lengths[k]) for k in order if utterances[k].recording not in problems]
    extracted = _parts(extracted, whole)

    copies = find_copies(extracted.corpus, extracted.envelopes, found.annotations, context)
    copied: dict[int, Cover] = defaultdict(Cover)
    for copy in copies:
        for span in copy.spans:
            copied[copy.recording].add(span)
    if copies:
        extracted = _without(extracted, copied, max(chosen.speech.min_utterance, 0.1))
    corpus, frames, envelopes = extracted
    reasons = {k: problem.message for k, problem in problems.items()}
    reasons |= _report_copies(corpus, copies, copied)

    recordings = corpus.recordings
    number = {k: n for n, k in enumerate(k for k in range(len(recordings)) if k not in reasons)}
    corpus = Corpus(
        tuple(recordings[k] for k in number),
        tuple(u._replace(recording=number[u.recording]) for u in corpus.utterances),
    )
    return Speech(
        corpus,
        replace(frames, speakers=voices(corpus, frames)),
        np.array([outline(levels) for levels in envelopes], np.float32).reshape(-1, OUTLINE_PARTS),
        found.skipped | {recordings[k].path or Path(): why for k, why in reasons.items()},
        {recordings[k].id: cover for k, cover in copied.items()},
    )

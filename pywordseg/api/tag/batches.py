"""Tags whole recordings a batch at a time, here or on a worker."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...corpus.survey import Survey
from ...data import Corpus, Frames, Ints, Reals, ranges
from ...matchers.spotting.spotter import Spotter, Tokens, winners
from ...parallel.context import Context
from ...spans import Cover
from ...stages.frontend.assemble import Speech, extract_speech
from ...stages.groups import members_by_key
from ...stages.settings import Settings
from ...stages.voices import voices
from ...storage.checkpoints import Arrays, as_arrays
from .. import heard, pipeline
from .reference import Reference, Verdict

# Recordings go together until they last about this long, so that a voice has enough speech to be
# normalised by, and the reference costs little beside them.
BATCH_SECONDS = 3600
LIKELY = 0.5

Batch = Survey | Speech
"""Recordings to decode, or a part of the run's own frames."""


def _parts(corpus: Corpus) -> Iterator[tuple[Ints, Corpus]]:
    """Yields the utterances of each batch, and them as a corpus."""
    recording = np.array([u.recording for u in corpus.utterances], np.int64)
    seconds = np.bincount(recording, [u.end - u.start for u in corpus.utterances])
    count = max(round(seconds.sum() / BATCH_SECONDS), 1)
    batch = (np.cumsum(seconds) - seconds / 2) * count // (seconds.sum() + 1e-6)
    for rows in filter(len, members_by_key(batch.astype(np.int64)[recording], count)):
        used, local = np.unique(recording[rows], return_inverse=True)
        pairs = zip(rows.tolist(), local.tolist(), strict=True)
        own = tuple(corpus.utterances[k]._replace(recording=r) for k, r in pairs)
        yield rows, Corpus(tuple(corpus.recordings[k] for k in used), own)


def batches_of(whole: Batch) -> Iterator[Batch]:
    for rows, corpus in _parts(whole.corpus):
        if isinstance(whole, Speech):
            yield Speech(corpus, whole.frames.select(rows), whole.outlines[rows], {}, {})
            continue
        pairs = zip(rows.tolist(), corpus.utterances, strict=True)
        detect = frozenset(u for k, u in pairs if whole.corpus.utterances[k] in whole.to_detect)
        ids = [r.id for r in corpus.recordings if r.id in whole.annotations]
        yield Survey(corpus, {k: whole.annotations[k] for k in ids}, {}, [], to_detect=detect)


def _joined(own: Speech, other: Speech) -> Speech:
    """A voice that both have is normalised as one."""
    count = len(own.corpus.recordings)
    more = (u._replace(recording=u.recording + count) for u in other.corpus.utterances)
    recordings = own.corpus.recordings + other.corpus.recordings
    corpus = Corpus(recordings, (*own.corpus.utterances, *more))
    frames = Frames.join([own.frames, other.frames])
    return own._replace(corpus=corpus, frames=replace(frames, speakers=voices(corpus, frames)))


def _as_tokens(verdicts: Sequence[Verdict], speech: Speech) -> Tokens:
    ids = {recording.sha256: recording.id for recording in speech.corpus.recordings}
    own = [verdict for verdict in verdicts if verdict.recording in ids]
    spans = heard.spans_in(speech, [(ids[v.recording], v.start, v.end) for v in own])
    tokens = Tokens(spans, np.array([v.word for v in own], np.int64), np.ones(len(own)))
    return tokens.select(spans[:, 1] > 0)


def _tag(reference: Reference, speech: Speech, settings: Settings, context: Context) -> Reals:
    """Gives rows of utterance, first frame, end frame, word and confidence."""
    frames, count = speech.frames, len(speech.frames.values)
    if not count:
        return np.zeros((0, 5))
    joined = pipeline.normalise(_joined(speech, reference.speech), settings, context)
    examples = reference.examples._replace(spans=reference.examples.spans + count)
    accepted, new = (
        _as_tokens(reference.accepted, speech),
        np.arange(len(joined.frames.values)) < count,
    )
    new[ranges(accepted.spans[:, 0], np.diff(accepted.spans)[:, 0])] = False
    found = Spotter(joined.frames, reference.pairs + count, context).find(examples, new)
    found = found.select(found.confidence >= LIKELY)
    wrong: dict[int, Cover] = defaultdict(Cover)
    for span, word in _as_tokens(reference.rejected, speech).pairs():
        wrong[word].add(span)
    allowed = [2 * wrong[word].shared(span) < span[1] - span[0] for span, word in found.pairs()]
    both = zip(accepted, found.select(np.array(allowed, bool)), strict=True)
    found = winners(Tokens._make(map(np.concatenate, both)), Cover())
    found = found.select(found.word >= 0)
    home = frames.utterance_of(found.spans[:, 0])
    return np.column_stack([home, found.spans - frames.offsets[home, None], *found[1:]])


def tag_batch(shared: tuple[Reference, Settings], batch: Batch, context: Context) -> Arrays:
    """Gives the utterances, what was skipped, the `tokens` and the utterances' `outlines`."""
    reference, settings = shared
    speech = batch if isinstance(batch, Speech) else extract_speech(batch, settings, context)
    ids = [recording.id for recording in speech.corpus.recordings]
    utterances = [(ids[u.recording], *u[1:]) for u in speech.corpus.utterances]
    skipped = {str(path): why for path, why in speech.skipped.items()}
    tokens = _tag(reference, speech, settings, context)
    return as_arrays([utterances, skipped]) | {"tokens": tokens, "outlines": speech.outlines}

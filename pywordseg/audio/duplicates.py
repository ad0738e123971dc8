"""Finds sound that is in two recordings, even in another format, rate or level.

Peaks of the level whose surroundings look alike propose a pair of recordings and the lag between
them. The waveforms then decide, a block at a time, so that a retake is never taken for a copy.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..data import SAMPLE_RATE, Corpus, Flags, Floats, Ints, Reals, offsets_of, place_of
from ..parallel.context import Context
from ..spans import Cover, Span
from . import decode
from .filters import dilated, runs, smoothed
from .level import ENVELOPE_STEP

# The constants here were set by hand, so that copies of the demo in MP3, Vorbis, Opus and AAC are
# found, and no stretch of the real corpora is.
# A peak is the highest within this many envelope frames, and is described by the level at these
# frames around it, down to this many decibels under it.
PEAK_REACH, AROUND, DEPTH = 12, np.arange(-24, 25, 2), 25.0
BLUR_FRAMES = 1.5
# Two descriptions of one peak differ by less than this many decibels.
SAME_SHAPE = 0.7
TABLES, BITS, NEIGHBOURS = 4, 20, 2
SAME_LAG = 0.015
# In a recording of under this many seconds, one peak may be all that a copy shares. In a longer
# one, fewer than so many peaks are often chance or a retake, and one of them is probed first.
LONGEST_CLIP, MANY_PEAKS = 30.0, 20
# Copied sound is looked for this many seconds around the peaks, in blocks of this many seconds.
SURROUNDINGS, BLOCK = 10.0, 0.25
# A block is a copy if the original leaves under this share of its power unexplained. A codec
# raises that, to ten times what it typically leaves, but never past the second share.
LEAST_RESIDUAL, MOST_RESIDUAL = 0.02, 0.35
# A block is quiet from this many decibels under the loudest, and hiss up to this residual.
QUIET, HISS_RESIDUAL = 15.0, 0.95
# Fewer seconds than these may be one token that a stimulus repeats. They are a copy only if they
# make up this share of a recording's speech, and its background is the same too.
SHORTEST_COPY, WHOLE_RECORDING, SAME_BACKGROUND = 3.0, 0.8, 0.3


class Copy(NamedTuple):
    recording: int
    spans: list[Span]
    original: int


class _Candidate(NamedTuple):
    original: int
    channel: int
    """The original's."""
    lag: float
    """The original's time less the copy's."""
    utterances: list[int]
    """The copy's."""
    probe: float | None
    """A time in the copy whose sound must be the same, or the rest is not worth decoding."""


def _peaks(envelopes: Sequence[Floats]) -> tuple[Ints, Reals, Floats]:
    """Gives each peak's utterance, its seconds into that, and the shape of the level around it."""
    margin = int(AROUND[-1]) + 2
    gap = np.full(margin, -100, np.float32)
    joined = np.concatenate([gap, *(part for levels in envelopes for part in (levels, gap))])
    level = 10 * np.log10(smoothed(10 ** (joined / 10), BLUR_FRAMES))
    highest = (level == dilated(level, PEAK_REACH)) & (level > -90)
    peaks = np.flatnonzero(highest[margin:-margin]) + margin
    # A copy's frames fall between the original's, so a parabola places each peak between them.
    before, top, after = level[peaks - 1], level[peaks], level[peaks + 1]
    times = peaks + 0.5 * (after - before) / (2 * top - before - after + 1e-6)
    shapes = np.interp(times[:, None] + AROUND, np.arange(len(level)), level) - top[:, None]
    firsts = offsets_of([len(levels) + margin for levels in envelopes]) + margin
    utterance = (place_of(peaks + margin // 2, firsts)).clip(0)
    seconds = (times - firsts[utterance]) * ENVELOPE_STEP
    return utterance, seconds, np.maximum(shapes, -DEPTH).astype(np.float32)


def _alike(shapes: Floats, rank: Ints) -> Ints:
    """Gives pairs of peaks of different ranks, the lower first, by locality-sensitive hashing."""
    slopes = np.diff(shapes)
    slopes -= slopes.mean(axis=0)
    planes = np.random.default_rng(0).standard_normal((TABLES, slopes.shape[1], BITS), np.float32)
    pairs = []
    for table in planes:
        keys = (slopes @ table > 0) @ (1 << np.arange(BITS))
        order = np.lexsort((rank, keys))
        for reach in range(1, NEIGHBOURS + 1):
            a, b = order[:-reach], order[reach:]
            kept = (keys[a] == keys[b]) & (rank[a] != rank[b])
            a, b = a[kept], b[kept]
            pairs.append(np.column_stack([a, b])[(shapes[a] - shapes[b]).std(axis=1) < SAME_SHAPE])
    return np.unique(np.concatenate(pairs), axis=0)


def _candidates(corpus: Corpus, envelopes: Sequence[Floats], rank: Ints) -> Iterator[_Candidate]:
    utterance, seconds, shapes = _peaks(envelopes)
    if len(shapes) < 2:
        return
    table = np.array([(u.recording, u.channel, u.start, u.end) for u in corpus.utterances])
    recording, channel = table[:, :2].T.astype(np.int64)
    times = table[utterance, 2] + seconds
    peaks = _alike(shapes, rank[recording[utterance]])
    pairs, lags = utterance[peaks], times[peaks[:, 0]] - times[peaks[:, 1]]
    tracks = np.hstack([recording[pairs], channel[pairs]])
    order = np.lexsort((lags, *tracks.T))
    breaks = np.diff(tracks[order], axis=0).any(axis=1) | (np.diff(lags[order]) > SAME_LAG)
    firsts = np.searchsorted(recording, np.arange(len(corpus.recordings) + 1))
    for group in np.split(order, np.flatnonzero(breaks) + 1) if len(order) else ():
        original, copy, own_channel, copy_channel = tracks[group[0]].tolist()
        lag, found = float(np.median(lags[group])), np.sort(times[peaks[group, 1]])
        durations = corpus.recordings[original].duration, corpus.recordings[copy].duration
        shared = min(durations[0] - lag, durations[1]) - max(-lag, 0)
        is_short = min(durations) < LONGEST_CLIP
        if len(group) < 3 and not (is_short and shared >= WHOLE_RECORDING * min(durations)):
            continue
        surest = float(times[peaks[group[len(group) // 2], 1]])
        own = np.arange(firsts[copy], firsts[copy + 1])
        first = np.searchsorted(found, table[own, 2] - SURROUNDINGS)
        near = np.searchsorted(found, table[own, 3] + SURROUNDINGS) > first
        yield _Candidate(
            original,
            own_channel,
            lag,
            own[near & (channel[own] == copy_channel)].tolist(),
            None if is_short or len(group) >= MANY_PEAKS else surest,
        )


def _padded(path: Path | None, channel: int, spans: list[Span]) -> Iterator[Floats]:
    """Yields each span's low frequencies, which codecs keep, with silence outside the recording."""
    assert path
    clips = decode.read_spans(path, channel, [(max(a, 0), max(b, 0)) for a, b in spans])
    for (start, end), samples in zip(spans, clips, strict=True):
        padded = np.zeros(round((end - start) * SAMPLE_RATE), np.float32)
        room = padded[max(round(-start * SAMPLE_RATE), 0) :][: len(samples)]
        room[:] = samples[: len(room)] - (samples.mean() if len(samples) else 0)
        yield np.convolve(padded, np.ones(4, np.float32), "same")


def _residuals(copy: Floats, original: Floats, size: int) -> tuple[Reals, Reals]:
    """Gives each block's power, and the share of it that the original does not explain. A filter
    of three taps makes up for a lag that is no whole number of samples."""
    count = len(copy) // size
    target = copy[: count * size].reshape(count, size, 1).astype(np.float64)
    taps = np.stack([np.roll(original, k)[: count * size] for k in (-1, 0, 1)], axis=1)
    taps = taps.reshape(count, size, 3).astype(np.float64)
    products = taps.mT @ target
    weights = np.linalg.pinv(taps.mT @ taps) @ products
    power = np.square(target).sum(axis=(1, 2)) + 1e-12
    return power, (1 - (weights.mT @ products)[:, 0, 0] / power) * (power > 1e-9)


class _Comparison(NamedTuple):
    power: Reals
    residual: Reals
    background: float
    """The residual of the quietest moments."""


def _compare(copy: Floats, original: Floats) -> _Comparison:
    """Both have a block to spare at each end."""
    size, short = round(BLOCK * SAMPLE_RATE), round(ENVELOPE_STEP * SAMPLE_RATE)
    loudest = max(int(np.abs(copy * (original != 0)).argmax()) - size, 0)
    lag = decode.lag(*(each[loudest : loudest + 2 * size] for each in (original, copy)))
    original = np.roll(original, -lag if abs(lag) < 2 * SAME_LAG * SAMPLE_RATE else 0)
    frames = [each[: len(each) // short * short].reshape(-1, short) for each in (copy, original)]
    # Frames with digital silence in them may lie past the end of either recording.
    whole = frames[0].all(axis=1) & frames[1].all(axis=1)
    quietest = np.argsort(frames[0][whole].var(axis=1))[: whole.sum() // 10]
    own, other = (each[whole][quietest].ravel() for each in frames)
    left = _residuals(own, other, len(own))[1][0] if len(own) else 0
    return _Comparison(*_residuals(copy[size:], original[size:], size), float(left))


def _copied_blocks(power: Reals, residual: Reals, limit: float) -> Flags:
    """Codecs replace quiet sound and hiss, so a block or two of it between copied ones go too."""
    copied = residual < limit
    doubtful = (power < power.max() * 10 ** (-QUIET / 10)) | (residual < HISS_RESIDUAL)
    for first, end in runs(~copied) if copied.any() else ():
        copied[first:end] = end - first <= 2 and doubtful[first:end].all()
    return copied


def _verify(corpus: Corpus, candidate: _Candidate, speech: Reals) -> Copy:
    utterances = [corpus.utterances[k] for k in candidate.utterances]
    recording, lag = utterances[0].recording, candidate.lag
    paths = [corpus.recordings[k].path or Path() for k in (recording, candidate.original)]
    if (time := candidate.probe) is not None:
        sides = zip(
            paths, (utterances[0].channel, candidate.channel), (time, time + lag), strict=True
        )
        probed = (next(_padded(p, c, [(t - 1.5 * BLOCK, t + 1.5 * BLOCK)])) for p, c, t in sides)
        if _compare(*probed).residual[0] > MOST_RESIDUAL:
            return Copy(recording, [], candidate.original)
    counts = [int(np.ceil((u.end - u.start) / BLOCK)) for u in utterances]
    spans = [
        (u.start - BLOCK, u.start + (n + 1) * BLOCK)
        for u, n in zip(utterances, counts, strict=True)
    ]
    copies = _padded(paths[0], utterances[0].channel, spans)
    originals = _padded(paths[1], candidate.channel, [(a + lag, b + lag) for a, b in spans])
    compared = list(map(_compare, copies, originals, strict=True))
    residuals = np.concatenate([each.residual for each in compared])
    typical = np.median(np.append(residuals[residuals < MOST_RESIDUAL], 0))
    limit, cover = np.clip(10 * typical, LEAST_RESIDUAL, MOST_RESIDUAL), Cover()
    for u, count, (power, residual, _) in zip(utterances, counts, compared, strict=True):
        copied = _copied_blocks(power[:count], residual[:count], limit)
        for block in np.flatnonzero(copied).tolist():
            cover.add((u.start + block * BLOCK, min(u.start + (block + 1) * BLOCK, u.end)))
    suffixes = {path.suffix.lower() for path in paths}
    is_recoded = len(suffixes) > 1 and not suffixes.issubset(decode.LOSSLESS_SUFFIXES)
    same_background = np.median([each.background for each in compared]) < SAME_BACKGROUND
    is_whole = cover.length >= WHOLE_RECORDING * speech[[recording, candidate.original]].min()
    is_copy = cover.length >= SHORTEST_COPY or (is_whole and (is_recoded or same_background))
    return Copy(recording, cover.spans if is_copy else [], candidate.original)


def find_copies(
    corpus: Corpus, envelopes: Sequence[Floats], annotated: Collection[str], context: Context
) -> list[Copy]:
    """Gives the stretches that can go because another recording has them. `envelopes` are those of
    the utterances. The original is the annotated one, or else the longer, or else the first."""
    recordings = corpus.recordings
    if len(recordings) < 2 or not all(r.path and decode.is_audio(r.path) for r in recordings):
        return []
    keys = [(r.id not in annotated, -round(r.duration), k) for k, r in enumerate(recordings)]
    rank = np.argsort([k for *_, k in sorted(keys)])
    spoken: dict[int, Cover] = defaultdict(Cover)
    for u in corpus.utterances:
        spoken[u.recording].add((u.start, u.end))
    speech = np.array([spoken[k].length for k in range(len(recordings))])
    candidates = [each for each in _candidates(corpus, envelopes, rank) if each.utterances]
    copies = []
    verified = context.map(lambda candidate: _verify(corpus, candidate, speech), candidates)
    for (_, _, lag, *_), copy in zip(candidates, verified, strict=True):
        own, original = recordings[copy.recording], recordings[copy.original]
        is_whole = abs(own.duration - original.duration) < 1 and abs(lag) < 1 and copy.spans
        if is_whole and own.id not in annotated and original.id in annotated:
            # It is the same recording, whose annotation has said which parts are wanted.
            copy = copy._replace(spans=spoken[copy.recording].spans)
        elif original.id in annotated:
            used = Cover((a - lag, b - lag) for a, b in spoken[copy.original].spans)
            copy = copy._replace(spans=[part for span in copy.spans for part in used.within(span)])
        if copy.spans:
            copies.append(copy)
    return copies

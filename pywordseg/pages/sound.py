"""Chooses the audio that a report can afford, and encodes it."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from ..data import SAMPLE_RATE, Corpus, Floats, offsets_of
from ..parallel.context import Context
from ..results.clips import Stretch, muted, read_stretches, stretches_of
from ..results.reviewed import Reviewed
from ..spans import Cover

CONTEXT = 0.6
# Every cluster gets this many of its most central fragments before any gets more.
FIRST_FEW = 12
TICK = 0.2
# Each Ogg file starts with 3 kB of tables, and the page decodes a whole one to play any of it.
CHUNK_SECONDS = 15
COMPRESSION = 0.8
PEAK, MOST_GAIN = 0.8, 30.0

Audible = dict[tuple[int, int], Cover]
"""The stretches that may be played, by recording and channel."""


class Sound(NamedTuple):
    chunks: list[str]
    """Ogg Vorbis files in base 64."""
    held: list[tuple[int, int, float, float, int, float]]
    """Each stretch, with its chunk and the time in that at which its recording starts."""
    seconds: float


def _ticks(stretch: Stretch) -> set[tuple[int, int, int]]:
    ticks = range(int(stretch.start / TICK), int(stretch.end / TICK) + 1)
    return {(stretch.recording, stretch.channel, tick) for tick in ticks}


def utterance_covers(corpus: Corpus, banned: Mapping[str, Cover]) -> Audible:
    """`banned` is left out, and is keyed by recording."""
    audible: Audible = {}
    for u in corpus.utterances:
        cover = audible.setdefault((u.recording, u.channel), Cover())
        for span in banned.get(corpus.recordings[u.recording].id, Cover()).gaps((u.start, u.end)):
            cover.add(span)
    return audible


def choose(source: Reviewed, seconds: float) -> list[Stretch]:
    """Gives stretches in order, each of which holds some fragments whole with their context. They
    cover at most this many seconds."""
    stretches = stretches_of(source.lexicon, CONTEXT)
    ranked = [source.best_rows(cluster) for cluster in source.lexicon.clusters]
    queue = [r for rows in ranked for r in rows[:FIRST_FEW]]
    queue += [r for rows in ranked for r in rows[FIRST_FEW:]]
    held: set[tuple[int, int, int]] = set()
    wanted = []
    for row in queue:
        if (len(held) + len(new := _ticks(stretches[row]) - held)) * TICK > seconds:
            break
        held |= new
        wanted.append(stretches[row])
    chosen: list[Stretch] = []
    for own in sorted(wanted):
        last = chosen[-1] if chosen and chosen[-1][:2] == own[:2] else None
        if last and own.start <= last.end and own.start - last.start < 2 * CHUNK_SECONDS:
            chosen[-1] = last._replace(end=max(last.end, own.end))
        else:
            chosen.append(own)
    return chosen


def _levelled(samples: Floats) -> Floats:
    return np.asarray(samples * (PEAK / np.abs(samples).max(initial=PEAK / MOST_GAIN)))


def _encode(clips: Sequence[Floats]) -> str:
    out = io.BytesIO()
    with soundfile.SoundFile(
        out, "w", SAMPLE_RATE, 1, "VORBIS", format="OGG", compression_level=COMPRESSION
    ) as file:
        # libsndfile's Vorbis encoder overflows the stack on one long write.
        for clip in clips:
            for first in range(0, len(clip), SAMPLE_RATE):
                file.write(clip[first : first + SAMPLE_RATE])
    return base64.b64encode(out.getvalue()).decode()


def read_levelled(
    files: dict[int, Path], stretches: Sequence[Stretch], audible: Audible, context: Context
) -> list[Floats]:
    def clip(k: int, samples: Floats) -> Floats:
        return _levelled(muted(samples, stretches[k], audible[stretches[k][:2]]))

    return read_stretches(files, stretches, clip, context)


def embed(
    files: dict[int, Path], chosen: list[Stretch], audible: Audible, context: Context
) -> Sound:
    clips = read_levelled(files, chosen, audible, context)
    starts = offsets_of([len(clip) for clip in clips]) / SAMPLE_RATE
    _, firsts, chunk = np.unique(
        starts[:-1] // CHUNK_SECONDS, return_index=True, return_inverse=True
    )
    shifts = starts[:-1] - starts[firsts[chunk]] - [stretch.start for stretch in chosen]
    held = [
        (*own[:2], round(own.start, 4), round(own.end, 4), k, shift)
        for own, k, shift in zip(chosen, chunk.tolist(), shifts.round(5).tolist(), strict=True)
    ]
    parts = [clips[a:b] for a, b in zip(firsts, [*firsts[1:], len(clips)], strict=False)]
    return Sound(context.map(_encode, parts), held, float(starts[-1]))

"""Chooses the audio that a report can afford, and encodes it."""

import base64
import io
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from ..data import SAMPLE_RATE, Floats, Lexicon, Reals, offsets_of
from ..parallel.context import Context
from ..results.clips import Stretch, muted, read_stretches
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
    places: list[tuple[int, float] | None]
    """For each fragment, its chunk and the time in that at which its recording starts."""
    seconds: float


def _ticks(stretch: Stretch) -> set[tuple[int, int, int]]:
    ticks = range(int(stretch.start / TICK), int(stretch.end / TICK) + 1)
    return {(stretch.recording, stretch.channel, tick) for tick in ticks}


def choose(
    lexicon: Lexicon, stretches: Sequence[Stretch], merit: Reals, rejected: set[int], seconds: float
) -> list[Stretch]:
    """Joined stretches, in order, of at most this many seconds in all."""
    ranked = [
        sorted((r for r in rows if r not in rejected), key=lambda row: -merit[row])
        for rows in lexicon.clusters.values()
    ]
    queue = [r for rows in ranked for r in rows[:FIRST_FEW]]
    queue += [r for rows in ranked for r in rows[FIRST_FEW:]]
    held: set[tuple[int, int, int]] = set()
    for row in queue:
        if (len(held) + len(new := _ticks(stretches[row]) - held)) * TICK > seconds:
            break
        held |= new
    chosen: list[Stretch] = []
    for recording, channel, tick in sorted(held):
        if (recording, channel, tick - 1) in held:
            chosen[-1] = chosen[-1]._replace(end=(tick + 1) * TICK)
        else:
            chosen.append(Stretch(recording, channel, tick * TICK, (tick + 1) * TICK))
    return chosen


def _levelled(samples: Floats) -> Floats:
    return samples * np.float32(PEAK / max(np.abs(samples).max(initial=0), PEAK / MOST_GAIN))


def _encode(clips: Sequence[Floats]) -> str:
    out = io.BytesIO()
    with soundfile.SoundFile(
        out, "w", SAMPLE_RATE, 1, "VORBIS", format="OGG", compression_level=COMPRESSION
    ) as file:
        # libsndfile's Vorbis encoder overflows the stack on one long write.
        for clip in clips:
            for first in range(0, len(clip), 10 * SAMPLE_RATE):
                file.write(clip[first : first + 10 * SAMPLE_RATE])
    return base64.b64encode(out.getvalue()).decode()


def embed(
    files: dict[int, Path],
    chosen: list[Stretch],
    stretches: Sequence[Stretch],
    audible: Audible,
    context: Context,
) -> Sound:
    def clip(k: int, samples: Floats) -> Floats:
        return _levelled(muted(samples, chosen[k], audible[chosen[k][:2]]))

    clips = read_stretches(files, chosen, clip, context)
    starts = offsets_of([len(clip) for clip in clips]) / SAMPLE_RATE
    _, firsts, chunk = np.unique(
        starts[:-1] // CHUNK_SECONDS, return_index=True, return_inverse=True
    )
    places: list[tuple[int, float] | None] = []
    for stretch in stretches:
        k = bisect_right(chosen, stretch._replace(start=stretch.start + 1e-6)) - 1
        if k >= 0 and chosen[k][:2] == stretch[:2] and stretch.end <= chosen[k].end + 1e-6:
            shift = starts[k] - starts[firsts[chunk[k]]] - chosen[k].start
            places.append((int(chunk[k]), round(float(shift), 4)))
        else:
            places.append(None)
    parts = [clips[a:b] for a, b in zip(firsts, [*firsts[1:], len(clips)], strict=False)]
    return Sound(context.map(_encode, parts), places, float(starts[-1]))

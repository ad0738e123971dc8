"""Packs clips into the encoder's windows of 30 s. Padding each short clip would cost ten times as
much."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...audio.filters import smoothed
from ...data import SAMPLE_RATE, Floats
from ...parallel.context import Context
from ...storage.memmap import pieces, release
from .log_mel import floor_of, levelled, log_mel

STEP = 0.02
WINDOW_FRAMES = 1500
# This many frames of silence part two clips.
GAP = 5
# The mean at each position in the window is blurred by this many frames, and is drawn towards the
# mean of all by a pseudo-count of this many. They were set by hand, on ljspeech.
POSITION_BLUR, POSITION_PRIOR = 3.0, 1.0

Encode = Callable[[Floats], Floats]


class Slot(NamedTuple):
    clip: int
    first: int
    """The first of the clip's frames. It is 0 unless the clip is longer than a window."""
    length: int
    position: int
    """Where in the window they lie."""


def pack(lengths: Sequence[int]) -> list[list[Slot]]:
    """Gives each window's slots. A clip goes into the first window that has room for it."""
    windows: list[list[Slot]] = []
    used: list[int] = []
    for clip, total in enumerate(lengths):
        for first in range(0, total, WINDOW_FRAMES):
            length = min(total - first, WINDOW_FRAMES)
            k = next((k for k, n in enumerate(used) if n + length <= WINDOW_FRAMES), len(used))
            if k == len(used):
                windows.append([])
                used.append(0)
            windows[k].append(Slot(clip, first, length, used[k]))
            used[k] += length + GAP
    return windows


def encode_in_windows(
    sounds: Sequence[Floats], encode: Encode, context: Context, bands: int = 80
) -> list[Floats]:
    """Gives each 16 kHz sound's frames from a Whisper encoder, which takes a row for each log mel
    band of a window, and gives a row for each frame. The last column is each frame's position in
    its window."""
    lengths = [max(round(len(sound) / SAMPLE_RATE / STEP), 1) for sound in sounds]
    encoded: dict[int, Floats] = {}
    for slots in pack(lengths):
        mels = [
            log_mel(levelled(sounds[slot.clip]), 2 * lengths[slot.clip], bands) for slot in slots
        ]
        window = np.full((2 * WINDOW_FRAMES, bands), min(floor_of(mel) for mel in mels), np.float32)
        for (_, first, length, position), mel in zip(slots, mels, strict=True):
            window[2 * position :][: 2 * length] = mel[2 * first :][: 2 * length]
        context.stop_if_asked()
        values = np.column_stack(
            [encode(window.T.copy()), np.arange(WINDOW_FRAMES, dtype=np.float32)]
        )
        for clip, first, length, position in slots:
            if clip not in encoded:
                encoded[clip] = np.empty((lengths[clip], values.shape[1]), np.float32)
            encoded[clip][first : first + length] = values[position : position + length]
    return [encoded[clip] for clip in range(len(sounds))]


def _position_means(values: Floats) -> Floats:
    """The encoder adds a code of each frame's position, which the last column holds."""
    sums = np.zeros((WINDOW_FRAMES, values.shape[1]))
    for part in pieces(values):
        position = part[:, -1].astype(np.int64)
        order = np.argsort(position, kind="stable")
        seen, firsts = np.unique(position[order], return_index=True)
        sums[seen, :-1] += np.add.reduceat(part[order, :-1], firsts)
        sums[seen, -1] += np.diff(firsts, append=len(order))
    overall = sums.sum(axis=0) / len(values)
    blurred = np.column_stack([smoothed(column, POSITION_BLUR) for column in sums.T])
    blurred += POSITION_PRIOR * overall
    return np.asarray(blurred[:, :-1] / blurred[:, -1:], np.float32)


def without_positions(values: Floats, context: Context, kept: int = 0) -> Floats:
    """Takes the mean at each position in the window out of a corpus's frames from
    `encode_in_windows`, and drops their last column. The first `kept` columns are left as they
    are."""
    means, first = _position_means(values[:, kept:]), 0
    centred = context.array((len(values), values.shape[1] - 1), np.float32)
    for part in pieces(values):
        rows, first = slice(first, first + len(part)), first + len(part)
        centred[rows] = part[:, :-1]
        centred[rows, kept:] -= means[part[:, -1].astype(np.int64)]
        release(centred)
    return centred

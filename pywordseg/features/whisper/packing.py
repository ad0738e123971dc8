"""Packs clips into the encoder's windows of 30 s. Padding each short clip would cost ten times as
much."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...data import SAMPLE_RATE, Floats
from .log_mel import BANDS, levelled, log_mel

STEP = 0.02
WINDOW_FRAMES = 1500
# This many frames of silence part two clips.
GAP = 5

Encode = Callable[[Floats], Floats]
"""Takes a window's 3,000 rows of log mel bands, and gives its 1,500 rows of values."""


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


def encode_clips(sounds: Sequence[Floats], encode: Encode) -> list[Floats]:
    """Gives each sound's frames. The last column is each frame's position in its window."""
    lengths = [max(round(len(sound) / SAMPLE_RATE / STEP), 1) for sound in sounds]
    parts: list[dict[int, Floats]] = [{} for _ in sounds]
    for slots in pack(lengths):
        mels = [log_mel(levelled(sounds[slot.clip]), 2 * lengths[slot.clip]) for slot in slots]
        window = np.full((2 * WINDOW_FRAMES, BANDS), min(mel.min() for mel in mels), np.float32)
        for (_, first, length, position), mel in zip(slots, mels, strict=True):
            window[2 * position :][: 2 * length] = mel[2 * first :][: 2 * length]
        values = np.column_stack([encode(window), np.arange(WINDOW_FRAMES, dtype=np.float32)])
        for clip, first, length, position in slots:
            parts[clip][first] = values[position : position + length]
    return [np.concatenate([own[first] for first in sorted(own)]) for own in parts]

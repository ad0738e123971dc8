"""The level of audio in decibels."""

import numpy as np

from ..data import SAMPLE_RATE, Floats, Ints

ENVELOPE_STEP = 0.01
OUTLINE_PARTS = 16
# This stands in for digital silence, at -100 dB.
LEAST_POWER = 1e-10


def _sizes(firsts: Ints, end: int) -> Ints:
    return np.asarray(np.maximum(np.concatenate([firsts[1:], [end]]) - firsts, 1))


def loudness(samples: Floats, frames: int, step: float) -> Floats:
    """Gives the level of each frame of `step` seconds."""
    firsts = np.minimum(np.arange(frames) * (step * SAMPLE_RATE), len(samples) - 1).astype(np.int64)
    power = np.add.reduceat(np.square(samples - samples.mean()), firsts)
    power /= _sizes(firsts, len(samples))
    return np.asarray(10 * np.log10(power + LEAST_POWER), dtype=np.float32)


def envelope(samples: Floats) -> Floats:
    """Gives the level every 10 ms."""
    frames = max(round(len(samples) / (ENVELOPE_STEP * SAMPLE_RATE)), 1)
    return loudness(samples, frames, ENVELOPE_STEP)


def outline(levels: Floats) -> Floats:
    """Gives an envelope's mean level in a few equal parts, by which its sound is known again."""
    firsts = np.arange(OUTLINE_PARTS) * len(levels) // OUTLINE_PARTS
    power = np.add.reduceat(10 ** (levels / 10), firsts)
    power /= _sizes(firsts, len(levels))
    return np.asarray(10 * np.log10(power), np.float32)

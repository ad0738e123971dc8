"""Measures the harmonics of a sound, by which a voice is told from noise and from music."""

from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from ..data import SAMPLE_RATE, Floats
from .filters import framed

STEP = 0.02
# Harmonics are plainest under 2 kHz. A window of 64 ms resolves those of a low voice.
DECIMATION, WINDOW = 4, 256
RATE = SAMPLE_RATE // DECIMATION
LOWEST_PITCH, HIGHEST_PITCH, HIGHEST_HARMONIC = 65, 700, 1400
# The envelope is the spectrum blurred by this many hertz.
ENVELOPE_WIDTH = 110
# A voice's pitch has moved after this many frames, and an instrument's has not.
STEADY_FRAMES = 4


class Harmonics(NamedTuple):
    """Each has a value for every 20 ms."""

    voicing: Floats
    """How well the spectrum's peaks fit one pitch, up to 1."""
    steadiness: Floats
    """How well they match those a few frames later, up to 1."""
    level: Floats
    """The decibels under 2 kHz."""


@cache
def _matrices() -> tuple[Floats, Floats, Floats]:
    """Gives the window, the filter that leaves a spectrum's fine structure, and a comb a pitch."""
    hertz = np.fft.rfftfreq(WINDOW, 1 / RATE)
    blur = np.exp(-0.5 * ((hertz[:, None] - hertz) / ENVELOPE_WIDTH) ** 2)
    fine = (np.eye(len(hertz)) - blur / blur.sum(axis=0)) * (hertz > LOWEST_PITCH)
    pitches = np.geomspace(LOWEST_PITCH, HIGHEST_PITCH, 96)
    taper = (1 - (hertz[:, None] / HIGHEST_HARMONIC) ** 2).clip(0)
    combs = fine.T @ (np.cos(2 * np.pi * hertz[:, None] / pitches) * taper)
    combs /= np.linalg.norm(combs, axis=0)
    return np.hanning(WINDOW).astype("f4"), fine.astype("f4"), combs.astype("f4")


def harmonics(samples: Floats) -> Harmonics:
    window, fine, combs = _matrices()
    hop = round(STEP * RATE)
    count = max(round(len(samples) / DECIMATION / hop), 1)
    whole = samples[: len(samples) // DECIMATION * DECIMATION].reshape(-1, DECIMATION)
    low = reduce(np.add, whole.T)
    padded = np.zeros(count * hop + WINDOW, np.float32)
    padded[(WINDOW - hop) // 2 :][: len(low)] = low - (low.mean() if len(low) else 0)
    frames = framed(padded, WINDOW, hop, count)
    parts = np.square(np.fft.rfft(frames * window, norm="ortho").view(np.float32))
    powers = parts[:, ::2] + parts[:, 1::2]
    # The square root keeps one strong harmonic from outweighing the rest.
    peaks = np.sqrt(np.sqrt(powers)) @ fine
    peaks /= np.sqrt(np.einsum("ij,ij->i", peaks, peaks))[:, None] + 1e-12
    later = peaks.take(np.arange(count) + STEADY_FRAMES // 2, axis=0, mode="wrap")
    earlier = peaks.take(np.arange(count) - STEADY_FRAMES // 2, axis=0, mode="wrap")
    power = np.einsum("ij->i", powers[:, 5:])
    return Harmonics(
        (combs.T @ peaks.T).max(axis=0),
        np.einsum("ij,ij->i", earlier, later),
        10 * np.log10(power + 1e-12),
    )

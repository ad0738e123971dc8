"""Log mel spectra and cepstra, by Kaldi's conventions."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..audio.filters import framed, quantile
from ..data import SAMPLE_RATE, Floats, Reals

FFT_SIZE = 512
PREEMPHASIS = 0.97
# Frames go through the FFT this many at a time, which bounds the memory.
BLOCK = 512
# The mean power of speech is under this many times that of its louder frames.
CREST = 10


def to_mel(hertz: ArrayLike) -> Reals:
    return np.asarray(1127 * np.log1p(np.divide(hertz, 700)))


def band_centres(bands: int, lowest: float, highest: float) -> Reals:
    """In hertz."""
    return np.asarray(
        700 * np.expm1(np.linspace(to_mel(lowest), to_mel(highest), bands + 2)[1:-1] / 1127)
    )


@cache
def _filters(bands: int, lowest: float, highest: float) -> Floats:
    """Triangles, with a row for each real and each imaginary part of the spectrum."""
    edges = np.linspace(to_mel(lowest), to_mel(highest), bands + 2)
    bins = to_mel(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE))[:, None]
    triangles = 1 - np.abs(bins - edges[1:-1]) / (edges[1] - edges[0])
    return np.asarray(np.repeat(triangles.clip(0), 2, axis=0), np.float32)


@cache
def _povey_window(length: int) -> Floats:
    return (np.hanning(length) ** 0.85).astype(np.float32)


@cache
def cosine_basis(bands: int, count: int) -> Floats:
    """The orthonormal DCT from log mel bands to the cepstra c0 to c(count - 1)."""
    basis = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, np.arange(count)))
    return np.asarray(basis / np.linalg.norm(basis, axis=0), dtype=np.float32)


def mel_power(
    samples: Floats, window: float, step: float, bands: int, lowest: float, highest: float
) -> Floats:
    """The power in each band, for windows centred on each step of a 16 kHz signal."""
    length, hop = round(window * SAMPLE_RATE), round(step * SAMPLE_RATE)
    count = (len(samples) + hop // 2) // hop
    power = np.empty((count, bands), np.float32)
    if not count:
        return power
    before = length // 2 - hop // 2
    # The ends are mirrored, more than once in a very short clip.
    mirrored = np.arange(-before - 1, length) % (2 * len(samples))
    mirrored = np.minimum(mirrored, 2 * len(samples) - 1 - mirrored)
    ends = samples[mirrored[: before + 1]], samples[-1 - mirrored[before + 1 :]]
    padded = np.concatenate([ends[0], samples, ends[1]]) - samples.mean()
    windows = framed(padded[1:] - PREEMPHASIS * padded[:-1], length, hop, count)
    block = np.zeros((min(BLOCK, count), FFT_SIZE), np.float32)
    out: Any = np.empty((len(block), FFT_SIZE // 2 + 1), np.complex64)
    for first in range(0, count, BLOCK):
        part = windows[first : first + BLOCK]
        np.multiply(part, _povey_window(length), out=block[: len(part), :length])
        # With the default norm, NumPy works in double precision and takes twice as long.
        spectrum = np.fft.rfft(block[: len(part)], norm="ortho", out=out[: len(part)]).view(
            np.float32
        )
        spectrum *= spectrum
        np.matmul(spectrum, _filters(bands, lowest, highest), out=power[first : first + BLOCK])
    return power


def floored_log(power: Floats, depth: float) -> Floats:
    """Logarithms, with a floor `depth` decibels under the mean power. Bands that a codec or a
    low sample rate left empty would otherwise turn rounding noise into spectral shape."""
    level = np.einsum("ij->i", power) / power.shape[1] if power.size else np.zeros(1)
    # A bang would raise the mean over all of the speech.
    typical = min(level.mean(), CREST * quantile(level, 0.7)) or level.mean()
    floor = 10 ** (-depth / 10) * float(typical)
    return np.asarray(np.log(power + np.float32(floor + 1e-20)))

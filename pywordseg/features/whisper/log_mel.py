"""Whisper's input: log mel bands every 10 ms, as its paper and its preprocessor's file give
them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...data import SAMPLE_RATE, Floats

WINDOW, HOP = 400, 160
# The bands are floored at this many powers of ten under the loudest.
RANGE = 8.0
# Whisper's input is not normalised, so each clip is brought to the RMS of ordinary speech.
SPEECH_RMS = 0.06


@cache
def _filters(bands: int) -> Floats:
    """Gives triangles of equal area on Slaney's mel scale, which is linear under 1 kHz."""
    per_log = 27 / np.log(6.4)
    mels = np.linspace(0, 15 + per_log * np.log(SAMPLE_RATE / 2 / 1000), bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) / per_log))
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)[:, None]
    rising = (hertz - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - hertz) / (edges[2:] - edges[1:-1])
    return np.asarray(
        np.minimum(rising, falling).clip(0) * 2 / (edges[2:] - edges[:-2]), np.float32
    )


def log_mel(samples: Floats, frames: int, bands: int) -> Floats:
    """Gives so many frames, of which the k-th is centred on sample 160 k."""
    padded = np.zeros(frames * HOP + WINDOW, np.float32)
    padded[WINDOW // 2 :][: len(samples)] = samples[: frames * HOP + WINDOW // 2]
    windows = sliding_window_view(padded, WINDOW)[::HOP][:frames]
    spectrum = np.fft.rfft(windows * np.hanning(WINDOW + 1)[:-1].astype(np.float32), norm="ortho")
    logs = np.log10(np.maximum(WINDOW * np.square(np.abs(spectrum)) @ _filters(bands), 1e-10))
    return np.asarray((np.maximum(logs, logs.max() - RANGE) + 4) / 4, np.float32)


def floor_of(mel: Floats) -> float:
    """Gives the value that digital silence has beside these bands."""
    return float(mel.max()) - RANGE / 4


def levelled(samples: Floats) -> Floats:
    centred = samples - samples.mean()
    return np.asarray(centred * (SPEECH_RMS / max(float(centred.std()), 1e-6)), np.float32)

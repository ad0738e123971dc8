"""Praat keeps some of an MP3's encoder delay, or drops some of its sound, so the times that it
shows differ from a player's by tens of milliseconds. TextGrids are on Praat's clock."""

import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soxr

from ..data import SAMPLE_RATE, Recording
from ..errors import warn
from ..formats.praat import MISSING, has_praat
from . import decode

# An encoder's delay and one frame come to under this many seconds, even at 8 kHz.
MOST_DELAY = 0.25
PROBE_SECONDS = 2


class PraatClock(NamedTuple):
    delay: float
    """Praat's time of a sound, less a player's."""
    duration: float


def _delay(path: Path, sound: object) -> float:
    """Finds the first loud stretch of the recording in what Praat decodes."""
    from parselmouth import praat

    passed = 0
    for block in decode.read_blocks(path):
        if block.any():
            first = max(int(np.abs(block).argmax()) - SAMPLE_RATE * PROBE_SECONDS // 2, 0)
            ours = block[first : first + SAMPLE_RATE * PROBE_SECONDS]
            start = (passed + first) / SAMPLE_RATE
            span = max(start - MOST_DELAY, 0), start + PROBE_SECONDS + MOST_DELAY
            part = praat.call(sound, "Extract part", *span, "yes")
            theirs = soxr.resample(decode.mix(part.values.T), part.sampling_frequency, SAMPLE_RATE)
            return round(float(span[0] - start) + decode.lag(theirs, ours) / SAMPLE_RATE, 3)
        passed += len(block)
    return 0.0


def praat_clock(recording: Recording) -> PraatClock:
    path = recording.path
    if not (path and path.suffix.lower() == ".mp3"):
        return PraatClock(0, recording.duration)
    if not has_praat():
        warn(f"TextGrid times for MP3 files may be off by tens of ms. To mend them {MISSING}")
        return PraatClock(0, recording.duration)
    import parselmouth

    try:
        with warnings.catch_warnings(action="ignore", category=parselmouth.PraatWarning):
            sound = parselmouth.praat.call("Open long sound file", str(path))
            duration = parselmouth.praat.call(sound, "Get total duration")
            return PraatClock(_delay(path, sound), duration)
    except parselmouth.PraatError, UnicodeError, TypeError:
        return PraatClock(0, recording.duration)  # Praat cannot open it, so it has no clock there.


def textgrid_delay(recording: Recording, end: float) -> float:
    """Gives the delay in a TextGrid's times. One that is as long as the recording was made by an
    aligner, or on a converted copy, and has none."""
    if abs(end - recording.duration) < 0.001:
        return 0.0
    delay, duration = praat_clock(recording)
    return delay if abs(end - duration) < 0.001 else 0.0

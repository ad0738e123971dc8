"""Which frames inside utterances are not speech: pauses, beeps, hum and clicks, besides the noise
and the music that were found in the audio.

Each would match every other of its kind.
"""

import numpy as np

from ..audio.filters import dilated, eroded, smoothed
from ..data import Flags, Floats, Frames

# The constants here were set by hand, on ljspeech and on made-up beeps, hum and clicks.
LOUD_QUANTILE = 0.9
DEPTH = 45.0
# A pause is this many decibels under its utterance's loud frames, for this many seconds each way.
PAUSE_DEPTH = 32.0
PAUSE_REACH = 0.04
# No voice holds its level within this many decibels for this many seconds each way.
STEADY_RANGE = 0.15
STEADY_REACH = 0.07
# Mains hum beats against the frame rate, and this many seconds of blur even that out.
HUM_BLUR = 0.018
# A pure tone is that steady without smoothing, so a shorter one can be told.
TONE_RANGE = 0.12
TONE_REACH = 0.04
# A click stands this many decibels over what is this many seconds before and after it.
CLICK_HEIGHT = 28.0
CLICK_REACH = 0.01
# A fragment with over this share of non-speech must hold this share of a shortest path in speech,
# or room noise beside a word's edge matches its like. These were set on manybabies-ids.
SOME_IGNORED, LEAST_SPEECH = 0.25, 0.55


def _loud(levels: Floats) -> float:
    rank = int(LOUD_QUANTILE * len(levels))
    return float(np.partition(levels, rank)[rank])


def relative_loudness(frames: Frames) -> Floats:
    """Gives smoothed decibels, against each utterance's loud frames."""
    loud = [
        _loud(levels[speech] if speech.any() else levels)
        for levels, speech in zip(
            *(np.split(each, frames.offsets[1:-1]) for each in (frames.loudness, frames.speech)),
            strict=True,
        )
    ]
    level = np.maximum(frames.loudness - np.repeat(loud, frames.lengths), -DEPTH)
    return smoothed(level, 0.015 / frames.step)


def non_speech(frames: Frames, level: Floats) -> Flags:
    """`level` is the frames' relative_loudness."""
    if not np.ptp(frames.loudness):
        return np.zeros(len(level), bool)  # frames that came without audio
    pause, hold = frames.count(PAUSE_REACH), frames.count(STEADY_REACH)
    quiet = dilated(eroded(level < -PAUSE_DEPTH, pause), pause)
    even = smoothed(level, HUM_BLUR / frames.step)
    steady = dilated(even, hold) - eroded(even, hold) < STEADY_RANGE
    raw, brief, click = frames.loudness, frames.count(TONE_REACH), frames.count(CLICK_REACH)
    tone = dilated(raw, brief) - eroded(raw, brief) < TONE_RANGE
    clicks = raw - dilated(eroded(raw, click), click) > CLICK_HEIGHT
    # What is left of a machine's sound around its steady middle is part of it too.
    return ~frames.speech | quiet | dilated(steady | tone | clicks, hold + pause)


def holds_speech(ignored: Flags, shortest_path: int) -> bool:
    """Whether a fragment with these frames of non-speech is worth keeping."""
    share, speech = ignored.mean(), np.count_nonzero(~ignored)
    return bool(share < SOME_IGNORED or (share < 0.5 and speech >= LEAST_SPEECH * shortest_path))

"""Tells the speech in a clip from room noise, bangs and music."""

import numpy as np
from numpy.typing import NDArray

from ..data import Flags, Floats
from .filters import dilated, quantile, resampled, runs, smoothed
from .harmonics import STEP, harmonics
from .level import ENVELOPE_STEP

SPEECH, NOISE, MUSIC = 0, 1, 2
SoundTypes = NDArray[np.int8]

# The constants here were set from the distributions of these measures in and out of the gold phones
# of ljspeech under noise, arctic-slt and mboshi-kouarata.
# A frame is voiced from this voicing, unless it is this many decibels under the loud voiced ones.
VOICED, VOICED_DEPTH = 0.48, 30.0
# No consonant lies more seconds than this from a voiced frame.
LONGEST_CONSONANT = 0.2
# Unvoiced sound within this many decibels of the clip's quietest is a pause, if it lasts this many
# seconds or joins one.
NEAR_FLOOR, SHORTEST_PAUSE = 3.0, 0.22
# Unvoiced sound is a bang from this many decibels over the loud voiced frames.
BANG = 10.0
# In music, over this share of the frames within about this many seconds are this steady.
MUSIC_SHARE, MUSIC_REACH, STEADY = 0.38, 0.5, 0.88


def _music(steadiness: Floats, audible: Flags) -> Flags:
    """The share must be reached somewhere, and the music lasts for as long as half of it is."""
    margin = round(3 * MUSIC_REACH / STEP)
    steady = np.zeros(len(audible) + 2 * margin, np.float32)
    steady[margin:-margin] = (steadiness > STEADY) & audible
    share = smoothed(steady, MUSIC_REACH / STEP)[margin:-margin]
    music = np.zeros(len(share), bool)
    for first, end in runs(share > MUSIC_SHARE / 2):
        music[first:end] = share[first:end].max() > MUSIC_SHARE
    return music


def sound_types(samples: Floats, envelope: Floats) -> SoundTypes:
    """Gives SPEECH, NOISE or MUSIC for each frame of the clip's envelope."""
    voicing, steadiness, low_level = harmonics(samples)
    voiced = smoothed(voicing, 1.5) > VOICED
    audible = (
        low_level > quantile(low_level[voiced] if voiced.any() else low_level, 0.9) - VOICED_DEPTH
    )
    music = _music(steadiness, audible)
    count = len(envelope)
    voiced, music = (
        resampled(each, STEP, count, ENVELOPE_STEP) for each in (voiced & audible & ~music, music)
    )
    noise = ~dilated(voiced, round(LONGEST_CONSONANT / ENVELOPE_STEP))
    level = smoothed(envelope, 1.5)
    if voiced.any():
        noise |= dilated(~voiced & (level > quantile(level[voiced], 0.9) + BANG), 3)
    quiet = ~voiced & (level < quantile(level, 0.02) + NEAR_FLOOR)
    for first, end in runs(quiet | noise):
        at_an_edge = first == 0 or end == count
        if at_an_edge or noise[first:end].any() or (end - first) * ENVELOPE_STEP >= SHORTEST_PAUSE:
            noise[first:end] = True
    return np.where(music, MUSIC, noise * NOISE).astype(np.int8)

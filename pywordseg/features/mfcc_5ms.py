"""McInnes and Goldwater's features."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from ..data import Clip, Floats, Frames
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from .cmvn import differences, z_scores
from .mel import cosine_basis, floored_log, mel_power

# The window, the cepstra and the weight are the paper's. The bands are Kaldi's default.
WINDOW = 0.02
BANDS = 23
CEPSTRA = 12
DELTA_WEIGHT = 0.3


class Mfcc5ms(Plugin):
    """12 cepstra from 20 ms windows every 5 ms, z-scored for each speaker, and their deltas
    0.3 * (c[n+1] - c[n-1])."""

    step: ClassVar[float] = 0.005
    helper_processes: ClassVar[bool] = True

    def extract(self, clip: Clip) -> Floats:
        power = mel_power(clip.samples, WINDOW, self.step, BANDS, 20, 8000)
        return np.asarray(floored_log(power, depth=90) @ cosine_basis(BANDS, CEPSTRA + 1)[:, 1:])

    def normalise(self, frames: Frames, context: Context) -> Frames:
        values = context.array((len(frames.values), 2 * CEPSTRA), np.float32)
        values[:, :CEPSTRA] = z_scores(frames, context)
        for rows in np.split(values, frames.offsets[1:-1]):
            rows[:, CEPSTRA:] = DELTA_WEIGHT * differences(rows[:, :CEPSTRA])
        return replace(frames, values=values)

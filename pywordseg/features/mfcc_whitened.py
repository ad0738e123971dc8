"""Park and Glass's features."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from ..data import Clip, Floats, Frames
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from .cmvn import z_scores
from .mel import cosine_basis, floored_log, mel_power

WINDOW = 0.025
BANDS = 40
CEPSTRA = 14


class MfccWhitened(Plugin):
    """14 cepstra every 10 ms, z-scored for each speaker and then decorrelated."""

    step: ClassVar[float] = 0.01
    helper_processes: ClassVar[bool] = True

    def extract(self, clip: Clip) -> Floats:
        power = mel_power(clip.samples, WINDOW, self.step, BANDS, 40, 7800)
        return np.asarray(floored_log(power, depth=90) @ cosine_basis(BANDS, CEPSTRA))

    def normalise(self, frames: Frames, context: Context) -> Frames:
        values = z_scores(frames, context)
        speech = values[frames.speech] if frames.speech.any() else values
        variances, axes = np.linalg.eigh((speech.T @ speech).astype(np.float64) / len(speech))
        whitening = (axes / np.sqrt(variances.clip(1e-6))) @ axes.T
        return replace(frames, values=values @ whitening.astype(np.float32))

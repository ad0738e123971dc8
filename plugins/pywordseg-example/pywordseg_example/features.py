from dataclasses import replace
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from pywordseg import Clip, Context, Frames, Plugin, z_scores


class LogBands(Plugin):
    """The spectrum's shape, as the level in bands that widen with frequency."""

    step: ClassVar[float] = 0.01

    bands: int = Field(20, ge=2, le=40)
    """How many."""

    def extract(self, clip: Clip) -> NDArray[np.float32]:
        hop = round(self.step * clip.rate)
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(clip.samples, hop), 3 * hop)[
            ::hop
        ]
        power = np.abs(np.fft.rfft(windows * np.hanning(3 * hop))) ** 2
        firsts = np.geomspace(20, power.shape[1] + 17, self.bands + 1)[:-1].astype(int) - 17
        levels = np.log(np.add.reduceat(power, firsts, axis=1) + 1e-8)
        return np.asarray(levels - levels.mean(axis=1, keepdims=True), np.float32)

    def normalise(self, frames: Frames, context: Context) -> Frames:
        return replace(frames, values=z_scores(frames, context))

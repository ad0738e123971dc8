"""The default features."""

from dataclasses import replace
from functools import cache
from typing import ClassVar

import numpy as np
from pydantic import Field

from ..data import Clip, Floats, Frames
from ..parallel.context import Context
from ..plugin.protocols import Plugin
from .cmvn import differences, z_scores
from .mel import band_centres, cosine_basis, floored_log, mel_power
from .vtln import FACTORS, choose_warps, warp_matrix

# These are Kaldi's usual values for wideband speech.
WINDOW = 0.025
BANDS = 40
LOWEST, HIGHEST = 40, 7800
CEPSTRA = 13
DIMS = 3 * CEPSTRA


@cache
def _smoother(width: float) -> Floats:
    centres = band_centres(BANDS, LOWEST, HIGHEST)
    weights = np.exp(-0.5 * ((centres[:, None] - centres) / max(width, 1e-3)) ** 2)
    return np.asarray(weights / weights.sum(axis=0), np.float32)


def _slopes(values: Floats) -> Floats:
    return differences(values) + 2 * differences(values, 2)


def voice_warps(frames: Frames, context: Context) -> list[Floats] | None:
    """Gives each voice's VTLN matrix for these features, or None where there is one voice."""
    if not frames.speakers.any():
        return None
    centres, basis = band_centres(BANDS, LOWEST, HIGHEST), cosine_basis(BANDS, CEPSTRA)
    # The deltas are warped as the cepstra are.
    warps = [np.kron(np.eye(3, dtype="f4"), warp_matrix(centres, basis, f)) for f in FACTORS]
    return [warps[k] for k in choose_warps(frames, warps, context)]


class Mfcc(Plugin):
    """13 cepstra of a smoothed spectrum every 10 ms, with deltas and double deltas, z-scored for
    each voice."""

    step: ClassVar[float] = 0.01
    helper_processes: ClassVar[bool] = True

    smoothing: float = Field(140, ge=0, le=2000)
    """The width in hertz of a Gaussian blur of the spectrum. It keeps the harmonics of a high
    voice out of the cepstra."""
    depth: float = Field(30, ge=10, le=100)
    """The spectrum is floored this many decibels under its mean, which hides faint noise."""
    vtln: bool = True
    """Warp each voice's frequencies towards the other voices'."""
    keep_frames: bool = True
    """Keep the features in the run folder, so that `search`, `tag` and `review` need not make them
    again."""

    def extract(self, clip: Clip) -> Floats:
        power = mel_power(clip.samples, WINDOW, self.step, BANDS, LOWEST, HIGHEST)
        envelope = floored_log(power @ _smoother(self.smoothing), self.depth)
        cepstra = envelope @ cosine_basis(BANDS, CEPSTRA)
        deltas = _slopes(cepstra)
        return np.hstack([cepstra, deltas, _slopes(deltas)])

    def normalise(self, frames: Frames, context: Context) -> Frames:
        warps = voice_warps(frames, context) if self.vtln else None
        return replace(frames, values=z_scores(frames, context, warps))

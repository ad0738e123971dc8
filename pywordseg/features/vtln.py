"""Vocal tract length normalisation (VTLN), as a linear map of the cepstra for each voice."""

import numpy as np

from ..data import Floats, Frames, Ints, Reals
from ..dtw.search import unit
from ..parallel.context import Context
from ..storage.memmap import gathered

# Adults' vocal tracts differ by about a fifth, so each voice tries factors that span half of that
# each way. The middle one leaves it as it is.
FACTORS = np.linspace(0.88, 1.12, 9)
# So many frames of each voice are compared with so many of the other voices'.
OWN_FRAMES, OTHER_FRAMES = 600, 3000
ROUNDS = 2


def warp_matrix(centres: Reals, basis: Floats, factor: float) -> Floats:
    """Maps the cepstra of a spectrum to those of one whose frequencies are divided by `factor`."""
    moved = np.array([np.interp(centres * factor, centres, band) for band in np.eye(len(centres))])
    return np.asarray(basis.T @ moved @ basis, np.float32)


def _standard(values: Floats) -> Floats:
    return unit((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6))


def choose_warps(frames: Frames, warps: list[Floats], context: Context) -> Ints:
    """Gives each voice the warp under which its frames lie nearest to the other voices'."""
    random = np.random.default_rng(context.seed)
    samples = [gathered(frames.values, rows) for rows in frames.sample_by_voice(OWN_FRAMES, random)]
    chosen = np.full(len(samples), len(warps) // 2)
    present = [k for k, sample in enumerate(samples) if len(sample) > 1]
    if len(present) < 2:
        return chosen
    voice = np.repeat(present, [len(samples[k]) for k in present])
    drawn = random.permutation(len(voice))[:OTHER_FRAMES]

    def best_warp(k: int) -> int:
        others = pool[voice[drawn] != k].T
        fits = [
            (_standard(samples[k] @ warp) @ others).max(axis=1, initial=-1).mean() for warp in warps
        ]
        return int(np.argmax(fits))

    for _ in range(ROUNDS):
        pool = np.concatenate([_standard(samples[k] @ warps[chosen[k]]) for k in present])[drawn]
        best = np.array(context.map(best_warp, present))
        # Two voices would each move all the way to the other, and pass it. So each moves half way.
        chosen[present] += np.rint((best - chosen[present]) * (1 - 1 / len(present))).astype(
            np.int64
        )
    return chosen

"""Filters for a value that runs over all frames. scipy.ndimage has them, but importing it would
take longer than a short run."""

from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from ..data import Flags, Floats

Track = TypeVar("Track", bound=NDArray[Any])


def smoothed(track: NDArray[Any], width: float) -> Floats:
    """Blurs by a Gaussian, with `width` in frames."""
    reach = int(3 * width + 1)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded = track.take(np.arange(-reach, len(track) + reach), mode="clip")
    return np.convolve(padded, weights / weights.sum(), "valid").astype("f4")


def shifted(track: Track, by: int) -> Track:
    """Gives the value `by` frames later. The ends are repeated."""
    later, by = np.empty_like(track), max(min(by, len(track)), -len(track))
    if by >= 0:
        later[: len(track) - by], later[len(track) - by :] = track[by:], track[-1:]
    else:
        later[-by:], later[:-by] = track[:by], track[:1]
    return cast(Track, later)


def resampled(track: Track, step: float, count: int, new_step: float) -> Track:
    """Gives the value at the middle of each of `count` frames of another length."""
    places = ((np.arange(count) + 0.5) * (new_step / step)).astype(np.int64)
    return cast(Track, track.take(places, mode="clip"))


def runs(flags: Flags) -> list[list[int]]:
    """Gives the first frame and the end of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return list(edges.reshape(-1, 2).tolist())


def _extreme(pick: np.ufunc, track: Track, reach: int) -> Track:
    covered = 0
    while covered < reach:
        by = min(covered + 1, reach - covered)
        track = pick(track, pick(shifted(track, by), shifted(track, -by)))
        covered += by
    return track


def dilated(track: Track, reach: int) -> Track:
    """Gives the greatest value within `reach` frames."""
    return _extreme(np.maximum, track, reach)


def eroded(track: Track, reach: int) -> Track:
    """Gives the least value within `reach` frames."""
    return _extreme(np.minimum, track, reach)


def standardised(track: NDArray[Any]) -> Floats:
    return np.asarray((track - track.mean()) / (track.std() + 1e-6), np.float32)

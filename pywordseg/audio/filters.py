"""Filters for a value that runs over all frames. scipy.ndimage has them, but importing it would
take longer than a short run."""

import math
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .. import _core
from ..data import Flags, Floats


def smoothed(track: NDArray[Any], width: float) -> Floats:
    """Blurs by a Gaussian, with `width` in frames."""
    return _core.smooth(track, width)


def quantile(values: NDArray[Any], share: float) -> float:
    """As np.quantile, which takes ten times as long on an utterance's frames."""
    ordered, place = np.sort(values), share * (len(values) - 1)
    low, high = ordered[int(place)].item(), ordered[math.ceil(place)].item()
    return float(low + (high - low) * (place % 1))


def framed(samples: Floats, length: int, hop: int, count: int) -> Floats:
    """Gives overlapping windows, without a copy."""
    strides = hop * samples.itemsize, samples.itemsize
    return np.ndarray((count, length), samples.dtype, samples, strides=strides)


def shifted[Track: NDArray[Any]](track: Track, by: int) -> Track:
    """Gives the value `by` frames later. The ends are repeated."""
    later, by = np.empty_like(track), max(min(by, len(track)), -len(track))
    if by >= 0:
        later[: len(track) - by], later[len(track) - by :] = track[by:], track[-1:]
    else:
        later[-by:], later[:-by] = track[:by], track[:1]
    return cast(Track, later)


def resampled[Track: NDArray[Any]](track: Track, step: float, count: int, new_step: float) -> Track:
    """Gives the value at the middle of each of `count` frames of another length."""
    places = ((np.arange(count) + 0.5) * (new_step / step)).astype(np.int64)
    return cast(Track, track.take(places, mode="clip"))


def runs(flags: Flags) -> list[list[int]]:
    """Gives the first frame and the end of each run of true values."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = (padded[1:] != padded[:-1]).nonzero()[0]
    return list(edges.reshape(-1, 2).tolist())


def dilated[Track: NDArray[Any]](track: Track, reach: int) -> Track:
    """Gives the greatest value within `reach` frames. Levels come in single precision."""
    if track.dtype == bool:
        return cast(Track, _core.dilate_flags(track.view(np.uint8), reach).view(bool))
    return cast(Track, _core.dilate_levels(track, reach))


def eroded[Track: NDArray[Any]](track: Track, reach: int) -> Track:
    """Gives the least value within `reach` frames."""
    return ~dilated(~track, reach) if track.dtype == bool else -dilated(-track, reach)


def standardised(track: NDArray[Any]) -> Floats:
    return np.asarray((track - track.mean()) / (track.std() + 1e-6), np.float32)

"""Filters for a value that runs over all frames. scipy.ndimage has them, but importing it would
take longer than a short run."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..data import Floats

Track = TypeVar("Track", bound=NDArray[Any])


def smoothed(track: NDArray[Any], width: float) -> Floats:
    """A Gaussian blur, with `width` in frames."""
    reach = int(3 * width + 1)
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(track, reach, "edge"), weights / weights.sum(), "valid").astype("f4")


def shifted(track: Track, by: int) -> Track:
    """The value `by` frames later."""
    ahead, behind = max(by, 0), max(-by, 0)
    later: Track = np.pad(track, (behind, ahead), "edge")[ahead : ahead + len(track)]  # type: ignore[assignment]
    return later


def _extreme(pick: np.ufunc, track: Track, reach: int) -> Track:
    covered = 0
    while covered < reach:
        by = min(covered + 1, reach - covered)
        track = pick(track, pick(shifted(track, by), shifted(track, -by)))
        covered += by
    return track


def dilated(track: Track, reach: int) -> Track:
    """The greatest value within `reach` frames."""
    return _extreme(np.maximum, track, reach)


def eroded(track: Track, reach: int) -> Track:
    """The least value within `reach` frames."""
    return _extreme(np.minimum, track, reach)


def standardised(track: NDArray[Any]) -> Floats:
    return np.asarray((track - track.mean()) / (track.std() + 1e-6), np.float32)

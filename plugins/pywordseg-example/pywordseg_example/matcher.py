from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from pywordseg import Context, Frames, MatchGraph, Plugin, conflate

BLOCK = 512


def _nearest(
    shared: tuple[NDArray[np.float32], NDArray[np.int64]], first: int, context: Context
) -> dict[str, NDArray[np.generic]]:
    """For a block of windows, the nearest in another utterance."""
    vectors, utterance = shared
    cosines = vectors[first : first + BLOCK] @ vectors.T
    cosines[utterance[first : first + BLOCK, None] == utterance] = -1
    return {"other": cosines.argmax(axis=1), "cosine": cosines.max(axis=1)}


class RigidWindows(Plugin):
    """Pairs each window of speech with the one most like it, without warping time."""

    features: ClassVar[str] = "log-bands"

    length: float = Field(0.4, gt=0)
    """Of a window, in seconds."""
    least: float = Field(0.7, ge=0, lt=1)
    """The cosine that a pair needs."""

    def match(self, frames: Frames, context: Context) -> MatchGraph:
        size, hop = frames.count(self.length), frames.count(0.03)
        starts = [(u, k) for u, n in enumerate(frames.lengths) for k in range(0, n - size + 1, hop)]
        if not starts:
            return MatchGraph.join([])
        spans = np.array([(u, k, k + size) for u, k in starts])
        vectors = np.array([frames[u][k : k + size : hop].ravel() for u, k in starts])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        # Blocks run on all threads, survive a crash, and go to Dask's workers.
        shared, firsts = (vectors, spans[:, 0]), range(0, len(spans), BLOCK)
        found = list(context.blocks("nearest", _nearest, shared, firsts))
        other, cosine = (np.concatenate([f[name] for f in found]) for name in ("other", "cosine"))
        good = cosine > self.least
        similarity = ((cosine[good] - self.least) / (1 - self.least)).clip(0, 1)
        return conflate(spans[good], spans[other[good]], similarity)

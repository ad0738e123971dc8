"""Passes over many frames: in fixed blocks, or by a sample."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...data import Floats, Ints, Reals
from ...parallel.context import Context
from ...storage.memmap import release

BLOCK = 4096
BLOCKS_HELD = 8


def in_blocks(
    work: Callable[[Ints], NDArray[Any]], count: int, source: Floats, context: Context
) -> NDArray[Any]:
    """Stacks work(indices) over fixed blocks, so that threads change no rounding. The work reads
    from `source`."""
    first = work(np.arange(min(BLOCK, count)))
    out = context.array((count, *first.shape[1:]), first.dtype)
    out[:BLOCK] = first

    def fill(start: int) -> None:
        out[start : start + BLOCK] = work(np.arange(start, min(start + BLOCK, count)))
        if start % (BLOCKS_HELD * BLOCK) == 0:
            release(source)
            release(out)

    context.map(fill, range(BLOCK, count, BLOCK))
    release(source)
    release(out)
    return out


def sample_of(count: int, most: int, context: Context) -> Ints:
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(context.seed).choice(count, most, replace=False))


def principal_axes(centred: Floats, most: int) -> tuple[Reals, Reals]:
    """Gives the greatest variances, and their directions as columns."""
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    return variances[-most:].clip(1e-6 * variances[-1] + 1e-30), axes[:, -most:]

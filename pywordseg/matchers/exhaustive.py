"""What the matchers that compare every utterance with every other have in common."""

import time
from collections.abc import Callable

import numpy as np

from ..data import Frames, Ints

MAX_HOURS = 8.0
PROBED_CELLS, RUN = 3e7, 16


def sample_pairs(frames: Frames, cells: float) -> Ints:
    """Pairs of different utterances, if there are two, whose matrices have so many cells."""
    random, count = np.random.default_rng(0), len(frames)
    wanted = min(int(cells / frames.lengths.mean() ** 2) + 1, 2 * count**2)
    # The kernels are fastest on one second span with a run of others of like lengths.
    run, nth = np.divmod(np.arange(wanted), RUN)
    own, ahead = random.integers(count, size=(2, run[-1] + 1))[:, run]
    by_length = np.argsort(frames.lengths, kind="stable")
    first = by_length[(own + 1 + (ahead + nth) % max(count - 1, 1)) % count]
    second = by_length[own]
    return np.asarray(frames.offsets[np.column_stack([first, first + 1, second, second + 1])])


def time_all_pairs(frames: Frames, search: Callable[[Ints], object]) -> float:
    """CPU seconds, from the time that a one-threaded search takes over a sample."""
    pairs, started = sample_pairs(frames, PROBED_CELLS), time.thread_time()
    search(pairs)
    cells = np.diff(pairs)[:, ::2].prod(axis=1).sum()
    return float((time.thread_time() - started) * len(frames.values) ** 2 / 2 / cells)

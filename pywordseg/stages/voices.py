"""Parts each speaker's recordings by how they sound.

A folder may hold several people, and one person may be recorded through several microphones. Each
such voice needs its own normalisation.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..data import Corpus, Frames, Ints, Reals
from ..storage.memmap import release

# These were tuned on ljspeech under half-noisy and half-telephone, and on librispeech in one
# folder. A group is split where two sides lie this many of their own standard deviations apart,
# and this many of a stretch's, and each has this many seconds of speech.
SEPARATION, LEAST_DISTANCE, LEAST_SECONDS = 3.3, 2.0, 15.0
SURE_DISTANCE, EVENNESS = 3.8, 0.7
DIRECTIONS, STRETCH, SHRINKAGE = 4, 0.6, 0.02
# Only so many leading values are compared. Among hundreds, some direction parts any recordings.
MOST_DIMS = 39


def _best_cut(halves: Reals, seconds: Reals) -> tuple[float, float]:
    """Gives the place on a line that parts two groups best (Otsu), and their separation there, or 0
    if they are one. A row of `halves` is where a unit's first and second half lie."""
    positions = halves.mean(axis=1)
    order = np.argsort(positions)
    x, w = positions[order], seconds[order]
    below, sums = np.cumsum(w)[:-1], np.cumsum(w * x)[:-1]
    above = w.sum() - below
    gap = ((w * x).sum() - sums) / above - sums / below
    between = below * above * gap**2 / w.sum() ** 2 * (np.minimum(below, above) >= LEAST_SECONDS)
    k = int(between.argmax())
    within = np.average((x - np.average(x, weights=w)) ** 2, weights=w) - between[k]
    separation = gap[k] / np.sqrt(max(within, 1e-12))
    # A voice shows in both halves of its recordings, and a phrase that they share does not.
    low, high = (
        np.average(halves[side], axis=0, weights=seconds[side]) for side in np.split(order, [k + 1])
    )
    if (high - low).min() < EVENNESS * gap[k]:
        return 0, 0
    # Among many voices no two sides stand out, and the distance alone must show them.
    is_split = gap[k] > SURE_DISTANCE or (gap[k] > LEAST_DISTANCE and separation > SEPARATION)
    return float(x[k] + x[k + 1]) / 2, float(separation) if is_split and between[k] else 0


def _split(profiles: Reals, seconds: Reals, members: Ints) -> Iterator[Ints]:
    waiting = [members]
    while waiting:
        own, best = waiting.pop(), (0.0, np.zeros(0, bool))
        if len(own) > 1 and seconds[own].sum() >= 2 * LEAST_SECONDS:
            centred = profiles[own].mean(axis=1)
            centred -= np.average(centred, axis=0, weights=seconds[own])
            axes = np.linalg.eigh(centred.T @ (centred * seconds[own, None]))[1][:, -DIRECTIONS:]
            for axis in axes.T:
                halves = profiles[own] @ axis
                cut, separation = _best_cut(halves, seconds[own])
                best = max(best, (separation, halves.mean(axis=1) < cut), key=lambda each: each[0])
        if len(best[1]):
            waiting += [own[best[1]], own[~best[1]]]
        else:
            yield own


def _profiles(frames: Frames, unit: Ints, count: int) -> tuple[Reals, Reals]:
    """Gives the mean frame of each half of each unit, and its number of frames. What is said
    moves the mean too, so the scale is the spread of the mean from one stretch of a recording to
    the next."""
    speech, size = frames.speech, frames.count(STRETCH)
    dims = min(frames.values.shape[1], MOST_DIMS)
    counts, sums = np.zeros((count, 2)), np.zeros((count, 2, dims))
    scatter, pairs = np.zeros((dims, dims)), 0
    for k, (first, end) in enumerate(pairwise(frames.offsets.tolist())):
        values = frames.values[first:end, :dims][speech[first:end]]
        for side, half in enumerate(np.array_split(values, 2)):
            counts[unit[k], side] += len(half)
            sums[unit[k], side] += half.sum(axis=0)
        if len(values) >= 2 * size:
            stretches = values[: len(values) // size * size].reshape(-1, size, dims).mean(axis=1)
            steps = np.diff(stretches, axis=0)
            scatter, pairs = scatter + steps.T @ steps / 2, pairs + len(steps)
        if k % 256 == 255:
            release(frames.values)
    means, totals = sums / counts.clip(1)[..., None], counts.sum(axis=1)
    if not np.trace(scatter):
        return 0 * means, totals
    # A few stretches cannot show every correlation.
    scatter += (SHRINKAGE + dims / pairs) * np.diag(scatter.diagonal() + 1e-9 * np.trace(scatter))
    return means @ np.linalg.inv(np.linalg.cholesky(scatter / pairs)).T, totals


def voices(corpus: Corpus, frames: Frames) -> Ints:
    """Gives each utterance's voice, numbered in the order in which they first speak."""
    keys = [(utterance.speaker, utterance.recording) for utterance in corpus.utterances]
    units = {key: k for k, key in enumerate(dict.fromkeys(keys))}
    unit = np.array([units[key] for key in keys], np.int64)
    profiles, counts = _profiles(frames, unit, len(units))
    by_speaker = defaultdict(list)
    for (speaker, _), k in units.items():
        by_speaker[speaker].append(k)
    voice = np.zeros(len(units), np.int64)
    for members in by_speaker.values():
        for group in _split(profiles, counts * frames.step + 1e-6, np.array(members)):
            voice[group] = group.min()
    return np.unique(voice[unit], return_inverse=True)[1]

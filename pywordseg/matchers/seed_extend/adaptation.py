"""Rotates each voice's frames onto centroids that all voices share."""

import numpy as np

from ...data import Floats, Frames, Ints
from ...dtw.search import unit
from ...parallel.context import Context
from ...storage.memmap import gathered
from .blocks import in_blocks

# These were tuned on librispeech and on ljspeech under half-noisy.
CENTROIDS, ROUNDS, FRAMES_PER_VOICE, MOST_FRAMES = 64, 6, 3000, 60_000
# A rotation is drawn towards none by a pseudo-count of this many frames.
PRIOR_FRAMES = 300


def _rotations(samples: list[Floats], random: np.random.Generator) -> Floats:
    """Alternates a step of spherical k-means with an orthogonal Procrustes fit for each voice."""
    dims, pooled = samples[0].shape[1], np.concatenate(samples)
    rotations = np.tile(np.eye(dims, dtype=np.float32), (len(samples), 1, 1))
    centroids = pooled[random.permutation(len(pooled))[:CENTROIDS]]
    for _ in range(ROUNDS):
        rotated = [sample @ rotation for sample, rotation in zip(samples, rotations, strict=True)]
        nearest = [(each @ centroids.T).argmax(axis=1) for each in rotated]
        members = np.eye(len(centroids), dtype=np.float32)[np.concatenate(nearest)]
        centroids = unit(members.T @ np.concatenate(rotated))
        for k, (sample, own) in enumerate(zip(samples, nearest, strict=True)):
            left, _, right = np.linalg.svd(
                sample.T @ centroids[own] + PRIOR_FRAMES / dims * np.eye(dims)
            )
            rotations[k] = left @ right
    return rotations


def adapted(frames: Frames, values: Floats, context: Context) -> Floats:
    if len(voices := np.unique(frames.speakers)) < 2:
        return values
    random = np.random.default_rng(context.seed)
    each = min(FRAMES_PER_VOICE, MOST_FRAMES // len(voices) + PRIOR_FRAMES)
    rotations = _rotations(
        [unit(gathered(values, rows)) for rows in frames.sample_by_voice(each, random)], random
    )

    def rotate(rows: Ints) -> Floats:
        block, voice = values[rows], frames.speakers[frames.utterance_of(rows)]
        for k in np.unique(voice).tolist():
            block[voice == k] = block[voice == k] @ rotations[k]
        return block

    return in_blocks(rotate, len(values), values, context)

"""Nearest neighbours among spans of speech."""

from collections.abc import Sequence

import faiss
import numpy as np

from ...context import Context
from ...data import Floats, Ints
from ...dtw import unit
from .space import in_blocks, principal_axes, sample_of

PARTS = 6
DIMS = 64
SAMPLE = 6000
# Fewer comparisons than this are made exactly; an index would cost more than it saves.
MOST_EXACT = 30_000_000
PROBES = 4


def _pooled(vectors: Floats, spans: Ints) -> Floats:
    """Each span's summed vectors in each of its equal parts."""
    cuts = np.rint(spans[:, :1] + np.diff(spans) * np.linspace(0, 1, PARTS + 1)).astype(np.int64)
    first, lengths = cuts[:, :-1], np.maximum(np.diff(cuts), 1)
    # Three frames stand for a part: neighbouring frames are much alike.
    pooled = sum(vectors.take(first + lengths * k // 6, axis=0, mode="clip") for k in (1, 3, 5))
    return np.reshape(pooled, (len(spans), -1))


def embed(vectors: Floats, spans: Ints, context: Context) -> Floats:
    """One unit vector a span: its pooled parts' principal components, half whitened."""
    sample = _pooled(vectors, spans[sample_of(len(spans), SAMPLE, context)])
    mean = sample.mean(axis=0)
    variances, axes = principal_axes(sample - mean, DIMS)
    weights = (axes / (variances / variances[-1]) ** 0.25).astype(np.float32)
    return in_blocks(
        lambda rows: unit((_pooled(vectors, spans[rows]) - mean) @ weights), len(spans), context
    )


def nearest(points: Floats, queries: Floats, ranks: Sequence[int], context: Context) -> Ints:
    """For each query, the points at these ranks of nearness; -1 where there are too few."""
    dims = points.shape[1]
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        index: faiss.Index = faiss.IndexFlatIP(dims)
        if len(points) * len(queries) > MOST_EXACT:
            cells = int(2 * np.sqrt(len(points)))
            index = faiss.IndexIVFFlat(index, dims, cells, faiss.METRIC_INNER_PRODUCT)
            index.nprobe = PROBES if len(points) > 30_000 else 2 * PROBES
            index.cp.niter, index.cp.seed, index.cp.spherical = 3, context.seed, True
            index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 24
            index.train(points)
        index.add(points)

        def search(rows: Ints) -> Ints:
            faiss.omp_set_num_threads(1)  # each thread has a setting of its own
            return np.asarray(index.search(queries[rows], max(ranks) + 1)[1][:, ranks])

        return in_blocks(search, len(queries), context)
    finally:
        faiss.omp_set_num_threads(threads)

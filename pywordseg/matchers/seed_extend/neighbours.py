"""Nearest neighbours among spans of speech."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import faiss
import numpy as np
from faiss.contrib.ivf_tools import add_preassigned

from ...data import Floats, Ints
from ...dtw.search import unit
from ...parallel.context import Context
from ...storage.checkpoints import Arrays
from ...storage.memmap import PLACES_AT_ONCE, pieces, release
from .blocks import BLOCK, in_blocks, principal_axes, sample_of

# These trade recall for speed, and were tuned on arctic-slt and mboshi-kouarata.
PARTS = 6
DIMS = 64
SAMPLE = 6000
# Fewer comparisons than this are made exactly; an index would cost more than it saves.
MOST_EXACT = 30_000_000
PROBES = 4
# Voices are dealt out to this many indexes, and each query searches all but its own.
SHARDS = 4


def _pooled(vectors: Floats, spans: Ints) -> Floats:
    """Gives each span's summed vectors in each of its equal parts."""
    cuts = np.rint(spans[:, :1] + np.diff(spans) * np.linspace(0, 1, PARTS + 1)).astype(np.int64)
    first, lengths = cuts[:, :-1], np.maximum(np.diff(cuts), 1)
    # Three frames stand for a part: neighbouring frames are much alike.
    pooled = sum(vectors.take(first + lengths * k // 6, axis=0, mode="clip") for k in (1, 3, 5))
    return np.reshape(pooled, (len(spans), -1))


def embed(vectors: Floats, spans: Ints, context: Context) -> Floats:
    """Gives a unit vector for each span: its pooled parts' principal components, half whitened."""
    sampled, parts = spans[sample_of(len(spans), SAMPLE, context)], []
    # Each frame that is read maps its neighbours too, so the whole sample would map them all.
    for first in range(0, len(sampled), PLACES_AT_ONCE):
        parts.append(_pooled(vectors, sampled[first : first + PLACES_AT_ONCE]))
        release(vectors)
    sample = np.concatenate(parts)
    mean = sample.mean(axis=0)
    variances, axes = principal_axes(sample - mean, DIMS)
    weights = (axes / (variances / variances[-1]) ** 0.25).astype(np.float32)

    def project(rows: Ints) -> Floats:
        return unit((_pooled(vectors, spans[rows]) - mean) @ weights)

    return in_blocks(project, len(spans), vectors, context)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Each thread has a setting of its own."""
    threads = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(threads)


def _index(points: Floats, queries: int, context: Context) -> faiss.Index:
    dims = points.shape[1]
    flat = faiss.IndexFlatIP(dims)
    if len(points) * queries <= MOST_EXACT:
        flat.add(points)
        return flat
    cells = int(2 * np.sqrt(len(points)))
    index = faiss.IndexIVFFlat(flat, dims, cells, faiss.METRIC_INNER_PRODUCT)
    index.nprobe = PROBES if len(points) > 30_000 else 2 * PROBES
    index.cp.niter, index.cp.seed, index.cp.spherical = 3, context.seed, True
    index.cp.min_points_per_centroid, index.cp.max_points_per_centroid = 1, 24
    with _one_thread():
        index.train(points)
    release(points)
    homes = np.concatenate([*_search_all(flat, points, [0], context.within("cells"))])[:, 0]
    # Lists that grew bit by bit would leave as much memory again in scraps.
    assert index.invlists is not None
    for cell, size in enumerate(np.bincount(homes).tolist()):
        index.invlists.resize(cell, size)
        index.invlists.resize(cell, 0)
    with _one_thread():
        for piece in pieces(points):
            add_preassigned(index, piece, homes[index.ntotal :][: len(piece)])
    return index


def _search(shared: tuple[faiss.Index, Floats, list[int]], first: int, context: Context) -> Arrays:
    index, queries, ranks = shared
    with _one_thread():
        found = index.search(queries[first : first + BLOCK], max(ranks) + 1)[1]
    release(queries)
    return {"found": found[:, ranks]}


def _search_all(
    index: faiss.Index, queries: Floats, ranks: Sequence[int], context: Context
) -> Iterator[Ints]:
    shared, firsts = (index, queries, [*ranks]), range(0, len(queries), BLOCK)
    return (block["found"] for block in context.blocks("neighbours", _search, shared, firsts))


def nearest(points: Floats, queries: Floats, ranks: Sequence[int], context: Context) -> Ints:
    """Gives the points at these ranks of nearness to each query; -1 where there are too few."""
    index = _index(points, len(queries), context)
    return np.concatenate([*_search_all(index, queries, ranks, context)])


def nearest_in_other_voices(
    points: Floats, voices: Ints, every: int, count: int, context: Context
) -> Ints:
    """Gives about `count` points of other voices for every so many points, and -1 in place of any
    that are lacking. A voice's own points would crowd them out of one list."""
    shard = np.unique(voices, return_inverse=True)[1] % SHARDS
    shards, queries = int(shard.max()) + 1, points[::every]
    each = -(-count // max(shards - 1, 1))
    found = np.full((len(queries), shards * each if shards > 1 else 0), -1)
    for k in range(shards if shards > 1 else 0):
        own, asking = np.flatnonzero(shard == k), shard[::every] != k
        if asking.any():
            near = nearest(points[own], queries[asking], range(each), context.within("voices", k))
            found[asking, k * each : (k + 1) * each] = np.where(near < 0, -1, own[near])
    return found

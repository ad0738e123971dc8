"""McInnes and Goldwater's DTW searches, cell by cell."""

from itertools import groupby

import numpy as np

from pywordseg.dtw.search import Matches


def distances(a, b):
    return ((a[:, None].astype(float) - b[None]) ** 2).sum(axis=2) * 2 / a.shape[1]


def type_one_paths(d, starts, allowed=lambda i, j: True, symmetric=False):
    """The cheapest (cost, path) to each cell. Ties prefer diagonal steps, then horizontal ones."""
    diagonal, best = {}, {}
    for i, j in np.ndindex(d.shape):
        if not allowed(i, j):
            continue
        before = (0.0, ()) if (i, j) in starts else best.get((i - 1, j - 1))
        if before and symmetric:
            before = (before[0] + d[i, j], before[1])
        ways = [w for w in (before, diagonal.get((i, j - 1)), diagonal.get((i - 1, j))) if w]
        if before:
            diagonal[i, j] = (before[0] + d[i, j], (*before[1], (i, j)))
        if ways:
            cost, path = min(ways, key=lambda way: way[0])
            best[i, j] = (cost + d[i, j], (*path, (i, j)))
    return best


def band_path(d, centre, radius):
    start = (max(0, -centre), max(0, centre))
    paths = type_one_paths(d, {start}, lambda i, j: abs(j - i - centre) <= radius)
    ends = [(i, j) for i, j in paths if i == d.shape[0] - 1 or j == d.shape[1] - 1]

    def normalised(end):
        return np.float32(paths[end][0]) / np.float32(sum(end) - sum(start) + 2), end[1] - end[0]

    return paths[min(ends, key=normalised)][1]


def regions_of(path, d, min_points, max_hi, core_thr):
    """Chains of low points, no more than max_hi apart, that hold a core."""
    chains = []
    for k, point in enumerate(path):
        if d[point] < core_thr:
            if not chains or k - chains[-1][-1] > max_hi + 1:
                chains.append([])
            chains[-1].append(k)
    for chain in chains:
        runs = groupby(k - n for n, k in enumerate(chain))
        if max(len(list(run)) for _, run in runs) >= min_points:
            yield path[chain[0] : chain[-1] + 1]


def box(points):
    rows, columns = zip(*points, strict=True)
    return min(rows), max(rows) + 1, min(columns), max(columns) + 1


def overlap(a, b):
    return all(a[k] < b[k + 1] and b[k] < a[k + 1] for k in (0, 2))


def segments(d, is_self, radius, min_points, max_hi, core_thr):
    width = 2 * radius + 1
    regions = []
    for centre in range(1 if is_self else 1 - d.shape[0], d.shape[1]):
        if centre % width == 0:
            for points in regions_of(band_path(d, centre, radius), d, min_points, max_hi, core_thr):
                kept = [p for p in points if not is_self or p[0] < points[0][1]]
                if len(kept) >= min_points:
                    regions.append((centre, kept))
    groups = []
    for centre, points in regions:
        touching = [
            group
            for group in groups
            if any(centre - c == width and overlap(box(points), box(p)) for c, p in group)
        ]
        groups = [group for group in groups if group not in touching]
        groups.append([(centre, points), *(region for group in touching for region in group)])
    for group in groups:
        points = [point for _, part in group for point in part]
        if not is_self or box(points)[1] <= box(points)[2]:
            yield box(points), np.mean([d[point] for point in points])


def fragment_ends(d, threshold, starts):
    """For each end column under the threshold, the best path's box and mean distortion."""
    paths = type_one_paths(d - threshold, {(0, j) for j in starts})
    return {
        j: (box(path), np.mean([d[point] for point in path]))
        for (i, j), (cost, path) in paths.items()
        if i == d.shape[0] - 1 and cost < 0
    }


class Dtw:
    """Stands in for pywordseg.dtw.Dtw."""

    def __init__(self, values):
        self.values = values

    def distances(self, pair):
        return distances(self.values[pair[0] : pair[1]], self.values[pair[2] : pair[3]])

    def _search(self, pairs, search):
        rows = [
            (k, *np.add(found, [pair[0], pair[0], pair[2], pair[2]]), distortion)
            for k, pair in enumerate(pairs)
            for found, distortion in search(self.distances(pair), pair)
        ]
        return to_matches(rows)

    def match_segments(self, pairs, *options):
        return self._search(pairs, lambda d, p: segments(d, tuple(p[:2]) == tuple(p[2:]), *options))

    def find_fragments(self, pairs, threshold):
        def local_minima(d, _):
            ends = fragment_ends(d, threshold, range(d.shape[1]))
            for j, (found, mean) in ends.items():
                left, right = (ends.get(k, (None, np.inf))[1] for k in (j - 1, j + 1))
                if left > mean <= right:
                    yield found, mean

        return self._search(pairs, local_minima)

    def align_fragments(self, pairs, threshold):
        def whole(d, _):
            return [v for j, v in fragment_ends(d, threshold, [0]).items() if j == d.shape[1] - 1]

        return self._search(pairs, whole)


def extension(d, radius, drop):
    """The cheapest (cost, path) from the first cell, up to the first row that has lost `drop`."""
    paths = type_one_paths(d, {(0, 0)}, lambda i, j: abs(i - j) <= radius, symmetric=True)
    best = (0.0, ())
    for i in range(d.shape[0]):
        row = [way for (k, _), way in paths.items() if k == i]
        cheapest = min(row, key=lambda way: way[0], default=(np.inf, ()))
        if cheapest[0] > best[0] + drop:
            break
        best = min(best, cheapest, key=lambda way: way[0])
    return best


def grow(d, seed, radius, reach, drop):
    """The (cost, path) grown both ways from a cell."""
    i, j = seed
    back_cost, back = extension(d[:i, :j][::-1, ::-1][:reach], radius, drop)
    on_cost, on = extension(d[i:, j:][:reach], radius, drop)
    path = [(i - 1 - a, j - 1 - b) for a, b in back[::-1]] + [(i + a, j + b) for a, b in on]
    return back_cost + on_cost, path


def to_matches(rows):
    table = np.array(rows, float).reshape(-1, 6)
    return Matches(table[:, 0].astype(int), table[:, 1:5].astype(int), table[:, 5])

// Subsequence DTW: all of a fragment (the rows) against any stretch of an utterance. With the
// threshold as the bias, a path costs less than zero just when its mean is under the threshold.
#pragma once

#include "kernels/byte_distance.hpp"
#include "kernels/sweep.hpp"

namespace pywordseg {
namespace {

// A path falls back by at most one diagonal in two rows.
inline Span reachable(const Rows& rows, const Columns& columns) {
  return {-(rows.count / 2), columns.count - (rows.count - 1) / 2};
}

// Sweep's recursion in 16 bits, with a lane for each column. Cells are rounded down, and cells and
// costs are capped, which can only lower a cost.
void screen_ends(const BytePair& pair, Scratch& scratch, std::vector<Span>& out) {
  constexpr Index kDearestCell = 8000, kDearestPath = 16000;
  const Index rows = pair.rows.count, count = pair.columns.count, padded = round_up_shorts(count);
  int shift = 0;
  while (shift < 15 && ((pair.limit >> shift) + 1) * 2 * rows > kDearestPath) ++shift;
  const Index bias = (pair.limit >> shift) + 1, size = padded + kShortLanes;
  if (bias * 2 * rows > kDearestPath) return out.push_back({0, count});

  std::int16_t* const state = scratch.shorts.reserve(3 * size);
  std::fill_n(state, 3 * size, kDearestPath);
  std::int16_t *cost = state + kShortLanes, *next = cost + size, *const landed = next + size;
  std::fill_n(cost - 1, count, 0);
  ByteDistanceRows cells(pair.rows, pair.columns, scratch.cells);
  Index first = 0, last = padded;
  for (Index i = 0; i < rows; ++i) {
    if (i % kTileRows == 0) {
      // A row adds two points at most, and a point wins back the bias at most.
      const Shorts hopeless = shorts(2 * bias * (rows - i));
      const auto is_dead = [&](Index j) { return !any(load<Shorts>(cost + j) < hopeless); };
      while (i > 0 && first < last && is_dead(first)) first += kShortLanes;
      while (i > 0 && first < last && is_dead(last - kShortLanes)) last -= kShortLanes;
      if (first == last) return;
      last = std::min(last + round_up_shorts(2 * kTileRows), padded);
      cost[first - 1] = i > 0 ? kDearestPath : 0;
      cells.compute(i, 1, {first, last});
    }
    const std::uint16_t* const row = cells.row(i % kTileRows);
    const Cells cap = static_cast<std::uint16_t>(kDearestCell) + Cells{};
    Shorts before = shorts(kDearestPath);
    for (Index j = first; j < last; j += kShortLanes) {
      const Shorts d = Shorts(lesser(load<Cells>(row + j) >> shift, cap)) - shorts(bias);
      const Shorts corner = load<Shorts>(cost + j - 1), diagonal = d + corner;
      const Shorts turn =
          lesser(shorts_from<kShortLanes - 1>(before, diagonal), load<Shorts>(landed + j));
      const Shorts best = lesser(d + lesser(corner, turn), shorts(kDearestPath));
      store(landed + j, before = diagonal);
      store(next + j, best);
    }
    std::swap(cost, next);
    cost[first - 1] = kDearestPath;
  }
  for (Index end = std::max(first, (rows - 1) / 2); end < std::min(last, count); ++end) {
    if (cost[end] >= 0) continue;
    if (out.empty() || out.back().end != end) out.push_back({end, end});
    ++out.back().end;
  }
}

void trace_ends(const Rows& rows, const Columns& columns, Span ends, bool anchored,
                Scratch& scratch, std::vector<Hit>& out) {
  const Span diagonals = reachable(rows, columns);
  if (diagonals.end <= 0) return;
  Sweep<kTraced> sweep(rows, columns, {0, rows.count}, diagonals, scratch);
  std::fill_n(&sweep.cost(0), anchored ? 1 : diagonals.end, 0.0f);
  for (Index i = 0; i < rows.count; ++i) sweep.advance();
  Point* const path = scratch.path.reserve(room_for_path(rows.count));
  for (Index end = std::max(ends.begin, (rows.count - 1) / 2); end < ends.end; ++end) {
    const float cost = sweep.cost(end - (rows.count - 1));
    if (cost >= 0) continue;
    Trace trace{point(rows.count - 1, end), 0, path};
    while (!trace.done()) sweep.trace_step(trace);
    const Index points = trace.out - path;
    const float mean = rows.bias + cost / static_cast<float>(points);
    out.push_back({{path[points - 1].column, end + 1}, std::max(mean, 0.0f)});
  }
}

}  // namespace
}  // namespace pywordseg

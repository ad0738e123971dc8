// X-drop extension, as in BLAST: a path grows from the first cell for as long as it gains.
#pragma once

#include "kernels/sweep.hpp"

namespace pywordseg {
namespace {

Extension extend(const Rows& rows, const Columns& columns, Index radius, float drop,
                 Scratch& scratch) {
  const Span diagonals{-radius, radius + 1};
  const Index count = std::min(rows.count, columns.count + radius);
  Sweep<kBanded | kTraced | kSymmetric> sweep(rows, columns, {0, count}, diagonals, scratch,
                                              diagonals.size());
  sweep.cost(0) = 0;
  float* const best_costs = scratch.edge.reserve(round_up(diagonals.size()));
  float best = 0;
  Index best_row = -1;
  for (Index i = 0; i < count; ++i) {
    sweep.advance();
    const float cost = sweep.least_cost();
    if (cost > best + drop) break;
    if (cost >= best) continue;
    best = cost, best_row = i;
    const float* const costs = &sweep.cost(-radius);
    for (Index k = 0; k < diagonals.size(); k += kLanes) store(best_costs + k, load(costs + k));
  }
  Point* const path = scratch.path.reserve(room_for_path(count));
  Index lane = 0;
  while (best_row >= 0 && best_costs[lane] != best) ++lane;
  Trace trace{point(best_row, best_row + lane - radius), 0, path};
  while (!trace.done()) sweep.trace_step(trace);
  return {path, trace.out - path, best};
}

template <bool traced>
Extension align(const Rows& rows, const Columns& columns, Scratch& scratch) {
  const Index last = columns.count - rows.count;
  if (rows.count > 2 * columns.count || columns.count > 2 * rows.count)
    return {nullptr, 0, kInfinity};
  // No path with slopes from 1/2 to 2 leaves these diagonals.
  const Span diagonals{std::min({Index{0}, last, (columns.count - 2 * rows.count) / 3 - 1}),
                       std::max({Index{0}, last, (2 * columns.count - rows.count) / 3 + 1}) + 1};
  Sweep<kBanded | kSymmetric | (traced ? kTraced : kPlain)> sweep(
      rows, columns, {0, rows.count}, diagonals, scratch, diagonals.size());
  sweep.cost(0) = 0;
  for (Index i = 0; i < rows.count; ++i) sweep.advance();
  if constexpr (traced) {
    if (sweep.cost(last) < kInfinity) {
      Point* const path = scratch.path.reserve(room_for_path(rows.count));
      Trace trace{point(rows.count - 1, columns.count - 1), 0, path};
      while (!trace.done()) sweep.trace_step(trace);
      return {path, trace.out - path, sweep.cost(last)};
    }
  }
  return {nullptr, 0, sweep.cost(last)};
}

}  // namespace
}  // namespace pywordseg

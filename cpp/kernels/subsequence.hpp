// Subsequence DTW: all of a fragment (the rows) against any stretch of an utterance. With the
// threshold as the bias, a path costs less than zero just when its mean is under the threshold.
#pragma once

#include "kernels/sweep.hpp"

namespace pywordseg {
namespace {

// A path falls back by at most one diagonal in two rows.
inline Span reachable(const Rows& rows, const Columns& columns) {
  return {-(rows.count / 2), columns.count - (rows.count - 1) / 2};
}

void screen_ends(const Rows& rows, const Columns& columns, float limit, Scratch& scratch,
                 std::vector<Span>& out) {
  const Span diagonals = reachable(rows, columns);
  if (diagonals.end <= 0) return;
  Sweep<kPlain> sweep(rows, columns, {0, rows.count}, diagonals, scratch);
  std::fill_n(&sweep.cost(0), diagonals.end, 0.0f);
  for (Index left = rows.count - 1; left >= 0; --left) {
    sweep.advance();
    // A row adds two points at most, and a point wins back the bias at most.
    const bool worth_a_look = left % 8 == 0 && 2 * left < rows.count;
    if (worth_a_look && sweep.least_cost() >= limit + 2 * rows.bias * static_cast<float>(left)) {
      return;
    }
  }
  for (Index end = (rows.count - 1) / 2; end < columns.count; ++end) {
    if (sweep.cost(end - (rows.count - 1)) >= limit) continue;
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

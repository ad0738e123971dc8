// Segmental DTW: the best path of each diagonal band. Adjacent bands are swept together.
#pragma once

#include "kernels/sweep.hpp"

namespace pywordseg {
namespace {

void sweep_bands(const Rows& rows, const Columns& columns, Bands bands, Scratch& scratch,
                 Paths& out) {
  const Span diagonals = bands.diagonals();
  const Span crossed = rows_crossed(diagonals, rows.count, columns.count);
  const Index width = bands.width();
  Sweep<kBanded | kTraced> sweep(rows, columns, crossed, diagonals, scratch, width);

  // Each diagonal meets the far edge once, in the last column or in the last row.
  float* const edge = scratch.edge.reserve(round_up(diagonals.size()));
  fill(edge, diagonals.size(), kInfinity);
  Index unstarted = bands.range.end - 1;
  for (Index i = crossed.begin; i < crossed.end; ++i) {
    for (; unstarted >= bands.range.begin && -unstarted * width <= i; --unstarted) {
      sweep.cost(unstarted * width) = 0;
    }
    sweep.advance();
    const Index last = columns.count - 1 - i;
    if (last < diagonals.end) edge[last - diagonals.begin] = sweep.cost(last);
  }
  for (Index k = diagonals.begin; k < std::min(diagonals.end, columns.count - rows.count); ++k) {
    edge[k - diagonals.begin] = sweep.cost(k);
  }

  const Index count = bands.range.size(), room = room_for_path(crossed.size());
  Point* const points = out.storage.reserve(count * room);
  Trace* const traces = scratch.traces.reserve(count);
  for (Index b = 0; b < count; ++b) {
    const Index centre = (bands.range.begin + b) * width, first_row = std::max<Index>(0, -centre);
    const auto last_row = [&](Index k) { return std::min(rows.count, columns.count - k) - 1; };
    float best = kInfinity;
    Index end = centre;
    for (Index k = centre - bands.radius; k <= centre + bands.radius; ++k) {
      const Index frames = 2 * (last_row(k) + 1 - first_row) + k - centre;
      const float cost = edge[k - diagonals.begin] / static_cast<float>(std::max<Index>(frames, 1));
      end = cost < best ? k : end;
      best = std::min(best, cost);
    }
    traces[b] = {point(last_row(end), last_row(end) + end), static_cast<std::int32_t>(first_row),
                 points + b * room};
  }

  // One path is a chain of dependent loads, so the bands take turns.
  out.points = points;
  out.spans.resize(count);
  for (Index live = count; live > 0;) {
    for (Index t = live - 1; t >= 0; --t) {
      sweep.trace_step(traces[t]);
      if (!traces[t].done()) continue;
      const Index end = traces[t].out - points;
      out.spans[end / room] = {end / room * room, end};
      traces[t] = traces[--live];
    }
  }
}

}  // namespace
}  // namespace pywordseg

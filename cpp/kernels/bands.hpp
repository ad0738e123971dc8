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

  Point* const points = out.storage.reserve(2 * crossed.size() * bands.range.size());
  Point* next = points;
  out.points = points;
  out.spans.clear();
  for (Index band = bands.range.begin; band < bands.range.end; ++band) {
    const Index centre = band * width, first_row = std::max<Index>(0, -centre);
    float best = kInfinity;
    Index best_row = -1, best_diagonal = 0;
    for (Index k = centre - bands.radius; k <= centre + bands.radius; ++k) {
      const Index row = std::min(rows.count, columns.count - k) - 1;
      const Index frames = 2 * (row + 1 - first_row) + k - centre;
      const float cost = edge[k - diagonals.begin] / static_cast<float>(std::max<Index>(frames, 1));
      if (cost < best) best = cost, best_row = row, best_diagonal = k;
    }
    const Index begin = next - points;
    next = sweep.trace(best_row, best_diagonal, first_row, next);
    out.spans.push_back({begin, next - points});
  }
}

}  // namespace
}  // namespace pywordseg

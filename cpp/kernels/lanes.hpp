// Banded DTW with free steps, as Park and Glass use it:
//
//   cost[i][j] = d[i][j] + min(cost[i-1][j-1], cost[i][j-1], cost[i-1][j])
//
// A chain runs along each row of a band, so each lane takes the columns of another span.
#pragma once

#include "kernels/distance.hpp"

namespace pywordseg {
namespace {

const float* sweep_lanes(const Rows& rows, const Columns& columns, Index radius, Index start,
                         Scratch& scratch) {
  const Index width = 2 * radius + 1, size = (width + 1) * kLanes, count = columns.count / kLanes;
  DistanceRows cells(rows, columns, scratch);
  float* const costs = scratch.state.reserve((rows.count + 1) * size) + size;
  fill(costs - size, size, kInfinity);
  for (Index i = 0; i < rows.count; ++i) {
    const Index column = start + i - radius;
    if (i % kTileRows == 0) {
      cells.compute(i, {column * kLanes, (column + width + kTileRows - 1) * kLanes});
    }
    const Index first = (i == 0 ? radius : std::max<Index>(0, -column)) * kLanes;
    const Index end = std::min(width, count - column) * kLanes;
    const float* const distances = cells.row(i % kTileRows);
    float* const row = costs + i * size;
    fill(row, first, kInfinity);
    Vec left = splat(i == 0 ? 0 : kInfinity), corner = load(row - size + first);
    for (Index k = first; k < end; k += kLanes) {
      const Vec above = load(row - size + k + kLanes);
      const Vec d = square_root(greater(load(distances + (column * kLanes + k)), Vec{}));
      left = d + lesser(left, lesser(above, corner)), corner = above;
      store(row + k, left);
    }
    fill(row + end, size - end, kInfinity);
  }
  return costs;
}

}  // namespace
}  // namespace pywordseg

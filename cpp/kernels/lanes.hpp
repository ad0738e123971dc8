// Banded DTW with free steps, as Park and Glass use it:
//
//   cost[i][j] = d[i][j] + min(cost[i-1][j-1], cost[i][j-1], cost[i-1][j])
//
// A chain runs along each row of a band, so each lane takes a band of its own. With the columns
// interleaved, the cells at one place of neighbouring bands are neighbours in memory.
#pragma once

#include "kernels/distance.hpp"

namespace pywordseg {
namespace {

void sweep_lanes(const Rows& rows, const Columns& columns, Scratch& scratch, Lanes& out) {
  const Index radius = out.radius, width = out.width(), lanes = out.count, size = width * lanes;
  DistanceRows cells(rows, columns, scratch);
  // Before row 0 lie a row that holds the starts, and a vector for reads to its left.
  float* const costs = scratch.state.reserve(kLanes + (rows.count + 1) * size) + kLanes + size;
  std::uint32_t* const steps = scratch.bits.reserve(rows.count * out.words() * lanes);
  out.costs = costs, out.steps = steps;
  fill(costs - size - kLanes, size + kLanes, kInfinity);
  std::fill_n(costs - size + radius * lanes, lanes - 1, 0.0f);

  for (Index i = 0; i < rows.count; ++i) {
    if (i % kTileRows == 0) cells.compute(i, {0, columns.count});
    float* const row = costs + i * size;
    const Index moved = out.shift(i) - out.shift(i - 1);
    const float* const before = row - size - moved;
    if (i > 0 && i % width == 0) row[radius * lanes - size] = 0;  // a band starts in column 0
    // The starts are for diagonal steps alone.
    const Vec floor = splat(i == 0 ? kInfinity : 0);
    const Index phase = (i + radius + 1) % width;
    for (Index lane = 0; lane < lanes; lane += kLanes) {
      const float* cell = cells.row(i % kTileRows) + phase * lanes + lane - 1;
      Vec left = splat(kInfinity), corner = load(before + lane);
      for (Index word = 0, place = 0; place < width; ++word) {
        const Index end = std::min(width, place + Lanes::kStepsPerWord);
        Bits bits{};
        for (Bits bit = splat_bit(0); place < end; ++place, bit <<= 2) {
          if (phase + place == width) cell -= size - 1;
          const Vec d = square_root(greater(load(cell), Vec{}));
          cell += lanes;
          const Vec above =
              place + 1 < width ? load(before + (place + 1) * lanes + lane) : splat(kInfinity);
          const Vec upper = lesser(greater(above, floor), corner), best = lesser(left, upper);
          // Ties go to the diagonal step, then to the vertical one.
          bits |= best != upper ? bit : upper != corner ? bit << 1 : Bits{};
          left = d + best, corner = above;
          store(row + place * lanes + lane, left);
        }
        store(steps + (i * out.words() + word) * lanes + lane, bits);
      }
    }
  }
}

}  // namespace
}  // namespace pywordseg

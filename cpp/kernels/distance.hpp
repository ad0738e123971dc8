// The frame distance: every kernel gets its cells from here, four rows at a time.
#pragma once

#include "kernels/simd.hpp"

namespace pywordseg {
namespace {

constexpr Index kTileRows = 4;

class DistanceRows {
 public:
  DistanceRows(const Rows& rows, const Columns& columns, Scratch& scratch)
      : rows_(rows), columns_(columns), stride_((round_up(columns.count) + 3 * kLanes) | kLanes) {
    cells_ = scratch.distances.reserve(kTileRows * stride_) + kLanes;
    for (Index r = 0; r < kTileRows; ++r) {
      fill(cells_ + r * stride_ - kLanes, kLanes, kInfinity);
      fill(cells_ + r * stride_ + columns.count, 2 * kLanes, kInfinity);
    }
  }

  // Row r of the last tile, by column. It is infinite for a vector to the left of column 0.
  const float* row(Index r) const { return cells_ + r * stride_; }

  // Computes the rows from `first` on, in those of the `wanted` columns that exist.
  void compute(Index first, Span wanted) {
    const float* frames[kTileRows];
    float terms[kTileRows];
    for (Index r = 0; r < kTileRows; ++r) {
      const Index frame = std::min(first + r, rows_.count - 1) * rows_.step;
      frames[r] = rows_.values + frame * rows_.width;
      terms[r] = rows_.terms[frame] - rows_.bias;
    }
    Index column = std::max<Index>(wanted.begin, 0);
    Index vectors = (std::min(wanted.end, columns_.count) - column + kLanes - 1) / kLanes;
    // Four vectors go as two and two: a lone one would leave the FMA units waiting.
    for (; vectors == 3 || vectors > 4; vectors -= 3, column += 3 * kLanes) {
      tile<3>(frames, terms, column);
    }
    for (; vectors >= 2; vectors -= 2, column += 2 * kLanes) tile<2>(frames, terms, column);
    if (vectors == 1) tile<1>(frames, terms, column);
  }

 private:
  // A cell's sum runs over the dimensions in order, so its rounding is the same in any tile.
  template <int Vectors>
  inline void tile(const float* const* frames, const float* terms, Index column) {
    Vec sums[kTileRows][Vectors];
    for (Index r = 0; r < kTileRows; ++r) {
      for (int v = 0; v < Vectors; ++v) {
        sums[r][v] = load(columns_.terms + column + v * kLanes) + terms[r];
      }
    }
    const float* values = columns_.values + column;
    const Index dims = columns_.dims, stride = columns_.stride;
    if (dims < 1) __builtin_unreachable();  // or the sums would be kept in memory
#pragma GCC unroll 2
    for (Index d = 0; d < dims; ++d) {
      Vec b[Vectors];
      for (int v = 0; v < Vectors; ++v) b[v] = load(values + v * kLanes);
      for (Index r = 0; r < kTileRows; ++r) {
        const Vec a = splat(frames[r][d]);
        for (int v = 0; v < Vectors; ++v) sums[r][v] += a * b[v];
      }
      values += stride;
    }
    float* out = cells_ + column;
    const Index out_stride = stride_;
    for (Index r = 0; r < kTileRows; ++r) {
      for (int v = 0; v < Vectors; ++v) store(out + r * out_stride + v * kLanes, sums[r][v]);
    }
  }

  const Rows rows_;
  const Columns columns_;
  const Index stride_;
  float* cells_;
};

void distances(const Rows& rows, const Columns& columns, Scratch& scratch, float* out) {
  DistanceRows cells(rows, columns, scratch);
  for (Index i = 0; i < rows.count; ++i) {
    if (i % kTileRows == 0) cells.compute(i, {0, columns.count});
    std::copy_n(cells.row(i % kTileRows), columns.count, out + i * columns.count);
  }
}

}  // namespace
}  // namespace pywordseg

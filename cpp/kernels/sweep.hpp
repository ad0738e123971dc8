// The DTW recursion with Type I steps (Myers, Rabiner and Rosenberg 1980): a horizontal or a
// vertical step must follow a diagonal one. With `landed` the cost of arriving diagonally,
//
//   landed[i][j] = d[i][j] + cost[i-1][j-1]
//   cost[i][j]   = d[i][j] + min(cost[i-1][j-1], landed[i][j-1], landed[i-1][j])
//
// No chain runs along a row, so a row is plain vector work. Each lane holds one diagonal.
#pragma once

#include "kernels/distance.hpp"

namespace pywordseg {
namespace {

enum Mode : unsigned {
  kPlain = 0,
  kBanded = 1,  // paths stay inside bands of equal width
  kTraced = 2,  // two bits per cell remember the step
  kRuns = 4,    // cost is minus the length of the longest path over negative cells
};

template <unsigned mode>
class Sweep {
 public:
  // No path exists until a start is given a cost of zero.
  Sweep(const Rows& rows, const Columns& columns, Span row_range, Span diagonals, Scratch& scratch,
        Index band_width = 0)
      : cells_(rows, columns, scratch),
        columns_(columns.count),
        first_row_(row_range.begin),
        row_(row_range.begin),
        diagonals_(diagonals),
        lanes_(round_up(diagonals.size()) + kLanes) {
    const Index arrays = mode & kBanded ? 5 : 2;
    cost_ = scratch.state.reserve(arrays * lanes_);
    fill(cost_, arrays * lanes_, kInfinity);
    if constexpr (mode & kBanded) {
      for (Index first = 0; first < diagonals.size(); first += band_width) {
        std::fill_n(left_walls() + first + 1, band_width - 1, 0.0f);
        std::fill_n(upper_walls() + first, band_width - 1, 0.0f);
      }
      std::fill_n(restarts(), diagonals.size(), 0.0f);
    }
    if constexpr (mode & kTraced) {
      const Index words = (row_range.size() + kRowsPerWord - 1) / kRowsPerWord * lanes_;
      steps_ = scratch.bits.reserve(words);
      std::fill_n(steps_, words, 0u);
    }
  }

  // The cost of the best path to this diagonal's cell in the last row swept.
  float& cost(Index diagonal) { return cost_[diagonal - diagonals_.begin]; }

  float least_cost() const {
    const Span lanes = active(row_ - 1);
    Vec best = splat(kInfinity);
    for (Index k = lanes.begin; k < lanes.end; k += kLanes) best = lesser(best, load(cost_ + k));
    return least(best);
  }

  // Sweeps the next row.
  inline void advance() {
    const Index i = row_++, nth = i - first_row_;
    if (nth % kTileRows == 0) {
      cells_.compute(i, {i + diagonals_.begin, i + kTileRows - 1 + diagonals_.end});
    }
    const Span lanes = active(i);
    const float* cells = cells_.row(nth % kTileRows);
    const Index column = i + diagonals_.begin;
    float *const cost = cost_, *const landed = cost_ + lanes_;
    const float *const left_wall = left_walls(), *const upper_wall = upper_walls();
    const float* const restart = restarts();
    std::uint32_t* const steps = mode & kTraced ? steps_ + nth / kRowsPerWord * lanes_ : nullptr;
    const Bits turn_bit = splat_bit(nth % kRowsPerWord * 2);
    const Bits vertical_bit = splat_bit(nth % kRowsPerWord * 2 + 1);

    Vec before = splat(kInfinity), above = load(landed + lanes.begin);
    for (Index k = lanes.begin; k < lanes.end; k += kLanes) {
      Vec d = load(cells + (column + k)), corner = load(cost + k);
      if constexpr (mode & kRuns) {
        d = d < 0 ? splat(-1) : splat(kInfinity);
        corner = lesser(corner, load(restart + k));
      }
      const Vec diagonal = d + corner, next_above = load(landed + k + kLanes);
      Vec left = window<kLanes - 1>(before, diagonal), upper = window<1>(above, next_above);
      if constexpr (mode & kBanded) {
        left += load(left_wall + k);
        upper += load(upper_wall + k);
      }
      const Vec turn = lesser(left, upper), best = lesser(turn, corner);
      store(landed + k, diagonal);
      store(cost + k, d + best);
      if constexpr (mode & kTraced) {
        // Ties go to the diagonal step, then to the horizontal one.
        const Bits bits = ((best != corner) & turn_bit) | ((turn != left) & vertical_bit);
        store(steps + k, load<Bits>(steps + k) | bits);
      }
      before = diagonal;
      above = next_above;
    }
  }

  // Writes the best path to a cell of finite cost, backwards to `first_row`, and returns its end.
  // `out` needs room for two points a row.
  Point* trace(Index row, Index diagonal, Index first_row, Point* out) const {
    static_assert(mode & kTraced);
    const std::uint32_t* const steps = steps_;
    const Index top = first_row_, lowest = diagonals_.begin, lanes = lanes_;
    auto i = static_cast<std::int32_t>(row), j = static_cast<std::int32_t>(row + diagonal);
    while (i >= first_row) {
      const auto nth = static_cast<std::size_t>(i - top);
      const auto word = steps[static_cast<Index>(nth / kRowsPerWord) * lanes + (j - i - lowest)];
      const auto step = word >> (nth % kRowsPerWord * 2);
      *out++ = {i, j};
      if (step & 1) {
        const auto vertical = static_cast<std::int32_t>(step >> 1 & 1);
        i -= vertical;
        j -= 1 - vertical;
        *out++ = {i, j};
      }
      --i, --j;
    }
    return out;
  }

 private:
  static constexpr Index kRowsPerWord = 16;

  // The lanes of row i that lie inside the matrix, from a vector's boundary.
  Span active(Index i) const {
    const Index begin = std::max(-i, diagonals_.begin) - diagonals_.begin;
    const Index end = std::min(columns_ - i, diagonals_.end) - diagonals_.begin;
    return begin < end ? Span{round_down(begin), end} : Span{};
  }

  // Each is zero where the move is allowed, and infinite where it is not.
  float* left_walls() const { return mode & kBanded ? cost_ + 2 * lanes_ : nullptr; }
  float* upper_walls() const { return mode & kBanded ? cost_ + 3 * lanes_ : nullptr; }
  float* restarts() const { return mode & kBanded ? cost_ + 4 * lanes_ : nullptr; }

  DistanceRows cells_;
  const Index columns_, first_row_;
  Index row_;
  const Span diagonals_;
  const Index lanes_;
  float* cost_;
  std::uint32_t* steps_ = nullptr;
};

// The rows in which these diagonals cross the matrix.
inline Span rows_crossed(Span diagonals, Index rows, Index columns) {
  return {std::max<Index>(0, 1 - diagonals.end), std::min(rows, columns - diagonals.begin)};
}

}  // namespace
}  // namespace pywordseg

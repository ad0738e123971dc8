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

constexpr Index kRowsPerWord = 16;

// Tracing writes whole words, and a path has at most two points a row.
inline Index room_for_path(Index rows) { return 2 * rows + kRowsPerWord + 1; }

enum Mode : unsigned {
  kPlain = 0,
  kBanded = 1,     // paths stay inside bands of equal width
  kTraced = 2,     // two bits per cell remember the step
  kSymmetric = 4,  // a diagonal step counts its cell twice (Sakoe and Chiba 1978)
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
    const Index arrays = mode & kBanded ? 3 : 2;
    cost_ = scratch.state.reserve(arrays * lanes_);
    fill(cost_, arrays * lanes_, kInfinity);
    if constexpr (mode & kBanded) {
      walls_ = cost_ + 2 * lanes_;
      fill(walls_, lanes_, -kInfinity);
      for (Index first = 0; first <= diagonals.size(); first += band_width)
        walls_[first] = kInfinity;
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
    const float* const walls = walls_;
    std::uint32_t* const steps = mode & kTraced ? steps_ + nth / kRowsPerWord * lanes_ : nullptr;
    const Bits turn_bit = splat_bit(nth % kRowsPerWord * 2);
    const Bits vertical_bit = splat_bit(nth % kRowsPerWord * 2 + 1);

    Vec before = splat(kInfinity);
    for (Index k = lanes.begin; k < lanes.end; k += kLanes) {
      Vec d = load(cells + (column + k)), corner = load(cost + k);
      if constexpr (mode & kSymmetric) corner += d;
      const Vec diagonal = d + corner;
      Vec left = window<kLanes - 1>(before, diagonal), below = diagonal;
      const Vec upper = load(landed + k + 1);
      if constexpr (mode & kBanded) {
        // A band's first lane takes no step from the lane before it, and gives it none.
        const Vec wall = load(walls + k);
        left = greater(left, wall), below = greater(below, wall);
      }
      before = diagonal;
      store(landed + k, below);
      const Vec turn = lesser(left, upper), best = lesser(turn, corner);
      store(cost + k, d + best);
      if constexpr (mode & kTraced) {
        // Ties go to the diagonal step, then to the horizontal one.
        const Bits bits = ((best != corner) & turn_bit) | ((turn != left) & vertical_bit);
        store(steps + k, load<Bits>(steps + k) | bits);
      }
    }
  }

  // Writes a run of diagonal steps, as far as the next turn or the end of a word. The path must
  // have a finite cost.
  inline void trace_step(Trace& trace) const {
    static_assert(mode & kTraced);
    const std::int32_t i = trace.at.row, j = trace.at.column;
    const Index nth = i - first_row_, place = nth & (kRowsPerWord - 1);
    const std::uint32_t word = steps_[(nth >> 4) * lanes_ + (j - i - diagonals_.begin)];
    const std::uint32_t bits = word << (30 - 2 * place), turns = bits & 0x55555555;
    const int straight = __builtin_clzll(std::uint64_t{turns} << 32 | 1) / 2;
    const int last = std::min({straight, static_cast<int>(place), i - trace.first_row});
    const int turn = turns != 0;
    const int vertical = static_cast<int>(bits << (2 * straight & 31) >> 31) & turn;
    const Point turned{i - last - vertical, j - last - (turn - vertical)};
    Point* const out = trace.out;
    const Bits run = repeat(Point{i, j}) - (lane_numbers() >> 1);
    for (int k = 0; k < kRowsPerWord; k += kLanes / 2) store(out + k, run - k);
    out[last + 1] = turned;
    trace.out = out + last + 1 + turn;
    trace.at = {turned.row - 1, turned.column - 1};
  }

 private:
  // The lanes of row i that lie inside the matrix, from a vector's boundary.
  Span active(Index i) const {
    const Index begin = std::max(-i, diagonals_.begin) - diagonals_.begin;
    const Index end = std::min(columns_ - i, diagonals_.end) - diagonals_.begin;
    return begin < end ? Span{round_down(begin), end} : Span{};
  }

  DistanceRows cells_;
  const Index columns_, first_row_;
  Index row_;
  const Span diagonals_;
  const Index lanes_;
  float* cost_;             // followed by `landed`
  float* walls_ = nullptr;  // infinite in each band's first lane, and minus that elsewhere
  std::uint32_t* steps_ = nullptr;
};

// The rows in which these diagonals cross the matrix.
inline Span rows_crossed(Span diagonals, Index rows, Index columns) {
  return {std::max<Index>(0, 1 - diagonals.end), std::min(rows, columns - diagonals.begin)};
}

}  // namespace
}  // namespace pywordseg

// Exact screening: rules out the bands that cannot hold a core. A core has a low cell in each of at
// least `min_rows` consecutive rows, so a look at every few rows dismisses most of a band. What
// is left is searched for a long enough path of low cells.
#pragma once

#include "kernels/sweep.hpp"

namespace pywordseg {
namespace {

// How many of the sampled rows any core must cross. More cost more and dismiss more.
constexpr Index kSamplesPerCore = 7;

bool holds_run(const Rows& rows, const Columns& columns, Span stretch, Span diagonals, Index points,
               Scratch& scratch) {
  Sweep<kBanded | kRuns> sweep(rows, columns, stretch, diagonals, scratch, diagonals.size());
  for (Index left = stretch.size() - 1; left >= 0; --left) {
    sweep.advance();
    if ((stretch.size() - left) % kTileRows != 0 && left > 0) continue;
    if (sweep.longest_run() >= static_cast<float>(points)) return true;
    // Horizontal steps follow diagonal ones, and vertical ones must undo all but a band's width.
    const Index most = left + std::min(left, (left + 2 * diagonals.size()) / 3);
    if (std::max(0.0f, -sweep.least_cost()) < static_cast<float>(points - most)) return false;
  }
  return false;
}

void screen_bands(const Rows& rows, const Columns& columns, Bands bands, Index points,
                  Index min_rows, Scratch& scratch, std::vector<Index>& out) {
  const Index stride = std::max<Index>(1, min_rows / kSamplesPerCore), needed = min_rows / stride;
  const Span diagonals = bands.diagonals();
  const Span crossed = rows_crossed(diagonals, rows.count, columns.count);
  const Index samples = crossed.size() / stride, first = crossed.begin + stride - 1;
  if (samples < needed) return;

  // Bit s of a diagonal's word says that its cell in sampled row s may be low.
  const Index lanes = round_up(diagonals.size()), words = (samples + 31) / 32;
  std::uint32_t* const low = scratch.bits.reserve(words * lanes);
  std::fill_n(low, words * lanes, 0u);
  Rows sampled = rows;
  sampled.values += first * sampled.width;
  sampled.terms += first;
  sampled.count = samples;
  sampled.step = stride;
  DistanceRows cells(sampled, columns, scratch);
  for (Index s = 0; s < samples; ++s) {
    const Index column = first + s * stride + diagonals.begin;
    if (s % kTileRows == 0) {
      cells.compute(s, {column, column + (kTileRows - 1) * stride + lanes});
    }
    const float* const row = cells.row(s % kTileRows);
    std::uint32_t* const word = low + s / 32 * lanes;
    const Bits bit = splat_bit(s % 32);
    const Index end = std::min(columns.count - column, lanes);
    for (Index k = round_down(std::max<Index>(0, -column)); k < end; k += kLanes) {
      store(word + k, load<Bits>(word + k) | ((load(row + (column + k)) < 0) & bit));
    }
  }

  const Index width = bands.width();
  for (Index band = bands.range.begin; band < bands.range.end; ++band) {
    const Span own = Bands{bands.radius, {band, band + 1}}.diagonals();
    const Span inside = rows_crossed(own, rows.count, columns.count);
    Index run = 0;  // low samples in a row, up to the end of the last word
    bool found = false;
    for (Index w = 0; w <= words && !found; ++w) {
      std::uint32_t any = 0;
      for (Index k = 0; k < (w < words ? width : 0); ++k) {
        any |= low[w * lanes + own.begin - diagonals.begin + k];
      }
      // Hop from the end of one run of ones to the end of the next.
      std::uint64_t rest = any;
      for (Index at = 0; !found;) {
        const Index ones = __builtin_ctzll(~rest);
        run += ones, at += ones, rest >>= ones;
        if (at == 32) break;
        if (run >= needed) {
          const Index high = first + (w * 32 + at) * stride;
          const Span stretch{std::max(inside.begin, high - (run + 1) * stride + 1),
                             std::min(inside.end, high)};
          found = holds_run(rows, columns, stretch, own, points, scratch);
        }
        run = 0;
        if (rest == 0) break;
        const Index zeros = __builtin_ctzll(rest);
        at += zeros, rest >>= zeros;
      }
    }
    if (found) out.push_back(band);
  }
}

}  // namespace
}  // namespace pywordseg

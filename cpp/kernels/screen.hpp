// Exact screening: rules out the bands that cannot hold a core. A core has a low cell in each of at
// least `min_rows` consecutive rows, so a look at every few rows, in eight bits, dismisses most of
// a band. What is left is searched for a long enough path of low cells.
#pragma once

#include "kernels/byte_distance.hpp"
#include "kernels/sweep.hpp"

namespace pywordseg {
namespace {

constexpr Index kLongestRun = 30000;

// Whether some Type I path in these rows and diagonals has so many low cells in a row. A lane is a
// diagonal, as in Sweep, and holds the longest such run that ends in its cell.
bool holds_run(const BytePair& pair, Span stretch, Span diagonals, Index points, Scratch& scratch) {
  const Index width = diagonals.size(), lanes = round_up_shorts(width);
  std::int16_t* const runs = scratch.band.reserve(3 * lanes + kShortLanes);
  std::int16_t *const inside = runs + lanes, *const landed = inside + lanes;
  std::fill_n(runs, 3 * lanes + kShortLanes, 0);
  std::fill_n(inside, width, -1);
  ByteDistanceRows cells(pair.rows, pair.columns, scratch.band_cells);
  const Cells limit = pair.limit + Cells{};
  points = std::min(points, kLongestRun);
  Shorts peak{};
  for (Index nth = 0, i = stretch.begin; i < stretch.end; ++nth, ++i) {
    const Index column = i + diagonals.begin;
    if (nth % kTileRows == 0) {
      const Index end = std::min(pair.columns.count, column + kTileRows - 1 + width);
      cells.compute(i, 1, {std::max<Index>(column, 0), end});
    }
    const std::uint16_t* const row = cells.row(nth % kTileRows);
    const Index first = std::max<Index>(-column, 0) & -kShortLanes;
    Shorts before{}, longest{}, above = load<Shorts>(landed + first);
    for (Index k = first; k < std::min(lanes, pair.columns.count - column); k += kShortLanes) {
      const Shorts low =
          Shorts(load<Cells>(row + (column + k)) <= limit) & load<Shorts>(inside + k);
      const Shorts corner = load<Shorts>(runs + k), diagonal = (corner + 1) & low;
      const Shorts next_above = load<Shorts>(landed + k + kShortLanes);
      const Shorts turn = greater(shorts_from<kShortLanes - 1>(before, diagonal),
                                  shorts_from<1>(above, next_above));
      const Shorts run = (greater(corner, turn) + 1) & low;
      before = diagonal, above = next_above;
      store(landed + k, diagonal);
      store(runs + k, run);
      longest = greater(longest, run);
    }
    peak = greater(peak, longest);
    const Index left = stretch.end - 1 - i;
    if (nth % kTileRows != kTileRows - 1 && left > 0) continue;
    if (any(peak >= shorts(points))) return true;
    // Horizontal steps follow diagonal ones, and vertical ones must undo all but a band's width.
    const Index most = left + std::min(left, (left + 2 * width) / 3);
    if (points > most && !any(longest >= shorts(points - most))) return false;
  }
  return false;
}

template <Index stride>
void screen_every(const BytePair& pair, Bands bands, Index points, Index min_rows, Scratch& scratch,
                  std::vector<Index>& out) {
  const ByteRows& rows = pair.rows;
  const ByteColumns& columns = pair.columns;
  const Index needed = std::min(min_rows / stride, kLongestRun);
  const Span diagonals = bands.diagonals();
  const Span crossed = rows_crossed(diagonals, rows.count, columns.count);
  if (crossed.size() < min_rows) return;

  // Each band has a stretch of rows that may hold a core, and one that starts at kFound does.
  constexpr Index kFound = -1;
  std::vector<Span>& stretches = scratch.stretches;
  stretches.assign(bands.range.size(), {});
  const auto settle = [&](Index place) {
    Span& stretch = stretches[place];
    const Index band = bands.range.begin + place;
    const Span own = Bands{bands.radius, {band, band + 1}}.diagonals();
    const Span inside = rows_crossed(own, rows.count, columns.count);
    const Span both{std::max(stretch.begin, inside.begin), std::min(stretch.end, inside.end)};
    const bool found = both.size() >= min_rows && holds_run(pair, both, own, points, scratch);
    stretch = {found ? kFound : 0, 0};
  };

  // A cell's run counts the sampled rows in a row that have a low cell on some path to it. From one
  // sample to the next, a path moves on by from half to twice as many columns as rows.
  const Index margin = round_up_shorts(2 * stride), size = margin + round_up_shorts(columns.count);
  std::int16_t* const state = scratch.shorts.reserve(2 * size + kShortLanes);
  std::fill_n(state, 2 * size, 0);
  std::int16_t *runs = state + margin, *next = runs + size;
  const auto wanted = [&](Index first, Index last) {
    return Span{std::max<Index>(0, first + diagonals.begin) & -kShortLanes,
                std::min(columns.count, last + diagonals.end)};
  };
  ByteDistanceRows cells(pair.rows, pair.columns, scratch.cells);
  const Cells limit = pair.limit + Cells{};
  const Index width = bands.width();
  Shorts numbers;
  for (Index lane = 0; lane < kShortLanes; ++lane) numbers[lane] = static_cast<std::int16_t>(lane);
  for (Index s = 0, i = crossed.begin + stride - 1; i < crossed.end; ++s, i += stride) {
    if (s % kTileRows == 0) cells.compute(i, stride, wanted(i, i + (kTileRows - 1) * stride));
    const std::uint16_t* const row = cells.row(s % kTileRows);
    const Span own = wanted(i, i);
    Shorts longest{};
    for (Index j = own.begin; j < own.end; j += kShortLanes) {
      Shorts run{};
      for (Index k = stride / 2; k <= 2 * stride; ++k)
        run = greater(run, load<Shorts>(runs + j - k));
      run = (lesser(run, shorts(kLongestRun)) + 1) & Shorts(load<Cells>(row + j) <= limit);
      store(next + j, run);
      longest = greater(longest, run);
    }
    std::swap(runs, next);
    if (!any(longest >= shorts(needed))) continue;
    // A core is met here first at its `needed`th sample, and then at each of the rest.
    const Index begin = std::max<Index>(0, i - needed * stride + 1), origin = i + diagonals.begin;
    for (Index place = std::max<Index>(0, -origin) / width; origin + place * width < own.end;
         ++place) {
      const Index end = std::min(origin + (place + 1) * width, own.end);
      Shorts reached{};
      for (Index j = std::max<Index>(0, origin + place * width); j < end; j += kShortLanes) {
        reached |= (load<Shorts>(runs + j) >= shorts(needed)) &
                   (numbers < shorts(std::min(end - j, kShortLanes)));
      }
      if (!any(reached)) continue;
      Span& stretch = stretches[place];
      if (stretch.end > 0 && stretch.end < begin) settle(place);
      if (stretch.begin != kFound) stretch = {stretch.end > 0 ? stretch.begin : begin, i + stride};
    }
  }
  for (Index place = 0; place < bands.range.size(); ++place) {
    if (stretches[place].end > 0) settle(place);
    if (stretches[place].begin == kFound) out.push_back(bands.range.begin + place);
  }
}

// Rows that lie closer together cost more and dismiss more.
void screen_bands(const BytePair& pair, Bands bands, Index points, Index min_rows, Scratch& scratch,
                  std::vector<Index>& out) {
  const auto screen = min_rows >= 48   ? screen_every<4>
                      : min_rows >= 20 ? screen_every<2>
                                       : screen_every<1>;
  screen(pair, bands, points, min_rows, scratch, out);
}

}  // namespace
}  // namespace pywordseg

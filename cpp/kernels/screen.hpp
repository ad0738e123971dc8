// Exact screening: rules out the bands that cannot hold a core. A core has a low cell in each of at
// least `min_rows` consecutive rows, so a look at every few rows, in eight bits, dismisses most of
// a band. What is left is searched for a long enough path of low cells.
#pragma once

#include "kernels/byte_distance.hpp"
#include "kernels/sweep.hpp"

namespace pywordseg {
namespace {

constexpr Index kLongestRun = 30000, kNarrow = 32;

// Whether some Type I path in these rows and diagonals has so many low cells in a row. A lane is a
// diagonal, as in Sweep, and holds the longest such run that ends in its cell.
// A narrow band stays in registers.
template <bool narrow>
bool holds_run(const BytePair& pair, Span stretch, Span diagonals, Index points, Scratch& scratch) {
  const Index width = diagonals.size(), lanes = narrow ? kNarrow : round_up_shorts(width);
  std::int16_t own[2 * kNarrow + kShortLanes];
  std::int16_t* const runs = narrow ? own : scratch.band.reserve(2 * lanes + kShortLanes);
  std::int16_t* const landed = runs + lanes;
  for (Index k = 0; k <= 2 * lanes; k += kShortLanes) store(runs + k, Shorts{});
  const Shorts numbers = short_numbers();
  ByteDistanceRows cells(pair.rows, pair.columns, scratch.band_cells);
  const Cells limit = pair.limit + Cells{};
  points = std::min(points, kLongestRun);
  Shorts peak{};
  for (Index nth = 0, i = stretch.begin; i < stretch.end; ++nth, ++i) {
    const Index column = i + diagonals.begin;
    if (nth % kTileRows == 0) {
      const Index end = std::min(pair.columns.count, column + kTileRows - 1 + width);
      cells.compute<(kShortLanes < kNarrow) + 1>(i, 1, {std::max<Index>(column, 0), end});
    }
    const std::uint16_t* const row = cells.row(nth % kTileRows);
    Shorts before{}, longest{};
    for (Index k = 0; k < lanes; k += kShortLanes) {
      if (column + k + kShortLanes <= 0 || column + k >= pair.columns.count) continue;
      const Shorts low =
          Shorts(load<Cells>(row + (column + k)) <= limit) & (numbers < shorts(width - k));
      const Shorts corner = load<Shorts>(runs + k), diagonal = (corner + 1) & low;
      const Shorts above = load<Shorts>(landed + k);
      const Shorts next_above = load<Shorts>(landed + k + kShortLanes);
      const Shorts turn = greater(shorts_from<kShortLanes - 1>(before, diagonal),
                                  shorts_from<1>(above, next_above));
      const Shorts run = (greater(corner, turn) + 1) & low;
      before = diagonal;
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

// Given a row vector by vector, gives the greatest of the cells from stride / 2 to 2 * stride
// columns back. Two overlapping windows cover them.
template <Index stride>
class Reach {
 public:
  Shorts operator()(Shorts cells) {
    Shorts window = greater(cells, back<1>(0, cells));
    if constexpr (kWindow == 4) window = greater(window, back<2>(1, window));
    return greater(back<stride / 2>(2, window), back<2 * stride + 1 - kWindow>(3, window));
  }

 private:
  static constexpr Index kWindow = std::max<Index>(stride, 2);

  template <int lanes>
  Shorts back(int nth, Shorts cells) {
    return shorts_from<kShortLanes - lanes>(std::exchange(before_[nth], cells), cells);
  }

  Shorts before_[4]{};
};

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
    const auto holds = own.size() <= kNarrow ? holds_run<true> : holds_run<false>;
    const bool found = both.size() >= min_rows && holds(pair, both, own, points, scratch);
    stretch = {found ? kFound : 0, 0};
  };

  // A cell's run counts the sampled rows in a row that have a low cell on some path to it. From one
  // sample to the next, a path moves on by from half to twice as many columns as rows.
  const Index size = round_up_shorts(columns.count) + 2 * kShortLanes;
  std::int16_t* const runs = scratch.shorts.reserve(size) + kShortLanes;
  std::fill_n(runs - kShortLanes, size, 0);
  const auto wanted = [&](Index first, Index last) {
    return Span{std::max<Index>(0, first + diagonals.begin) & -kShortLanes,
                std::min(columns.count, last + diagonals.end)};
  };
  ByteDistanceRows cells(pair.rows, pair.columns, scratch.cells);
  const Cells limit = pair.limit + Cells{};
  const Index width = bands.width();
  const Shorts numbers = short_numbers();
  for (Index s = 0, i = crossed.begin + stride - 1; i < crossed.end; ++s, i += stride) {
    if (s % kTileRows == 0) cells.compute(i, stride, wanted(i, i + (kTileRows - 1) * stride));
    const std::uint16_t* const row = cells.row(s % kTileRows);
    const Span own = wanted(i, i);
    Shorts longest{};
    Reach<stride> reach;
    reach(load<Shorts>(runs + own.begin - kShortLanes));
    for (Index j = own.begin; j < own.end; j += kShortLanes) {
      Shorts run = reach(load<Shorts>(runs + j));
      run = (lesser(run, shorts(kLongestRun)) + 1) & Shorts(load<Cells>(row + j) <= limit);
      store(runs + j, run);
      longest = greater(longest, run);
    }
    if (!any(longest >= shorts(needed))) continue;
    // A core is met here first at its `needed`th sample, and then at each of the rest.
    const Index begin = std::max<Index>(0, i - needed * stride + 1), origin = i + diagonals.begin;
    for (Index j = own.begin; j < own.end; j += kShortLanes) {
      const Shorts reached = load<Shorts>(runs + j) >= shorts(needed);
      if (!any(reached)) continue;
      const Index end = std::min(kShortLanes, own.end - j);
      Index place = std::max<Index>(0, j - origin) / width;
      for (Index lane = origin + place * width - j; lane < end; lane += width, ++place) {
        const Shorts after = numbers >= shorts(lane);
        if (!any(reached & after & (numbers < shorts(std::min(lane + width, end))))) continue;
        Span& stretch = stretches[place];
        if (stretch.end > 0 && stretch.end < begin) settle(place);
        if (stretch.begin == kFound) continue;
        stretch = {stretch.end > 0 ? stretch.begin : begin, i + stride};
      }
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

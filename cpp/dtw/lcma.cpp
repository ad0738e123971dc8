#include "dtw/lcma.hpp"

#include <algorithm>
#include <stdexcept>

namespace pywordseg {
namespace {

constexpr Index kLargestMatrix = Index{1} << 29;

struct State : Workspace {
  std::vector<Index> shifts;
  // One path, from its last point to its first. A point's distance is its sum less the next.
  std::vector<Point> points;
  std::vector<float> sums;
};

double mean(const float* sums, Span part) {
  return (double{sums[part.begin]} - sums[part.end]) / static_cast<double>(part.size());
}

// The length-constrained minimum-average part, or an empty one if none is under `limit`. Each pass
// finds the part that lies furthest under the best mean so far (Dinkelbach 1967). Most paths need
// only the first.
Span least_mean(const float* sums, Index length, Index shortest, double limit) {
  for (Span best;;) {
    const auto level = [&](Index k) { return sums[k] + limit * static_cast<double>(k); };
    double lowest = level(0), deepest = 0;
    Index from = 0;
    Span found;
    for (Index end = shortest; end <= length; ++end) {
      const double begin = level(end - shortest);
      from = begin < lowest ? end - shortest : from;
      lowest = std::min(lowest, begin);
      if (lowest - level(end) < deepest) deepest = lowest - level(end), found = {from, end};
    }
    if (found.size() == 0 || !(mean(sums, found) < limit)) return best;
    best = found, limit = mean(sums, found);
  }
}

// Grows at the cheaper end while the mean stays within `most`.
Span extended(const float* sums, Index length, Span part, double most) {
  while (part.size() < length) {
    const bool back =
        part.end == length || (part.begin > 0 && mean(sums, {part.begin - 1, part.begin}) <=
                                                     mean(sums, {part.end, part.end + 1}));
    const Span longer{part.begin - back, part.end + !back};
    if (mean(sums, longer) > most) break;
    part = longer;
  }
  return part;
}

// Follows a band's path back from the end of its middle diagonal. Gives its number of points.
Index trace(const Lanes& lanes, Index band, Span rows, State& state) {
  const Index width = lanes.width(), words = lanes.words(), offset = band * width - lanes.radius;
  Index length = 0;
  for (Index i = rows.end - 1, place = lanes.radius; i >= rows.begin; ++length) {
    const Index lane = band + state.shifts[i];
    state.points[length] = point(i, i + offset + place);
    state.sums[length] = lanes.costs[(i * width + place) * lanes.count + lane];
    const std::uint32_t word = lanes.steps[(i * words + (place >> 4)) * lanes.count + lane];
    const Index step = word >> (2 * (place & 15)) & 3;
    i -= 1 - (step & Lanes::kHorizontal);
    place += (step >> 1) - (step & Lanes::kHorizontal);
  }
  state.sums[length] = 0;
  return length;
}

void search(const Job& job, Index k, const SubpathOptions& options, State& state,
            std::vector<Match>& out) {
  const auto [rows, columns] = job.pairs[k];
  const Index width = 2 * options.radius + 1, vector = job.kernels.lanes;
  const Index bands = (columns.size() + width - 1) / width;
  Lanes lanes{options.radius, (bands + 2 + vector - 1) / vector * vector};
  if (rows.size() * width * lanes.count > kLargestMatrix) {
    throw std::invalid_argument("two spans are too long to compare");
  }
  state.columns.interleave(job.columns, columns, width, lanes.count);
  job.kernels.sweep_lanes(job.rows.rows(rows, 0), state.columns.full(), state.scratch, lanes);
  state.shifts.resize(rows.size());
  for (Index i = 0; i < rows.size(); ++i) state.shifts[i] = lanes.shift(i);
  state.points.resize(rows.size() + columns.size());
  state.sums.resize(rows.size() + columns.size());

  for (Index band = job.is_self(k) ? 1 : -((rows.size() - 1) / width); band < bands; ++band) {
    const Span crossed{std::max<Index>(0, -band * width),
                       std::min(rows.size(), columns.size() - band * width)};
    if (2 * crossed.size() <= options.min_points) continue;
    const Index length = trace(lanes, band, crossed, state);
    const float* const sums = state.sums.data();
    const double limit = std::min<double>(options.threshold, mean(sums, {0, length}) + 1);
    const Span core = least_mean(sums, length, options.min_points, limit);
    if (core.size() == 0) continue;
    const double distortion = mean(sums, core);
    const Span part = extended(sums, length, core, distortion * (1 + options.growth));
    const Point first = state.points[part.end - 1], last = state.points[part.begin];
    if (job.is_self(k) && last.row >= first.column) continue;
    out.push_back({k, Span{first.row, last.row + 1}.shifted(rows.begin),
                   Span{first.column, last.column + 1}.shifted(columns.begin), distortion});
  }
}

}  // namespace

std::vector<Match> match_subpaths(const Job& job, const SubpathOptions& options) {
  job.validate();
  if (options.radius < 0 || options.radius > 10'000 || options.min_points < 1 ||
      !(options.threshold >= 0) || !(options.growth >= 0)) {
    throw std::invalid_argument("a segmental DTW option is out of range");
  }
  std::vector<std::vector<Match>> found(job.pairs.size());
  parallel_for<State>(job.size(), job.team,
                      [&](Index k, State& state) { search(job, k, options, state, found[k]); });
  return concatenate(found);
}

}  // namespace pywordseg

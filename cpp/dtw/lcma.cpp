#include "dtw/lcma.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <tuple>

namespace pywordseg {
namespace {

constexpr Index kLargestMatrix = Index{1} << 29;

// One lane's path through a band, from its last point to its first.
struct Path {
  Index length;
  std::vector<Index> cells;  // each is a row of the band times the costs' pitch, plus a place
  std::vector<float> sums;   // a point's distance is its sum less the next
};

struct State : Workspace {
  Path paths[kWidestVector];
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

// Follows the lanes' paths back to `start`, from the cells that they hold. They take turns, since
// each step waits for the one before it.
void trace(const float* costs, Index lanes, Index pitch, Index start, Path* paths) {
  Index at[kWidestVector], going = 0;
  for (Index lane = 0; lane < lanes; ++lane) {
    at[lane] = paths[lane].cells[0], paths[lane].length = 0;
    going += at[lane] >= start;
  }
  for (Index k = 0; going > 0; ++k) {
    for (Index lane = 0; lane < lanes; ++lane) {
      const Index cell = at[lane];
      if (cell < start) continue;
      const float* const cost = costs + cell * lanes + lane;
      const float corner = cost[-pitch * lanes], above = cost[(1 - pitch) * lanes];
      paths[lane].cells[k] = cell, paths[lane].sums[k] = *cost;
      // Ties go to the diagonal step, then to the vertical one.
      const Index vertical = above < corner, horizontal = cost[-lanes] < std::min(corner, above);
      at[lane] = cell - 1 - ((pitch - 1 - vertical) & (horizontal - 1));
      if (at[lane] < start) paths[lane].length = k + 1, paths[lane].sums[k + 1] = 0, --going;
    }
  }
}

// Searches pairs that have the same rows, one to a lane, with the longest columns first.
void search(const Job& job, const std::vector<Index>& group, const SubpathOptions& options,
            State& state, std::vector<std::vector<Match>>& out) {
  const Span rows = job.pairs[group[0]].rows;
  const Index radius = options.radius, width = 2 * radius + 1, pitch = width + 1;
  const Index lanes = job.kernels.lanes, longest = job.pairs[group[0]].columns.size();
  if (rows.size() * pitch * lanes > kLargestMatrix) {
    throw std::invalid_argument("two spans are too long to compare");
  }
  std::vector<Span> columns;
  for (const Index k : group) columns.push_back(job.pairs[k].columns);
  state.columns.interleave(job.columns, columns, lanes);
  columns.resize(lanes);
  for (Path& path : state.paths) {
    path.cells.resize(rows.size() + longest + 1), path.sums.resize(rows.size() + longest + 1);
  }

  for (Index offset = -((rows.size() - 1) / width) * width; offset < longest; offset += width) {
    const Index top = std::max<Index>(0, -offset), start = top + offset;
    const auto crossed = [&](Span own) { return std::min(rows.size() - top, own.size() - start); };
    if (2 * crossed(columns[0]) <= options.min_points) continue;
    const Rows band = job.rows.rows(Span{0, crossed(columns[0])}.shifted(rows.begin + top), 0);
    const float* const costs =
        job.kernels.sweep_lanes(band, state.columns.full(), radius, start, state.scratch);
    // A path ends where the band's middle diagonal leaves its own matrix.
    for (Index lane = 0; lane < lanes; ++lane) {
      const Index count = crossed(columns[lane]);
      const bool wanted =
          2 * count > options.min_points && (offset > 0 || !job.is_self(group[lane]));
      state.paths[lane].cells[0] = wanted ? (count - 1) * pitch + radius : -1;
    }
    trace(costs, lanes, pitch, radius, state.paths);

    for (Index lane = 0; lane < lanes; ++lane) {
      const Path& path = state.paths[lane];
      if (path.length == 0) continue;
      const float* const sums = path.sums.data();
      const double limit = std::min<double>(options.threshold, mean(sums, {0, path.length}) + 1);
      const Span core = least_mean(sums, path.length, options.min_points, limit);
      if (core.size() == 0) continue;
      const double distortion = mean(sums, core);
      const Span part = extended(sums, path.length, core, distortion * (1 + options.growth));
      const auto point_of = [&](Index cell) {
        return point(top + cell / pitch, start + cell / pitch + cell % pitch - radius);
      };
      const Point first = point_of(path.cells[part.end - 1]),
                  last = point_of(path.cells[part.begin]);
      const Index k = group[lane];
      if (job.is_self(k) && last.row >= first.column) continue;
      out[k].push_back({k, Span{first.row, last.row + 1}.shifted(rows.begin),
                        Span{first.column, last.column + 1}.shifted(columns[lane].begin),
                        distortion});
    }
  }
}

// Pairs that have the same rows and columns of like lengths fill a vector best.
std::vector<std::vector<Index>> groups_of(const Job& job) {
  std::vector<Index> order(job.pairs.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](Index k) {
    return std::tuple{job.pairs[k].rows.begin, job.pairs[k].rows.end, -job.pairs[k].columns.size()};
  };
  std::sort(order.begin(), order.end(), [&](Index a, Index b) { return key(a) < key(b); });
  std::vector<std::vector<Index>> groups;
  for (const Index k : order) {
    if (groups.empty() || static_cast<Index>(groups.back().size()) == job.kernels.lanes ||
        !(job.pairs[groups.back()[0]].rows == job.pairs[k].rows)) {
      groups.emplace_back();
    }
    groups.back().push_back(k);
  }
  return groups;
}

}  // namespace

std::vector<Match> match_subpaths(const Job& job, const SubpathOptions& options) {
  job.validate();
  if (options.radius < 0 || options.radius > 10'000 || options.min_points < 1 ||
      !(options.threshold >= 0) || !(options.growth >= 0)) {
    throw std::invalid_argument("a segmental DTW option is out of range");
  }
  std::vector<std::vector<Match>> found(job.pairs.size());
  const auto groups = groups_of(job);
  parallel_for<State>(static_cast<Index>(groups.size()), job.team, [&](Index k, State& state) {
    search(job, groups[k], options, state, found);
  });
  return concatenate(found);
}

}  // namespace pywordseg

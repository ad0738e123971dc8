#include "dtw/growth.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

namespace pywordseg {
namespace {

// Keeps a whole path within a Step's range.
constexpr Index kLongestReach = 8000;

struct State : Workspace {
  PackedColumns reversed;
  std::vector<Seed> path;
};

bool is_inside(Seed seed, const Match& match, Index radius) {
  const Index along = seed.row - match.rows.begin;
  if (along < 0 || along >= match.rows.size()) return false;
  const Index column = match.columns.begin + along * match.columns.size() / match.rows.size();
  return 2 * std::abs(seed.column - column) <= radius;
}

void grow(const Job& job, Index k, Seed seed, const GrowthOptions& options, State& state,
          Growth& out) {
  const auto [rows, columns] = job.pairs[k];
  // Within one span, the two sides may grow until they meet.
  Index room = job.is_self(k) ? seed.column - seed.row : 2 * options.reach;
  const auto extend = [&](const Rows& from, const Columns& all, Index first, Index most) {
    Rows limited = from;
    limited.count = std::min({from.count, options.reach, most});
    if (limited.count < 1 || first == all.count) return Extension{};
    return job.kernels.extend(limited, all.slice({first, all.count}), options.radius, options.drop,
                              state.scratch);
  };

  std::vector<Seed>& path = state.path;
  path.clear();
  const Extension back = extend(job.rows.reversed_rows({rows.begin, seed.row}),
                                state.reversed.full(), columns.end - seed.column, room / 2);
  for (Index p = 0; p < back.length; ++p) {
    path.push_back({seed.row - 1 - back.path[p].row, seed.column - 1 - back.path[p].column});
  }
  if (!path.empty() && job.is_self(k)) room = path[0].column - seed.row;
  const Extension on = extend(job.rows.rows({seed.row, rows.end}, 0), state.columns.full(),
                              seed.column - columns.begin, room);
  for (Index p = on.length - 1; p >= 0; --p) {
    path.push_back({seed.row + on.path[p].row, seed.column + on.path[p].column});
  }
  if (path.empty()) return;

  const Span a{path.front().row, path.back().row + 1};
  const Span b{path.front().column, path.back().column + 1};
  if (std::min(a.size(), b.size()) < options.min_frames) return;
  if (job.is_self(k) && a.overlaps(b)) return;
  const double total = double{back.cost} + on.cost;
  out.matches.push_back({k, a, b, total / static_cast<double>(a.size() + b.size())});
  out.lengths.push_back(static_cast<Index>(path.size()));
  for (const auto [row, column] : path) {
    out.steps.push_back(
        {static_cast<std::int16_t>(row - a.begin), static_cast<std::int16_t>(column - b.begin)});
  }
}

void validate(const Job& job, const std::vector<Seed>& seeds, const GrowthOptions& options) {
  job.validate();
  if (options.radius < 0 || options.radius > kLongestReach || options.reach < 1 ||
      options.reach > kLongestReach || !(options.drop >= 0 && options.drop < kInfinity)) {
    throw std::invalid_argument("a growth option is out of range");
  }
  bool valid = seeds.size() == job.pairs.size();
  for (Index k = 0; valid && k < job.size(); ++k) {
    valid = job.pairs[k].rows.holds(seeds[k].row) && job.pairs[k].columns.holds(seeds[k].column);
  }
  if (!valid) throw std::invalid_argument("each pair of spans needs one seed inside it");
}

Growth join(std::vector<Growth>& parts) {
  Growth all;
  for (Growth& part : parts) {
    all.matches.insert(all.matches.end(), part.matches.begin(), part.matches.end());
    all.lengths.insert(all.lengths.end(), part.lengths.begin(), part.lengths.end());
    all.steps.insert(all.steps.end(), part.steps.begin(), part.steps.end());
    part = {};
  }
  return all;
}

}  // namespace

Growth grow_seeds(const Job& job, const std::vector<Seed>& seeds, const GrowthOptions& options) {
  validate(job, seeds, options);
  std::vector<Span> tasks;
  for (Index k = 0; k < job.size(); ++k) {
    if (k == 0 || !(job.pairs[k].columns == job.pairs[k - 1].columns)) tasks.push_back({k, k});
    ++tasks.back().end;
  }
  std::vector<Growth> parts(tasks.size());
  parallel_for<State>(static_cast<Index>(tasks.size()), job.team, [&](Index task, State& state) {
    Growth& part = parts[task];
    state.columns.pack(job.columns, job.pairs[tasks[task].begin].columns);
    state.reversed.pack(job.columns, job.pairs[tasks[task].begin].columns, /*reversed=*/true);
    Index same_pair = 0;  // the first match of the current pair
    for (Index k = tasks[task].begin; k < tasks[task].end; ++k) {
      if (k > 0 && !(job.pairs[k].rows == job.pairs[k - 1].rows)) {
        same_pair = static_cast<Index>(part.matches.size());
      }
      const auto holds = [&](const Match& m) { return is_inside(seeds[k], m, options.radius); };
      if (std::none_of(part.matches.begin() + same_pair, part.matches.end(), holds)) {
        grow(job, k, seeds[k], options, state, part);
      }
    }
  });
  return join(parts);
}

void sum_along(const float* track, Index frames, const std::vector<SpanPair>& spans,
               const std::vector<Index>& lengths, const std::vector<Step>& steps,
               const std::vector<double>& weights, float* sums) {
  // Every look-up is checked, since the paths have been through Python's hands.
  const Span all{0, frames};
  std::size_t next = 0;
  for (std::size_t k = 0; k < spans.size(); ++k) {
    const auto weight = static_cast<float>(weights.at(k));
    for (Index p = 0; p < lengths.at(k); ++p) {
      const Step step = steps.at(next++);
      const Index a = spans[k].rows.begin + step.row, b = spans[k].columns.begin + step.column;
      if (!all.holds(a) || !all.holds(b)) throw std::invalid_argument("a path leaves the track");
      sums[2 * a] += weight * track[b], sums[2 * a + 1] += weight;
      sums[2 * b] += weight * track[a], sums[2 * b + 1] += weight;
    }
  }
}

std::vector<double> align_whole(const Job& job) {
  job.validate();
  constexpr Index kBlock = 64;
  std::vector<double> costs(job.pairs.size());
  parallel_for<Workspace>(
      (job.size() + kBlock - 1) / kBlock, job.team, [&](Index block, Workspace& work) {
        for (Index k = block * kBlock; k < std::min((block + 1) * kBlock, job.size()); ++k) {
          const auto [rows, columns] = job.pairs[k];
          work.columns.pack(job.columns, columns);
          const double total =
              job.kernels.align(job.rows.rows(rows, 0), work.columns.full(), work.scratch).cost;
          costs[k] = total / static_cast<double>(rows.size() + columns.size());
        }
      });
  return costs;
}

Growth trace_whole(const Job& job) {
  job.validate();
  std::vector<Growth> parts(job.pairs.size());
  parallel_for<Workspace>(job.size(), job.team, [&](Index k, Workspace& work) {
    const auto [rows, columns] = job.pairs[k];
    if (std::max(rows.size(), columns.size()) > std::numeric_limits<std::int16_t>::max()) {
      throw std::invalid_argument("a span is too long to trace");
    }
    work.columns.pack(job.columns, columns);
    const Extension found =
        job.kernels.align_traced(job.rows.rows(rows, 0), work.columns.full(), work.scratch);
    const auto frames = static_cast<double>(rows.size() + columns.size());
    parts[k] = {{{k, rows, columns, found.cost / frames}}, {found.length}, {}};
    for (Index p = found.length - 1; p >= 0; --p) {
      parts[k].steps.push_back({static_cast<std::int16_t>(found.path[p].row),
                                static_cast<std::int16_t>(found.path[p].column)});
    }
  });
  return join(parts);
}

}  // namespace pywordseg

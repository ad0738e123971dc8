#include "dtw/segmental.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace pywordseg {
namespace {

// Long pairs are shared out by bands. Fewer are swept at once, so that their columns stay in L1.
constexpr Index kBandsPerTask = 96;
constexpr Index kBandsPerSweep = 64;

struct Region {
  Index pair, band;
  Span rows, columns;
  double total;  // distortion summed over the points
  Index points;
};

struct Task {
  Index pair;
  Span bands;
};

struct State : Workspace {
  Paths paths;
  std::vector<Index> bands;
};

// The fewest rows that a path of this many points can span. At most every other step is a turn,
// and horizontal ones can outnumber vertical ones by no more than a band's width allows.
Index min_rows(const SegmentalOptions& options) {
  const Index turns = options.min_points / 2;
  return options.min_points - std::min(turns, (turns + 2 * options.radius) / 2);
}

// The cores of one band's path, each extended over short runs of high points.
class PathReader {
 public:
  PathReader(const Job& job, Index pair, const Point* reversed, Index length)
      : job_(job), pair_(job.pairs[pair]), reversed_(reversed), length_(length) {}

  Point at(Index k) const { return reversed_[length_ - 1 - k]; }

  float distance(Index k) const {
    return job_.rows.distance(pair_.rows.begin + at(k).row, job_.columns,
                              pair_.columns.begin + at(k).column);
  }

  // The first region at or after point `from`; empty if there is none.
  Span next_region(Index from, const SegmentalOptions& options) const {
    const auto low = [&](Index k) { return distance(k) < options.core_thr; };
    // Reading a would-be core from its far end skips most points.
    for (Index begin = from, known = from; begin + options.min_points <= length_;) {
      const Index end = begin + options.min_points;
      Index k = end;
      while (k > known && low(k - 1)) --k;
      if (k > known) {
        begin = k, known = end;
        continue;
      }
      Span region{begin, end};
      for (k = begin - 1; k >= from && region.begin - k <= options.max_hi + 1; --k) {
        if (low(k)) region.begin = k;
      }
      for (k = end; k < length_ && k - region.end <= options.max_hi; ++k) {
        if (low(k)) region.end = k + 1;
      }
      return region;
    }
    return {};
  }

 private:
  const Job& job_;
  const SpanPair pair_;
  const Point* reversed_;
  const Index length_;
};

void read_regions(const Job& job, Index pair, Index band, const PathReader& path,
                  const SegmentalOptions& options, std::vector<Region>& out) {
  for (Span found; (found = path.next_region(found.end, options)).size() > 0;) {
    Span kept = found;
    // Something said three times running matches itself shifted by one: keep the first two.
    while (job.is_self(pair) && path.at(kept.end - 1).row >= path.at(kept.begin).column) {
      --kept.end;
    }
    if (kept.size() < options.min_points) continue;
    double total = 0;
    for (Index k = kept.begin; k < kept.end; ++k) total += path.distance(k);
    const Point first = path.at(kept.begin), last = path.at(kept.end - 1);
    out.push_back({pair,
                   band,
                   {first.row, last.row + 1},
                   {first.column, last.column + 1},
                   total,
                   kept.size()});
  }
}

void search_bands(const Job& job, const Task& task, const SegmentalOptions& options, State& state,
                  std::vector<Region>& out) {
  const SpanPair& pair = job.pairs[task.pair];
  std::vector<Index>& bands = state.bands;
  bands.clear();
  if (options.screen && job.can_screen()) {
    const float limit = options.core_thr + job.rows.margin(job.columns);
    job.kernels.screen_bands(state.bytes.pack(job.rows, pair.rows, pair.columns, limit),
                             {options.radius, task.bands}, options.min_points, min_rows(options),
                             state.scratch, bands);
  } else {
    bands.resize(task.bands.size());
    std::iota(bands.begin(), bands.end(), task.bands.begin);
  }
  for (std::size_t next = 0; next < bands.size();) {
    Span run{bands[next], bands[next]};
    for (; next < bands.size() && bands[next] == run.end && run.size() < kBandsPerSweep; ++next) {
      ++run.end;
    }
    state.columns.pack(job.columns, pair.columns);
    job.kernels.sweep_bands(job.rows.rows(pair.rows, 0), state.columns.full(),
                            {options.radius, run}, state.scratch, state.paths);
    for (Index k = 0; k < run.size(); ++k) {
      const Span points = state.paths.spans[k];
      const PathReader path(job, task.pair, state.paths.points + points.begin, points.size());
      read_regions(job, task.pair, run.begin + k, path, options, out);
    }
  }
}

// Joins regions of adjacent bands that overlap on both axes. They come sorted by pair and band.
std::vector<Match> merge_regions(const Job& job, std::vector<Region> regions) {
  const auto count = static_cast<Index>(regions.size());
  std::vector<Index> parent(count);
  std::iota(parent.begin(), parent.end(), 0);
  const auto root = [&](Index k) {
    while (parent[k] != k) k = parent[k] = parent[parent[k]];
    return k;
  };
  for (Index a = 0; a < count; ++a) {
    const Region& x = regions[a];
    for (Index b = a + 1; b < count; ++b) {
      const Region& y = regions[b];
      if (y.pair != x.pair || y.band > x.band + 1) break;
      if (y.band == x.band || !x.rows.overlaps(y.rows) || !x.columns.overlaps(y.columns)) continue;
      const Index first = root(a), second = root(b);
      parent[std::max(first, second)] = std::min(first, second);
    }
  }
  const auto hull = [](Span a, Span b) {
    return Span{std::min(a.begin, b.begin), std::max(a.end, b.end)};
  };
  for (Index k = 0; k < count; ++k) {
    if (root(k) == k) continue;
    Region& whole = regions[root(k)];
    whole.rows = hull(whole.rows, regions[k].rows);
    whole.columns = hull(whole.columns, regions[k].columns);
    whole.total += regions[k].total;
    whole.points += regions[k].points;
  }
  std::vector<Match> matches;
  for (Index k = 0; k < count; ++k) {
    const Region& region = regions[k];
    if (root(k) != k) continue;
    if (job.is_self(region.pair) && region.rows.overlaps(region.columns)) continue;
    const SpanPair& pair = job.pairs[region.pair];
    matches.push_back({region.pair, region.rows.shifted(pair.rows.begin),
                       region.columns.shifted(pair.columns.begin),
                       region.total / static_cast<double>(region.points)});
  }
  return matches;
}

}  // namespace

std::vector<Match> match_segments(const Job& job, const SegmentalOptions& options) {
  job.validate();
  if (options.radius < 0 || options.radius > 10'000 || options.min_points < 1 ||
      options.max_hi < 0 || !(options.core_thr >= 0)) {
    throw std::invalid_argument("a segmental DTW option is out of range");
  }
  const Index width = 2 * options.radius + 1;
  std::vector<Task> tasks;
  for (Index pair = 0; pair < job.size(); ++pair) {
    // A span matches itself along band 0, and the bands below mirror those above.
    const Index first = job.is_self(pair) ? 1 : -((job.pairs[pair].rows.size() - 1) / width);
    const Index end = (job.pairs[pair].columns.size() - 1) / width + 1;
    for (Index band = first; band < end; band += kBandsPerTask) {
      tasks.push_back({pair, {band, std::min(band + kBandsPerTask, end)}});
    }
  }
  std::vector<std::vector<Region>> found(tasks.size());
  parallel_for<State>(static_cast<Index>(tasks.size()), job.team, [&](Index task, State& state) {
    search_bands(job, tasks[task], options, state, found[task]);
  });
  return merge_regions(job, concatenate(found));
}

}  // namespace pywordseg

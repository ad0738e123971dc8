#include "dtw/fragments.hpp"

#include <algorithm>
#include <stdexcept>

namespace pywordseg {
namespace {

struct State : Workspace {
  std::vector<Span> ends;
  std::vector<Hit> hits;
};

// Runs search(pair, state) on every pair. It leaves its matches in state.hits.
template <class Search>
std::vector<Match> collect(const Job& job, float threshold, Search search) {
  job.validate();
  if (!(threshold >= 0 && threshold < 1e18f)) {
    throw std::invalid_argument("the threshold is out of range");
  }
  std::vector<std::vector<Match>> found(job.pairs.size());
  parallel_for<State>(job.size(), job.team, [&](Index k, State& state) {
    const SpanPair& pair = job.pairs[k];
    state.columns.pack(job.columns, pair.columns);
    state.hits.clear();
    search(pair, state);
    for (const Hit& hit : state.hits) {
      found[k].push_back({k, pair.rows, hit.columns.shifted(pair.columns.begin), hit.distortion});
    }
  });
  return concatenate(found);
}

// Hits come in order of their ends. An end without a hit lies above the threshold.
void keep_local_minima(std::vector<Hit>& hits) {
  std::vector<Hit> minima;
  for (std::size_t k = 0; k < hits.size(); ++k) {
    const Hit& hit = hits[k];
    const bool after = k > 0 && hits[k - 1].columns.end + 1 == hit.columns.end;
    const bool before = k + 1 < hits.size() && hits[k + 1].columns.end - 1 == hit.columns.end;
    if (after && hits[k - 1].distortion <= hit.distortion) continue;
    if (before && hits[k + 1].distortion < hit.distortion) continue;
    minima.push_back(hit);
  }
  hits.swap(minima);
}

}  // namespace

std::vector<Match> find_fragments(const Job& job, float threshold, bool screen) {
  return collect(job, threshold, [&](const SpanPair& pair, State& state) {
    const Rows rows = job.rows.rows(pair.rows, threshold);
    const Columns& columns = state.columns.full();
    state.ends.clear();
    if (screen && job.can_screen()) {
      // Room for the rounding of each cell, and of each addition along the path.
      const auto points = static_cast<float>(2 * rows.count);
      const float limit = threshold * (1 + points * std::numeric_limits<float>::epsilon()) +
                          job.rows.margin(job.columns);
      job.kernels.screen_ends(state.bytes.pack(job.rows, pair.rows, pair.columns, limit),
                              state.scratch, state.ends);
    } else {
      state.ends.push_back({0, columns.count});
    }
    for (std::size_t k = 0; k < state.ends.size();) {
      // A path is at most twice as wide as it is high. Ends that close together share a sweep.
      Span ends = state.ends[k];
      while (++k < state.ends.size() && state.ends[k].begin - ends.end < 2 * rows.count) {
        ends.end = state.ends[k].end;
      }
      const Index first = std::max<Index>(0, ends.begin + 1 - 2 * rows.count);
      const std::size_t known = state.hits.size();
      job.kernels.trace_ends(rows, columns.slice({first, ends.end}), ends.shifted(-first), false,
                             state.scratch, state.hits);
      for (std::size_t h = known; h < state.hits.size(); ++h) {
        state.hits[h].columns = state.hits[h].columns.shifted(first);
      }
    }
    keep_local_minima(state.hits);
  });
}

std::vector<Match> align_fragments(const Job& job, float threshold) {
  return collect(job, threshold, [&](const SpanPair& pair, State& state) {
    const Index count = pair.columns.size();
    job.kernels.trace_ends(job.rows.rows(pair.rows, threshold), state.columns.full(),
                           {count - 1, count}, true, state.scratch, state.hits);
  });
}

}  // namespace pywordseg

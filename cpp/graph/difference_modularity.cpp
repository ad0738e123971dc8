#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

#include "graph/modularity.hpp"

namespace pywordseg {
namespace {

// A pair's gain rises only when its own link does, and is then listed again. So a listed gain is
// a bound, and a large cluster's many pairs need not be touched when it grows.
struct Candidate {
  double gain;
  Index low, high;

  bool operator<(const Candidate& other) const {  // ties go to the lowest pair
    return std::tie(gain, other.low, other.high) < std::tie(other.gain, low, high);
  }
};

}  // namespace

std::vector<Index> cluster_by_difference(Index nodes, const std::vector<Edge>& edges,
                                         double peak_fraction, const Team& team) {
  auto [links, ends] = adjacency(nodes, edges);
  const double total = std::accumulate(ends.begin(), ends.end(), 0.0);
  std::priority_queue<Candidate> heap;
  const auto gain = [&, &ends = ends](Index a, Index b, double between) {
    return 2 * (between - ends[a] * ends[b] / total) / total;
  };
  const auto list = [&](Index a, Index b, double now) {
    if (now > 0) heap.push({now, std::min(a, b), std::max(a, b)});
  };
  std::vector<double> q{0};
  for (Index a = 0; a < nodes; ++a) {
    if (ends[a] > 0) q[0] -= ends[a] * ends[a] / (total * total);
    for (const auto& [b, weight] : links[a]) {
      if (a < b) list(a, b, gain(a, b, weight));
    }
  }

  std::vector<std::pair<Index, Index>> merges;
  for (Index looks = 1; !heap.empty(); ++looks) {
    if (looks % 65536 == 0) team.poll();
    auto [listed, kept, gone] = heap.top();
    heap.pop();
    const auto link = links[kept].find(gone);
    if (link == links[kept].end()) continue;
    if (const double now = gain(kept, gone, link->second); now != listed) {
      if (now < listed) list(kept, gone, now);
      continue;
    }
    if (links[kept].size() < links[gone].size()) std::swap(kept, gone);
    merges.emplace_back(kept, gone);
    q.push_back(q.back() + listed);
    ends[kept] += ends[gone];
    links[kept].erase(gone);
    for (const auto& [other, weight] : links[gone]) {
      if (other == kept) continue;
      links[other].erase(gone);
      list(kept, other, gain(kept, other, links[other][kept] = links[kept][other] += weight));
    }
    links[gone] = {};
  }

  const double wanted = std::min(q.back(), peak_fraction * q.back());
  std::vector<Index> labels(nodes);
  std::iota(labels.begin(), labels.end(), 0);
  for (auto k = std::lower_bound(q.begin(), q.end(), wanted) - q.begin() - 1; k >= 0; --k) {
    labels[merges[k].second] = labels[merges[k].first];
  }
  return labels;
}

}  // namespace pywordseg

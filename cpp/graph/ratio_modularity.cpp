#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <queue>
#include <tuple>
#include <unordered_map>

#include "graph/modularity.hpp"

namespace pywordseg {
namespace {

// Weights are left unnormalised: that scales Q and every gain by one constant.
struct Terms {
  double between;  // e_ij
  double product;  // a_i * a_j

  bool operator<(const Terms& other) const {
    return std::tie(between, product) < std::tie(other.between, other.product);
  }
};

struct Pair {
  Index low, high;
  Index stamp;  // the number of merges made when the pair was listed

  bool operator<(const Pair& other) const {  // a heap's top is the lowest pair
    return std::tie(low, high) > std::tie(other.low, other.high);
  }
};

// Pairs with equal terms always have equal gains. They wait in one bucket, or a graph of equal
// weights would have all of its pairs checked again after every merge.
using Buckets = std::map<Terms, std::priority_queue<Pair>>;

struct Candidate {
  double bound;  // the gain when last checked, which can only have fallen since
  Buckets::iterator bucket;

  bool operator<(const Candidate& other) const { return bound < other.bound; }
};

class Agglomeration {
 public:
  Agglomeration(Index nodes, Adjacency graph)
      : links_(std::move(graph.links)),
        ends_(std::move(graph.ends)),
        changed_(nodes),
        parent_(nodes) {
    std::iota(parent_.begin(), parent_.end(), 0);
    for (const double ends : ends_) expected_ += ends * ends;
    for (Index a = 0; a < nodes; ++a) {
      for (const auto& [b, weight] : links_[a]) {
        if (a < b) list(a, b, weight);
      }
    }
  }

  // Makes the best merge; false if none raises Q.
  bool merge_best() {
    checked_.clear();
    double best = 0;
    Pair chosen{};
    while (!heap_.empty() && heap_.top().bound >= best) {
      const auto bucket = heap_.top().bucket;
      heap_.pop();
      auto& pairs = bucket->second;
      while (!pairs.empty() && is_stale(pairs.top())) pairs.pop();
      const double now = gain(bucket->first);
      if (pairs.empty() || now <= 0) {
        buckets_.erase(bucket);
        continue;
      }
      checked_.push_back({now, bucket});
      if (now > best || (now == best && chosen < pairs.top())) best = now, chosen = pairs.top();
    }
    for (const Candidate& candidate : checked_) heap_.push(candidate);
    if (best > 0) merge(chosen.low, chosen.high);
    return best > 0;
  }

  std::vector<Index> labels() {
    for (Index& parent : parent_) parent = parent_[parent];  // a parent precedes its children
    return parent_;
  }

 private:
  double gain(Terms terms) const {
    return 2 * (terms.between - within_ / expected_ * terms.product) /
           (expected_ + 2 * terms.product);
  }

  bool is_stale(const Pair& pair) const {
    return std::max(changed_[pair.low], changed_[pair.high]) > pair.stamp;
  }

  void list(Index a, Index b, double between) {
    const Terms terms{between, ends_[a] * ends_[b]};
    if (gain(terms) <= 0) return;
    const auto [bucket, is_new] = buckets_.try_emplace(terms);
    bucket->second.push({std::min(a, b), std::max(a, b), merges_});
    if (is_new) heap_.push({gain(terms), bucket});
  }

  void merge(Index low, Index high) {
    within_ += 2 * links_[low][high];
    expected_ += 2 * ends_[low] * ends_[high];
    ends_[low] += ends_[high];
    parent_[high] = low;
    changed_[low] = changed_[high] = ++merges_;
    links_[low].erase(high);
    for (const auto& [other, weight] : links_[high]) {
      if (other == low) continue;
      links_[other].erase(high);
      links_[other][low] = links_[low][other] += weight;
    }
    links_[high] = {};
    for (const auto& [other, weight] : links_[low]) list(low, other, weight);
  }

  std::vector<std::unordered_map<Index, double>> links_;
  std::vector<double> ends_;  // a_i
  std::vector<Index> changed_, parent_;
  double within_ = 0, expected_ = 0;  // Q's numerator and denominator
  Index merges_ = 0;
  Buckets buckets_;
  std::priority_queue<Candidate> heap_;
  std::vector<Candidate> checked_;
};

}  // namespace

std::vector<Index> cluster_by_ratio(Index nodes, const std::vector<Edge>& edges, const Team& team) {
  Agglomeration clusters(nodes, adjacency(nodes, edges));
  for (Index merges = 1; clusters.merge_best(); ++merges) {
    if (merges % 256 == 0) team.poll();
  }
  return clusters.labels();
}

}  // namespace pywordseg

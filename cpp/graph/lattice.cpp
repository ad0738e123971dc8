#include "graph/lattice.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>

namespace pywordseg {

std::vector<Index> viterbi(const float* scores, Index nodes, Index width) {
  std::vector<double> best(nodes + 1, -std::numeric_limits<double>::infinity());
  std::vector<Index> arc(nodes + 1, 1);
  best[0] = 0;
  for (Index i = 0; i < nodes; ++i) {
    for (Index k = 0; k < std::min(width, nodes - i); ++k) {
      const double score = best[i] + scores[i * width + k];
      if (score > best[i + k + 1]) best[i + k + 1] = score, arc[i + k + 1] = k + 1;
    }
  }
  std::vector<Index> cuts;
  for (Index i = nodes; i >= 0; i -= arc[i]) cuts.push_back(i);
  std::reverse(cuts.begin(), cuts.end());
  return cuts;
}

std::vector<double> expected_counts(const std::int32_t* labels, Index nodes, Index width,
                                    const double* weights, Index weight_count) {
  // shrink[j] is the weight of all paths to node j - 1 over that of all paths to node j. Ratios
  // stay in range however long the lattice is.
  std::vector<double> shrink(nodes + 1), visits(nodes + 1), counts(weight_count);
  const auto for_arcs_into = [&](Index j, auto visit) {
    double reach = 1;
    for (Index k = 0; k < std::min(width, j); ++k) {
      const Index from = j - k - 1, label = labels[from * width + k];
      if (label >= weight_count) throw std::invalid_argument("a label has no weight");
      if (label >= 0) visit(from, label, weights[label] * reach);
      reach *= shrink[from];
    }
  };
  for (Index j = 1; j <= nodes; ++j) {
    double sum = 0;
    for_arcs_into(j, [&](Index, Index, double weight) { sum += weight; });
    if (!(sum > 0)) throw std::invalid_argument("no path reaches a node");
    shrink[j] = 1 / sum;
  }
  visits[nodes] = 1;
  for (Index j = nodes; j > 0; --j) {
    const double share = visits[j] * shrink[j];
    for_arcs_into(j, [&](Index from, Index label, double weight) {
      counts[label] += share * weight;
      visits[from] += share * weight;
    });
  }
  return counts;
}

}  // namespace pywordseg

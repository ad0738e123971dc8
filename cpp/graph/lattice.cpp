#include "graph/lattice.hpp"

#include <algorithm>
#include <limits>

namespace pywordseg {

std::vector<Index> best_cuts(const float* scores, Index nodes, Index width) {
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

}  // namespace pywordseg

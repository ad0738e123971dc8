#pragma once

#include <vector>

#include "index.hpp"

namespace pywordseg {

// The nodes of the best path from node 0 to node `nodes`, both included. The arc from node i to
// node i + k + 1 scores scores[i * width + k]. Every arc to a next node (k = 0) must be finite.
std::vector<Index> best_cuts(const float* scores, Index nodes, Index width);

}  // namespace pywordseg

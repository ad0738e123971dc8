#pragma once

#include <vector>

#include "index.hpp"

namespace pywordseg {

// The nodes of the best path from node 0 to node `nodes`, both included. The arc from node i to
// node i + k + 1 scores scores[i * width + k]. Every arc to a next node (k = 0) must be finite.
std::vector<Index> viterbi(const float* scores, Index nodes, Index width);

// How often each label is expected on a path from node 0 to node `nodes`, where a path's
// probability is proportional to the product of its labels' weights. The arc from node i to node
// i + k + 1 has the label labels[i * width + k], or none if that is negative. Throws
// std::invalid_argument unless every arc to a next node exists and weighs more than zero.
std::vector<double> expected_counts(const std::int32_t* labels, Index nodes, Index width,
                                    const double* weights, Index weight_count);

}  // namespace pywordseg

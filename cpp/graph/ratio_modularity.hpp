#pragma once

#include <vector>

#include "parallel.hpp"

namespace pywordseg {

struct Edge {
  Index first, second;
  double weight;
};

// Newman's (2004) greedy agglomeration under McInnes and Goldwater's Q = sum(e_ii) / sum(a_i^2).
// It stops when no merge raises Q. Each node is labelled with the lowest node of its cluster, and
// ties go to the pair with the lowest labels. Loops and edges without weight are ignored.
std::vector<Index> cluster_by_ratio(Index nodes, const std::vector<Edge>& edges, const Team& team);

}  // namespace pywordseg

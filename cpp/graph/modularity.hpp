#pragma once

#include <stdexcept>
#include <unordered_map>
#include <vector>

#include "parallel.hpp"

namespace pywordseg {

struct Edge {
  Index first, second;
  double weight;
};

struct Adjacency {
  std::vector<std::unordered_map<Index, double>> links;
  std::vector<double> ends;  // each node's summed weight
};

// Loops and edges without weight are ignored, and parallel ones add up.
inline Adjacency adjacency(Index nodes, const std::vector<Edge>& edges) {
  if (nodes < 0) throw std::invalid_argument("the number of nodes is negative");
  Adjacency graph{decltype(graph.links)(nodes), std::vector<double>(nodes)};
  for (const auto& [a, b, weight] : edges) {
    if (a < 0 || b < 0 || a >= nodes || b >= nodes || !(weight >= 0 && weight < 1e100)) {
      throw std::invalid_argument("an edge has a node out of range or a bad weight");
    }
    if (a == b || weight == 0) continue;
    graph.links[a][b] += weight, graph.links[b][a] += weight;
    graph.ends[a] += weight, graph.ends[b] += weight;
  }
  return graph;
}

// The same agglomeration as below, under Newman's own Q = sum(e_ii - a_i^2). It stops when Q has
// reached this share of its peak. Each node is labelled with some node of its cluster.
std::vector<Index> cluster_by_difference(Index nodes, const std::vector<Edge>& edges,
                                         double peak_fraction, const Team& team);

// Newman's (2004) greedy agglomeration under McInnes and Goldwater's Q = sum(e_ii) / sum(a_i^2).
// It stops when no merge raises Q. Each node is labelled with the lowest node of its cluster, and
// ties go to the pair with the lowest labels.
std::vector<Index> cluster_by_ratio(Index nodes, const std::vector<Edge>& edges, const Team& team);

}  // namespace pywordseg

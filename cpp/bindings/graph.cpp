#include "bindings/bindings.hpp"
#include "graph/lattice.hpp"
#include "graph/modularity.hpp"

namespace pywordseg {

namespace {

std::vector<Edge> to_edges(const Array<Index>& ends, const Array<double>& weights) {
  if (ends.size() != 2 * weights.size()) {
    throw std::invalid_argument("each edge needs two nodes and one weight");
  }
  std::vector<Edge> edges;
  for (Index k = 0; k < weights.size(); ++k) {
    edges.push_back({ends.data()[2 * k], ends.data()[2 * k + 1], weights.data()[k]});
  }
  return edges;
}

}  // namespace

void register_graph(py::module_& module) {
  using namespace pybind11::literals;
  module.def(
      "viterbi",
      [](const Array<float>& scores) {
        if (scores.ndim() != 2) throw std::invalid_argument("scores must be a matrix");
        return to_array(
            without_gil([data = scores.data(), nodes = scores.shape(0), width = scores.shape(1)] {
              return viterbi(data, nodes, width);
            }));
      },
      "scores"_a);
  module.def(
      "expected_counts",
      [](const Array<std::int32_t>& labels, const Array<double>& weights) {
        if (labels.ndim() != 2) throw std::invalid_argument("labels must be a matrix");
        return to_array(
            without_gil([arcs = labels.data(), nodes = labels.shape(0), width = labels.shape(1),
                         each = weights.data(), count = weights.size()] {
              return expected_counts(arcs, nodes, width, each, count);
            }));
      },
      "labels"_a, "weights"_a);
  module.def(
      "cluster_by_ratio",
      [](Index nodes, const Array<Index>& ends, const Array<double>& weights) {
        const auto edges = to_edges(ends, weights);
        return to_array(
            without_gil([&] { return cluster_by_ratio(nodes, edges, interruptible(1)); }));
      },
      "nodes"_a, "edges"_a, "weights"_a);
  module.def(
      "cluster_by_difference",
      [](Index nodes, const Array<Index>& ends, const Array<double>& weights, double fraction) {
        const auto edges = to_edges(ends, weights);
        return to_array(without_gil(
            [&] { return cluster_by_difference(nodes, edges, fraction, interruptible(1)); }));
      },
      "nodes"_a, "edges"_a, "weights"_a, "peak_fraction"_a);
}

}  // namespace pywordseg

// Eigen is used only here, so that the planners' other code compiles without it.
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

#include "ordering.hpp"

namespace planners {

Order order_by_minimum_degree(const Graph& graph) {
  using Pattern = Eigen::SparseMatrix<float, Eigen::ColMajor, Index>;
  std::vector<Eigen::Triplet<float, Index>> entries;
  for (State node = 0; node < graph.size(); ++node) {
    entries.emplace_back(node, node, 1);
    for (const State neighbour : graph[node]) {
      if (neighbour > node) entries.emplace_back(neighbour, node, 1);
    }
  }
  Pattern lower(graph.size(), graph.size());
  lower.setFromTriplets(entries.begin(), entries.end());
  Eigen::AMDOrdering<Index>::PermutationType permutation;
  Eigen::AMDOrdering<Index>()(lower.selfadjointView<Eigen::Lower>(), permutation);
  return {permutation.indices().begin(), permutation.indices().end()};
}

}  // namespace planners

#include "core/numerics/ordering.h"

#include <metis.h>

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <mutex>
#include <stdexcept>

#include "core/shared_work.h"

namespace dtn {
namespace {

Eigen::SparseMatrix<float> graph_of(const Lists& cliques, int nodes, bool with_loops) {
  std::vector<Eigen::Triplet<float>> links;
  for (int c = 0; c < cliques.size(); ++c) {
    for (const int a : cliques[c]) {
      for (const int b : cliques[c]) {
        if (with_loops || a != b) links.emplace_back(a, b, 1);
      }
    }
  }
  Eigen::SparseMatrix<float> graph(nodes, nodes);
  graph.setFromTriplets(links.begin(), links.end());
  return graph;
}

}  // namespace

std::vector<int> ranks_by_degree(const Lists& cliques, int nodes) {
  Eigen::PermutationMatrix<Eigen::Dynamic> order;
  Eigen::AMDOrdering<int>()(graph_of(cliques, nodes, true).selfadjointView<Eigen::Lower>(), order);
  std::vector<int> ranks(nodes);
  for (int rank = 0; rank < nodes; ++rank) ranks[order.indices()[rank]] = rank;
  return ranks;
}

std::vector<int> ranks_by_dissection(const Lists& cliques, int nodes) {
  Eigen::SparseMatrix<float> graph = graph_of(cliques, nodes, false);
  std::vector<int> order(nodes);
  std::vector<int> ranks(nodes);
  // METIS seeds and draws from the process's one random generator, and swaps signal handlers.
  static std::timed_mutex mutex;
  const auto lock = lock_patiently(mutex);
  if (METIS_NodeND(&nodes, graph.outerIndexPtr(), graph.innerIndexPtr(), nullptr, nullptr,
                   order.data(), ranks.data()) != METIS_OK)
    throw std::runtime_error("METIS could not order the unknowns");
  return ranks;
}

}  // namespace dtn

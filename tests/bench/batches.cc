#include <random>

#include "core/laplace/node_map.h"
#include "tests/bench/bench.h"
#include "tests/core/support.h"

namespace dtn::bench {

Figures batches_in_core() {
  constexpr int kCases = 1000;
  const Operator op = trained({.outer = l_shape()}).op;
  const std::vector<Place> nodes = even_nodes(op.domain(), 256);
  const Interpolation from_nodes(op.domain(), nodes);
  const NodeMisfit misfit(op, from_nodes);

  std::vector<Point> inside{{0.99, 0.99}};
  for (int i = 1; i < 100; ++i) inside.push_back(std::polar(0.005 * i, 2.4 * i) + Point(0.6, 0.6));
  const NodeMap values(op, from_nodes, misfit, {.points = locate_inside(op.domain(), inside)});
  const NodeMap flux(op, from_nodes, misfit,
                     {.points = points_of(nodes), .directions = normals_of(nodes)});

  Matrix smooth(nodes.size(), kCases);
  for (int j = 0; j < kCases; ++j) {
    smooth.col(j) = values_of(fmt::format("x^2 + {}*x*y^2", 1.0 * j / kCases), op.domain(), nodes);
  }
  const Matrix noisy = smooth + 1e-3 * Matrix::Random(smooth.rows(), kCases);
  const Matrix square = Matrix::Random(smooth.rows(), smooth.rows());

  Figures figures = race({{"values", [&] { values.apply(misfit, smooth); }},
                          {"noisy_values", [&] { values.apply(misfit, noisy); }},
                          {"flux", [&] { flux.apply(misfit, smooth); }},
                          {"noisy_flux", [&] { flux.apply(misfit, noisy); }},
                          {"dgemm", [&] { product(square, smooth); }}},
                         20, 3);
  figures["value"] = values.apply(misfit, smooth).values(0, 0);
  return figures;
}

}  // namespace dtn::bench

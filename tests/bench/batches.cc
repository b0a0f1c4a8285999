#include <random>

#include "core/laplace/node_map.h"
#include "tests/bench/bench.h"
#include "tests/core/support.h"

namespace dtn::bench {

Figures batches_in_core() {
  constexpr int kCases = 1000;
  const Operator op = trained({.outer = l_shape()}).op;
  const std::vector<Place> nodes = even_nodes(op.domain(), 256);
  const NodeMap map(op, Interpolation(op.domain(), nodes));

  std::vector<Point> inside{{0.99, 0.99}};
  for (int i = 1; i < 100; ++i) inside.push_back(std::polar(0.005 * i, 2.4 * i) + Point(0.6, 0.6));
  const TargetMap values(op, map, {.points = locate_inside(op.domain(), inside)});
  const TargetMap flux(op, map, {.points = points_of(nodes), .directions = normals_of(nodes)});

  Matrix smooth(nodes.size(), kCases);
  for (int j = 0; j < kCases; ++j) {
    smooth.col(j) = values_of(fmt::format("x^2 + {}*x*y^2", 1.0 * j / kCases), op.domain(), nodes);
  }
  const Matrix noisy = smooth + 1e-3 * Matrix::Random(smooth.rows(), kCases);
  const Matrix square = Matrix::Random(smooth.rows(), smooth.rows());

  Figures figures = race({{"values", [&] { values.apply(op, map, smooth); }},
                          {"noisy_values", [&] { values.apply(op, map, noisy); }},
                          {"flux", [&] { flux.apply(op, map, smooth); }},
                          {"noisy_flux", [&] { flux.apply(op, map, noisy); }},
                          {"dgemm", [&] { product(square, smooth); }}},
                         20, 3);
  figures["value"] = values.apply(op, map, smooth).values(0, 0);
  return figures;
}

}  // namespace dtn::bench

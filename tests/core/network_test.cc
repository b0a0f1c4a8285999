#include "core/learned/network/direct.h"
#include "core/learned/network/smoothing.h"
#include "core/learned/network/training.h"
#include "tests/core/support.h"

namespace dtn {
namespace {

Matrix noise(Index rows, Index cols, Random& random) {
  std::normal_distribution draw;
  return Matrix::NullaryExpr(rows, cols, [&] { return draw(random); });
}

TEST(Layers, GradientsMatchFiniteDifferences) {
  Random random(1);
  Stack stack;
  stack.layers.push_back(dense_layer(5, 4, &random));
  stack.layers.push_back(dropout_layer(0.3));
  stack.layers.push_back(local_layer(Eigen::MatrixXi{{3, 0, 1}, {0, 1, 2}, {1, 2, 3}, {2, 3, 0}}));
  stack.layers.push_back(dense_layer(4, 3, &random));
  stack.layers[2]->weights = noise(4, 3, random);
  const Matrix inputs = noise(5, 7, random);
  const Matrix outputs = noise(3, 7, random);
  const auto loss = [&] {
    Random same_masks(2);
    return stack.backpropagate(inputs, outputs, same_masks);
  };
  for (const auto& layer : stack.layers) {
    loss();
    const Matrix gradient = layer->gradient;
    for (Index i = 0; i < layer->weights.size(); ++i) {
      layer->weights(i) += 1e-5;
      const double above = loss();
      layer->weights(i) -= 2e-5;
      EXPECT_NEAR(gradient(i), (above - loss()) / 2e-5, 1e-8);
      layer->weights(i) += 1e-5;
    }
  }
}

TEST(Adam, ReachesTheOptimumOfAWellConditionedProblem) {
  Random random(3);
  const Matrix inputs = noise(6, 200, random);
  const Examples examples{inputs,
                          product(noise(4, 6, random), inputs) + 0.1 * noise(4, 200, random)};
  Stack stack;
  stack.layers.push_back(dense_layer(6, 4, nullptr));
  descend(stack, {examples, examples}, {.learning_rate = 0.02, .batch_size = 200, .epochs = 2000},
          random);
  EXPECT_LT((stack.collapse(6) - DirectFit(examples, {}).optimum()).cwiseAbs().maxCoeff(), 1e-6);
}

TEST(Network, DoesNotDependOnUnits) {
  const auto matrix = [](double unit) -> Matrix {
    const Domain domain({.outer = Ellipse{.semi_axis_x = 2 * unit, .semi_axis_y = unit}});
    const std::vector<Place> nodes = even_nodes(domain, 16);
    const NetworkOptions options{.adam = AdamOptions{.epochs = 3}, .examples = 500};
    return unit * train_network(NetworkTask::flux(domain, nodes, {}), options).network.factors[0];
  };
  EXPECT_TRUE(matrix(1000).isApprox(matrix(1), 1e-6));
}

// The classical weights for five even points are (-3, 12, 17, 12, -3) / 35.
TEST(Smoothing, HasTheClassicalWeightsAroundAClosedCurve) {
  const Domain disk({.outer = unit_circle()});
  const Matrix weights = 35 * smoothed(disk, even_nodes(disk, 8), Matrix::Identity(8, 8), 5);
  EXPECT_TRUE(weights.row(0).isApprox(Matrix{{17, 12, -3, 0, 0, 0, -3, 12}}, 1e-10));
}

TEST(Smoothing, KeepsCubicsThatJumpAtCorners) {
  const Domain domain({.outer = l_shape()});
  Random random(4);
  std::vector<Place> places(60);
  Matrix values(60, 1);
  for (Index i = 0; Place & place : places) {
    place = domain.loops()[0].at(std::uniform_real_distribution(0.0, 8.0)(random));
    values(i++) = std::pow(dot(place.point, {1, 2}), 3) + 5 * dot(place.normal, {1, 3});
  }
  EXPECT_TRUE(smoothed(domain, places, values, 7).isApprox(values, 1e-9));
}

}  // namespace
}  // namespace dtn

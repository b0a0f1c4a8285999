// Linear layers without bias, and a stack of them under mean squared error. A batch has a column
// for each example.
#pragma once

#include <memory>
#include <random>
#include <vector>

#include "core/numerics/matrix.h"

namespace dtn {

using Random = std::mt19937_64;

class Layer {
 public:
  virtual ~Layer() = default;

  // `random` is null outside training.
  virtual Matrix forward(const MatrixView& inputs, Random* random) = 0;
  // After `forward` on the same inputs, sets `gradient` from the loss's slope in the outputs.
  virtual void learn(const MatrixView& /*inputs*/, const Matrix& /*slope*/) {}
  // Likewise, the loss's slope in the inputs.
  virtual Matrix backward(const Matrix& slope) const = 0;

  Matrix weights;
  Matrix gradient;
};

// With `random`, the weights start as Glorot's; without, at zero.
std::unique_ptr<Layer> dense_layer(Index inputs, Index outputs, Random* random);
// Output i sees only the inputs neighbours(i, ·), with weights of its own. It starts as the
// identity on the middle one.
std::unique_ptr<Layer> local_layer(Eigen::MatrixXi neighbours);
// In training, zeroes this share of its inputs and enlarges the rest to match.
std::unique_ptr<Layer> dropout_layer(double rate);

struct Stack {
  std::vector<std::unique_ptr<Layer>> layers;

  // Returns the loss on the batch, and leaves its gradient in each layer.
  double backpropagate(const MatrixView& inputs, const MatrixView& outputs, Random& random);
  // The one matrix that all the layers amount to outside training.
  Matrix collapse(Index inputs);
};

}  // namespace dtn

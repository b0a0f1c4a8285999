#include "core/learned/network/layers.h"

namespace dtn {
namespace {

class Dense : public Layer {
 public:
  Dense(Index inputs, Index outputs, Random* random) {
    weights = Matrix::Zero(outputs, inputs);
    if (random == nullptr) return;
    const double limit = std::sqrt(6 / static_cast<double>(inputs + outputs));
    std::uniform_real_distribution draw(-limit, limit);
    for (double& weight : weights.reshaped()) weight = draw(*random);
  }

  Matrix forward(const MatrixView& inputs, Random* /*random*/) override {
    return product(weights, inputs);
  }
  void learn(const MatrixView& inputs, const Matrix& slope) override {
    gradient = outer_product(slope, inputs);
  }
  Matrix backward(const Matrix& slope) const override { return transposed_product(weights, slope); }
};

class Local : public Layer {
 public:
  explicit Local(Eigen::MatrixXi neighbours) : neighbours_(std::move(neighbours)) {
    weights = Matrix::Zero(neighbours_.rows(), neighbours_.cols());
    weights.col(weights.cols() / 2).setOnes();
  }

  Matrix forward(const MatrixView& inputs, Random* /*random*/) override {
    Matrix outputs = Matrix::Zero(weights.rows(), inputs.cols());
    for (Index k = 0; k < weights.cols(); ++k) {
      outputs += weights.col(k).asDiagonal() * inputs(neighbours_.col(k), Eigen::all);
    }
    return outputs;
  }

  void learn(const MatrixView& inputs, const Matrix& slope) override {
    gradient.resizeLike(weights);
    for (Index k = 0; k < weights.cols(); ++k) {
      gradient.col(k) = slope.cwiseProduct(inputs(neighbours_.col(k), Eigen::all)).rowwise().sum();
    }
  }

  // Each column of the neighbours is a permutation, so no sum is written twice at once.
  Matrix backward(const Matrix& slope) const override {
    Matrix earlier = Matrix::Zero(slope.rows(), slope.cols());
    for (Index k = 0; k < weights.cols(); ++k) {
      earlier(neighbours_.col(k), Eigen::all) += weights.col(k).asDiagonal() * slope;
    }
    return earlier;
  }

 private:
  Eigen::MatrixXi neighbours_;
};

class Dropout : public Layer {
 public:
  explicit Dropout(double rate) : rate_(rate) {}

  Matrix forward(const MatrixView& inputs, Random* random) override {
    if (random == nullptr) return inputs;
    mask_.resizeLike(inputs);
    std::bernoulli_distribution dropped(rate_);
    for (double& factor : mask_.reshaped()) factor = dropped(*random) ? 0 : 1 / (1 - rate_);
    return inputs.cwiseProduct(mask_);
  }

  Matrix backward(const Matrix& slope) const override { return slope.cwiseProduct(mask_); }

 private:
  double rate_;
  Matrix mask_;
};

}  // namespace

std::unique_ptr<Layer> dense_layer(Index inputs, Index outputs, Random* random) {
  return std::make_unique<Dense>(inputs, outputs, random);
}

std::unique_ptr<Layer> local_layer(Eigen::MatrixXi neighbours) {
  return std::make_unique<Local>(std::move(neighbours));
}

std::unique_ptr<Layer> dropout_layer(double rate) { return std::make_unique<Dropout>(rate); }

double Stack::backpropagate(const MatrixView& inputs, const MatrixView& outputs, Random& random) {
  std::vector<Matrix> results(layers.size());
  const auto input_of = [&](std::size_t i) { return i == 0 ? inputs : MatrixView(results[i - 1]); };
  for (std::size_t i = 0; i < layers.size(); ++i)
    results[i] = layers[i]->forward(input_of(i), &random);

  Matrix slope = std::move(results.back());
  slope -= outputs;
  const auto count = static_cast<double>(slope.size());
  const double loss = slope.squaredNorm() / count;
  slope *= 2 / count;
  for (std::size_t i = layers.size(); i-- > 0;) {
    layers[i]->learn(input_of(i), slope);
    if (i > 0) slope = layers[i]->backward(slope);
  }
  return loss;
}

Matrix Stack::collapse(Index inputs) {
  Matrix matrix = Matrix::Identity(inputs, inputs);
  for (const auto& layer : layers) matrix = layer->forward(matrix, nullptr);
  return matrix;
}

}  // namespace dtn

#include "core/learned/network/adam.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

constexpr double kMomentum = 0.9;
constexpr double kMemory = 0.999;
constexpr double kFloor = 1e-8;
// Adam's steps are bounded, so a bad rate shows as a huge loss long before it overflows.
constexpr double kBlowUp = 1e3;
constexpr double kWorstEnd = 10;
constexpr Index kStepsBetweenCallbacks = 64;

// m ← β₁ m + (1 - β₁) g;  v ← β₂ v + (1 - β₂) g²;  w ← w - rate m / (√v + floor)
DTN_KERNEL void update(Index size, const double* g, double* m, double* v, double* w, double rate,
                       double floor) {
#pragma omp simd
  for (Index i = 0; i < size; ++i) {
    m[i] = kMomentum * m[i] + (1 - kMomentum) * g[i];
    v[i] = kMemory * v[i] + (1 - kMemory) * g[i] * g[i];
    // A step needs few digits, and single precision divides three times as fast.
    w[i] -= rate * (static_cast<float>(m[i]) /
                    (std::sqrt(static_cast<float>(v[i])) + static_cast<float>(floor)));
  }
}

class Adam {
 public:
  explicit Adam(Stack& stack) : stack_(stack) {
    for (const auto& layer : stack.layers)
      moments_.emplace_back(Matrix::Zero(layer->weights.size(), 2));
  }

  void step(double rate) {
    ++steps_;
    // The moments start at zero, and this undoes their bias.
    const double correction = std::sqrt(1 - std::pow(kMemory, steps_));
    rate *= correction / (1 - std::pow(kMomentum, steps_));
    for (std::size_t i = 0; i < moments_.size(); ++i) {
      Layer& layer = *stack_.layers[i];
      update(layer.weights.size(), layer.gradient.data(), moments_[i].col(0).data(),
             moments_[i].col(1).data(), layer.weights.data(), rate, kFloor * correction);
    }
  }

 private:
  Stack& stack_;
  std::vector<Matrix> moments_;
  double steps_ = 0;
};

void gather(const Matrix& all, std::span<const Index> columns, Matrix& batch) {
  batch.resize(all.rows(), std::ssize(columns));
  // The columns are scattered over more than the cache holds, so all are sent for at once.
  for (const Index column : columns) {
    for (Index i = 0; i < all.rows(); i += 8) __builtin_prefetch(&all(i, column));
  }
  for (Index j = 0; j < batch.cols(); ++j)
    std::copy_n(&all(0, columns[j]), all.rows(), &batch(0, j));
}

}  // namespace

std::vector<Loss> descend(Stack& stack, const Dataset& data, const AdamOptions& options,
                          Random& random, const EpochCallback& callback) {
  const Index count = data.training.inputs.cols();
  const auto validation_loss = [&] {
    return loss_of(stack.collapse(data.training.inputs.rows()), data.validation);
  };
  const double untrained =
      std::max(validation_loss(), data.validation.outputs.array().square().mean());
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  Adam adam(stack);
  Examples batch;
  std::vector<Loss> curve;
  for (int epoch = 0; epoch < options.epochs; ++epoch) {
    std::ranges::shuffle(order, random);
    double sum = 0;
    for (Index first = 0; first < count; first += options.batch_size) {
      const double done =
          (epoch + static_cast<double>(first) / static_cast<double>(count)) / options.epochs;
      if (callback && first % (kStepsBetweenCallbacks * options.batch_size) == 0)
        callback(done, curve);
      const auto columns =
          std::span(order).subspan(first, std::min<Index>(options.batch_size, count - first));
      gather(data.training.inputs, columns, batch.inputs);
      gather(data.training.outputs, columns, batch.outputs);
      sum += stack.backpropagate(batch.inputs, batch.outputs, random) *
             static_cast<double>(columns.size());
      adam.step(options.learning_rate *
                (options.constant_rate ? 1 : (1 + std::cos(kPi * done)) / 2));
    }
    curve.push_back(
        {.training = sum / static_cast<double>(count), .validation = validation_loss()});
    const bool last = epoch + 1 == options.epochs;
    if (!(curve.back().validation <= untrained * (last ? kWorstEnd : kBlowUp))) {
      throw Error(
          Fault::kAccuracy,
          "training diverged: after epoch {} the validation loss is {:.1e}, up from {:.1e}; use "
          "a learning rate below {:g}",
          epoch + 1, curve.back().validation, untrained, options.learning_rate);
    }
  }
  return curve;
}

}  // namespace dtn

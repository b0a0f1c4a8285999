#include "core/learned/network/training.h"

#include "core/error.h"
#include "core/geometry/nodes.h"
#include "core/learned/network/direct.h"

namespace dtn {
namespace {

constexpr Index kMaxInputs = 1024;
constexpr Index kMaxOutputs = 4096;
constexpr Index kMaxExampleValues = Index{1} << 26;

// For each node, those around it along its loop.
Eigen::MatrixXi neighbours_along_loops(const NetworkTask& task, int kernel_size) {
  Eigen::MatrixXi neighbours(task.nodes().size(), kernel_size);
  for (const std::vector<int>& order : order_along_loops(task.domain(), task.nodes())) {
    const int count = static_cast<int>(order.size());
    for (int i = 0; i < count; ++i) {
      for (int k = 0; k < kernel_size; ++k) {
        neighbours(order[i], k) = order[((i + k - kernel_size / 2) % count + count) % count];
      }
    }
  }
  return neighbours;
}

Stack build_stack(const Examples& examples, const Eigen::MatrixXi& neighbours,
                  const NetworkOptions& options, Random& random) {
  Stack stack;
  Index width = examples.inputs.rows();
  if (options.rank) {
    stack.layers.push_back(dense_layer(width, *options.rank, &random));
    width = *options.rank;
  }
  if (options.dropout > 0) stack.layers.push_back(dropout_layer(options.dropout));
  for (int i = 0; i < options.local_layers; ++i) {
    stack.layers.push_back(local_layer(neighbours));
  }
  // Random weights would stay forever in the rough directions that the examples hardly reach.
  if (options.local_layers == 0)
    stack.layers.push_back(dense_layer(width, examples.outputs.rows(), nullptr));
  return stack;
}

// Removes from the outputs one direction after another, until what is left is within the tolerance.
Index least_rank(const Matrix& matrix, const Matrix& directions, const Examples& examples,
                 double tolerance) {
  const Matrix amounts = transposed_product(directions, product(matrix, examples.inputs));
  Matrix rest = examples.outputs;
  const double size = rest.norm();
  for (Index rank = 1; rank <= directions.cols(); ++rank) {
    rest.noalias() -= directions.col(rank - 1) * amounts.row(rank - 1);
    if (rest.norm() <= tolerance * size) return rank;
  }
  throw Error(
      Fault::kAccuracy,
      "no rank meets the tolerance {:g}: at full rank the validation error is {:.1e}; ask for a "
      "looser one, or use more nodes",
      tolerance, rest.norm() / size);
}

std::vector<Matrix> reduce(const Matrix& matrix, const DirectFit& fit, const Dataset& data,
                           const NetworkOptions& options) {
  const Matrix directions = fit.output_directions(matrix);
  const Index rank = options.rank_tolerance
                         ? least_rank(matrix, directions, data.validation, *options.rank_tolerance)
                         : std::min(options.rank.value_or(0), directions.cols());
  return {transposed_product(directions.leftCols(rank), matrix), directions.leftCols(rank)};
}

}  // namespace

Matrix Network::apply(const MatrixView& inputs) const {
  Matrix result = product(factors.front(), inputs);
  return factors.size() == 1 ? result : product(factors.back(), result);
}

std::size_t Network::bytes() const {
  std::size_t total = 0;
  for (const Matrix& factor : factors) total += bytes_of(factor);
  return total;
}

void NetworkOptions::validate(Index inputs, Index outputs, bool along_loops) const {
  if (inputs > kMaxInputs || outputs > kMaxOutputs) {
    throw Error(
        Fault::kLimit,
        "the network would have {} inputs and {} outputs; the limits are {} and {}. The adaptive "
        "method takes more",
        inputs, outputs, kMaxInputs, kMaxOutputs);
  }
  const Index most_examples = std::min<Index>(200'000, kMaxExampleValues / (inputs + outputs));
  require_range("the count of sources", examples, 2 * static_cast<double>(inputs),
                static_cast<double>(most_examples));
  if (rank && (*rank < 1 || *rank > inputs)) {
    throw Error(Fault::kOptions, "the rank is {}; it must be from 1 to the count of nodes, {}",
                *rank, inputs);
  }
  if (rank_tolerance) require_range("the rank's tolerance", *rank_tolerance, 1e-14, 1);
  if (!adam) return;
  require_range("the learning rate", adam->learning_rate, 1e-12, 1e12);
  require_range("the batch size", adam->batch_size, 1, 1e6);
  require_range("the count of epochs", adam->epochs, 1, 1e4);
  require_range("the dropout rate", dropout, 0, 0.99);
  require_range("the count of local layers", local_layers, 0, 16);
  require_range("the kernel size", kernel_size, 1, 64);
  if (local_layers > 0 && (rank || rank_tolerance || !along_loops)) {
    throw Error(
        Fault::kOptions,
        "locally connected layers give only the flux at the nodes of a flat domain, at full rank");
  }
}

TrainedNetwork train_network(const NetworkTask& task, const NetworkOptions& options,
                             const EpochCallback& callback) {
  options.validate(task);
  TrainedNetwork result =
      train_network(make_dataset(task, options.examples, options.scale_examples), options, callback,
                    options.local_layers > 0 ? neighbours_along_loops(task, options.kernel_size)
                                             : Eigen::MatrixXi());
  result.network.factors.back() = task.read_out(result.network.factors.back());
  return result;
}

TrainedNetwork train_network(const Dataset& data, const NetworkOptions& options,
                             const EpochCallback& callback, const Eigen::MatrixXi& neighbours) {
  const Index inputs = data.training.inputs.rows();
  TrainedNetwork result;
  const auto progress = [&](double done) {
    if (callback) callback(done, result.curve);
  };

  std::vector<Matrix>& factors = result.network.factors;
  if (options.adam) {
    Random random(options.seed);
    Stack stack = build_stack(data.training, neighbours, options, random);
    result.curve = descend(stack, data, *options.adam, random, callback);
    factors = {stack.collapse(inputs)};
    if (options.rank) factors = {stack.layers.front()->weights, stack.layers.back()->weights};
    if (options.rank_tolerance)
      factors = reduce(factors[0], DirectFit(data.training, progress), data, options);
  } else {
    const DirectFit fit(data.training, progress);
    factors = {fit.optimum()};
    if (options.rank || options.rank_tolerance) factors = reduce(factors[0], fit, data, options);
  }

  for (const Matrix& factor : factors) result.parameters += factor.size();
  if (options.local_layers > 0)
    result.parameters = inputs * options.kernel_size * options.local_layers;
  const Matrix whole = result.network.apply(Matrix::Identity(inputs, inputs));
  result.loss = {.training = loss_of(whole, data.training),
                 .validation = loss_of(whole, data.validation)};
  result.relative_error =
      std::sqrt(result.loss.validation / data.validation.outputs.array().square().mean());
  factors.back() /= data.output_unit;
  return result;
}

}  // namespace dtn

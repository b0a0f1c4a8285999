#include "server/wire/network.h"

#include "core/geometry/locate.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"

namespace dtn::server {
namespace {

constexpr int kExamplesPerNode = 10;

void fill_in_defaults(v1::AdamOptions& adam) {
  const AdamOptions usual;
  if (!adam.has_learning_rate()) adam.set_learning_rate(usual.learning_rate);
  if (!adam.has_batch_size()) adam.set_batch_size(usual.batch_size);
  if (!adam.has_epochs()) adam.set_epochs(usual.epochs);
  if (adam.has_kernel_size() && adam.local_layers() == 0) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "a kernel size needs locally connected layers");
  }
  if (!adam.has_kernel_size() && adam.local_layers() != 0)
    adam.set_kernel_size(NetworkOptions().kernel_size);
}

}  // namespace

void canonicalise_network(v1::TrainingOptions& options, int node_count) {
  if (!v1::Method_IsValid(options.method())) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "there is no method {}",
                   static_cast<int>(options.method()));
  }
  if (options.method() == v1::METHOD_ADAM) {
    fill_in_defaults(*options.mutable_adam());
  } else if (options.adam().ByteSizeLong() > 0) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "the settings {{{}}} are for the method adam alone",
                   options.adam().ShortDebugString());
  } else {
    options.clear_adam();
  }
  if (!is_network(options)) {
    if (options.network().ByteSizeLong() > 0) {
      throw ApiError(v1::REASON_BAD_OPTIONS,
                     "a rank, a depth, a count of sources and fixed outputs need the method "
                     "least-squares or adam");
    }
    options.clear_network();
    if (options.method() == v1::METHOD_UNSPECIFIED) options.set_method(v1::METHOD_ADAPTIVE);
    return;
  }
  v1::NetworkOptions& network = *options.mutable_network();
  if (!network.has_sources()) {
    network.set_sources(
        std::max(static_cast<int>(NetworkOptions().examples), kExamplesPerNode * node_count));
  }
  if (network.outputs_case() != v1::NetworkOptions::OUTPUTS_NOT_SET) {
    v1::Matrix& points = network.has_flux_points() ? *network.mutable_flux_points()
                                                   : *network.mutable_value_points();
    points = write_points(read_points(points, "outputs of a network", kMaxNodes));
  }
  if (network.has_value_points() && network.has_depth()) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "a depth is for flux, and this network gives values");
  }
}

NetworkOptions read_network_options(const v1::TrainingOptions& options) {
  const v1::NetworkOptions& network = options.network();
  const v1::AdamOptions& adam = options.adam();
  NetworkOptions result{.examples = network.sources(),
                        .scale_examples = !network.unscaled(),
                        .seed = adam.seed(),
                        .dropout = adam.dropout(),
                        .local_layers = adam.local_layers()};
  if (adam.has_kernel_size()) result.kernel_size = adam.kernel_size();
  if (network.has_rank()) result.rank = network.rank();
  if (network.has_rank_tolerance()) result.rank_tolerance = network.rank_tolerance();
  if (options.method() == v1::METHOD_ADAM) {
    result.adam = {.learning_rate = adam.learning_rate(),
                   .constant_rate = adam.constant_rate(),
                   .batch_size = adam.batch_size(),
                   .epochs = adam.epochs()};
  }
  return result;
}

NetworkTask read_network_task(const Domain& domain, std::span<const Place> nodes,
                              const v1::NetworkOptions& options) {
  if (options.has_value_points()) {
    return NetworkTask::values(
        domain, nodes,
        locate_inside(domain, read_points(options.value_points(), "points", kMaxNodes)));
  }
  std::vector<Place> places;
  if (options.has_flux_points()) {
    places = locate_on_boundary(domain, read_points(options.flux_points(), "points", kMaxNodes),
                                "point");
  }
  if (!options.has_depth()) return NetworkTask::flux(domain, nodes, places);
  // A path around the hidden layer would not have its rank.
  const bool bypass = options.width_case() == v1::NetworkOptions::WIDTH_NOT_SET;
  return NetworkTask::flux_from_depth(domain, nodes, places, options.depth(), bypass);
}

}  // namespace dtn::server

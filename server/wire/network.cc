#include "server/wire/network.h"

#include "core/geometry/locate.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"

namespace dtn::server {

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

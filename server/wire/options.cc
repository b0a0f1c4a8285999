#include "server/wire/options.h"

#include "core/error.h"
#include "core/geometry/nodes.h"
#include "core/poisson/solve.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/conditions.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// Raise this when a change makes operators worth retraining. Older ones stay usable by name.
constexpr int kMethodVersion = 1;

}  // namespace

// Should the serialisation ever differ between builds, the cost is only a second training.
std::string operator_id(const std::string& domain_id, const v1::TrainingOptions& options) {
  return content_hash(
      fmt::format("{} {} {}", kMethodVersion, domain_id, options.SerializeAsString()));
}

std::vector<Place> read_nodes(const Domain& domain, const v1::TrainingOptions& options) {
  for (const v1::Detail& detail : options.details()) {
    require_range("a detail's loop", detail.loop(), 0,
                  static_cast<double>(domain.loops().size() - 1));
    const double lap = domain.loops()[detail.loop()].length();
    require_range("a detail's arc length", detail.arc_length(), 0, lap);
    require_range("a detail's spacing", detail.spacing(), 1e-13 * lap, lap);
  }
  if (options.has_node_count()) return even_nodes(domain, options.node_count());
  return given_nodes(domain, read_points(options.node_points(), "nodes", kMaxNodes), "node");
}

TrainOptions read_train_options(const v1::TrainingOptions& options) {
  return {.tolerance = options.has_tolerance() ? std::optional(options.tolerance()) : std::nullopt,
          .resolve = {options.resolve().begin(), options.resolve().end()},
          .conditions = read_conditions(options.conditions()),
          .details = read_resolution(options).details};
}

double aimed_tolerance(const v1::TrainingOptions& options) {
  return options.has_tolerance() ? options.tolerance() : kDefaultTolerance;
}

double lifting_tolerance(const v1::TrainingOptions& options) {
  return kLiftingShare * aimed_tolerance(options);
}

Resolution read_resolution(const v1::TrainingOptions& options) {
  require_within(options.details_size(), kMaxDetails, "details");
  Resolution resolution{
      .nodes = options.has_node_points() ? options.node_points().rows() : options.node_count(),
      .parts = options.electrode_parts()};
  for (const v1::Detail& one : options.details())
    resolution.details.push_back({one.loop(), one.arc_length(), one.arc_length(), one.spacing()});
  return resolution;
}

v1::TrainingOptions with_resolution(v1::TrainingOptions options, const Resolution& resolution) {
  options.set_node_count(resolution.nodes);
  options.set_electrode_parts(resolution.parts);
  options.clear_details();
  for (const Detail& detail : resolution.details) {
    v1::Detail& added = *options.add_details();
    added.set_loop(detail.loop);
    added.set_arc_length(detail.begin);
    added.set_spacing(detail.spacing);
  }
  return options;
}

}  // namespace dtn::server

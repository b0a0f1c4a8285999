#include "server/query/engine.h"

#include "core/eit/boundary/resolution.h"
#include "server/api_error.h"
#include "server/wire/conductivity.h"

namespace dtn::server {

std::shared_ptr<const ConductivityMap> load_map(const Call& call, const OperatorSpec& on,
                                                const v1::Medium& medium) {
  if (!medium.has_conductivity_map() && !medium.has_mesh()) return nullptr;
  const v1::TrainingOptions options = cell_options(medium, on.body->dimension());
  return read_map(on.body, medium, call.cached(Key<Covering>(on.domain_id, options), [&] {
    return read_covering(*on.body, options);
  }));
}

v1::Engine choose_engine(v1::Engine asked, const Body& body, const v1::Medium& medium,
                         const Inclusions& inclusions) {
  if (!v1::Engine_IsValid(asked))
    throw ApiError(v1::REASON_BAD_REQUEST, "there is no engine {}", static_cast<int>(asked));
  if (asked == v1::ENGINE_BOUNDARY) as_plane(body, "the boundary engine");
  if (asked == v1::ENGINE_BOUNDARY && medium.has_conductivity_map())
    throw ApiError(v1::REASON_BAD_OPTIONS, "the boundary engine needs a uniform background");
  if (asked == v1::ENGINE_BOUNDARY && !inclusions.overlap().empty())
    throw ApiError(v1::REASON_BAD_GEOMETRY, "{}; the boundary engine needs a gap there",
                   inclusions.overlap());
  if (asked != v1::ENGINE_UNSPECIFIED) return asked;
  const bool needs_cells = body.dimension() == 3 || medium.has_conductivity_map() ||
                           medium.has_mesh() || !inclusions.overlap().empty();
  return needs_cells ? v1::ENGINE_CELLS : v1::ENGINE_BOUNDARY;
}

v1::TrainingOptions engine_options(v1::Engine engine, const Body& body, const v1::Medium& medium,
                                   std::optional<double> tolerance) {
  TrainOptions{.tolerance = tolerance}.validate();
  v1::TrainingOptions options;
  options.set_method(v1::METHOD_ELECTRODES);
  double usual = kDefaultVoltageTolerance;
  if (engine == v1::ENGINE_CELLS) {
    options = cell_options(medium, body.dimension());
    usual = usual_cell_tolerance(body.dimension(), options.has_pixels() || options.has_mesh());
  }
  const bool is_loose = body.dimension() == 3 && tolerance >= kLooseTolerance;
  if (tolerance.value_or(usual) < usual || is_loose) options.set_tolerance(*tolerance);
  return options;
}

}  // namespace dtn::server

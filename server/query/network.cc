#include "server/query/network.h"

#include "server/api_error.h"
#include "server/wire/matrix.h"
#include "server/wire/network.h"

namespace dtn::server {

void aim_network(Selection& selection, const Sites& sites, Quantity quantity) {
  const v1::TrainingOptions& options = selection.recipe().options;
  if (!is_network(options)) return;
  v1::TrainingOptions aimed = options;
  v1::NetworkOptions& network = *aimed.mutable_network();
  if (sites.kind == Sites::Kind::kNodes) {
    network.clear_outputs();
  } else {
    *(quantity == Quantity::kFlux ? network.mutable_flux_points()
                                  : network.mutable_value_points()) =
        sites.kind == Sites::Kind::kGrid ? write_points(selection.domain(), sites.points)
                                         : sites.as_given;
  }
  if (quantity != Quantity::kFlux) network.clear_depth();
  selection.change(aimed);
}

void require_adaptive(const Selection& selection, std::string_view what) {
  if (is_network(selection.recipe().options)) {
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "a network gives harmonic values and flux, but not {}; use the adaptive method",
                   what);
  }
}

}  // namespace dtn::server

// A request's reference frame, and the background that is fitted to it.
#pragma once

#include "core/eit/background.h"
#include "server/query/experiment.h"

namespace dtn::server {

// Fits the contact impedance unless the experiment has any, and the conductivity unless it is
// `known`. Throws if the frame does not suit the protocol, or the solution is not accurate enough.
Background fit_reference(Experiment& experiment, const v1::Reference& message, int first_number,
                         std::optional<Complex> known);

v1::FitBackgroundResponse write_background(const Experiment& experiment,
                                           const Background& background);

}  // namespace dtn::server

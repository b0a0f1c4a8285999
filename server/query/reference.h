// A request's reference frame, and the background that is fitted to it.
#pragma once

#include "core/eit/background.h"
#include "server/query/experiment.h"

namespace dtn::server {

// The task of fitting the conductivity, and the contact impedance unless the experiment has any.
// Refers to the experiment. Throws if the frame does not suit the protocol.
BackgroundTask read_reference(const Experiment& experiment, const v1::Reference& message,
                              int first_number);

// By a finer operator if need be. Throws if the solution for it is not accurate enough.
Background fit_reference(const Call& call, Experiment& experiment, const BackgroundTask& task);

v1::FitBackgroundResponse write_background(const Experiment& experiment,
                                           const Background& background);

}  // namespace dtn::server

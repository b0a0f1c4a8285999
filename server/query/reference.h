// A reference frame, and the background that is fitted to it.
#pragma once

#include <vector>

#include "core/eit/background.h"
#include "server/query/experiment.h"

namespace dtn::server {

struct Reference {
  // Throws if it does not suit the protocol, or nothing of it can be used.
  Reference(const Experiment& experiment, const v1::Reference& message, int first_number);

  // The readings that are neither missing nor dropped, and their values.
  std::vector<Index> kept;
  Protocol protocol;
  ComplexVector values;
  bool magnitudes;

  // Fits the conductivity unless `keep_conductivity` and the experiment has one.
  Background fit(Experiment& experiment, bool keep_conductivity) const;
  v1::FitBackgroundResponse write(const Experiment& experiment, const Background& background) const;
};

}  // namespace dtn::server

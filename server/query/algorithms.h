// The table of imaging algorithms: what each asks of a request, and how it is made.
#pragma once

#include "core/imaging/reconstruction.h"
#include "server/query/experiment.h"

namespace dtn::server {

// What a reconstruction is made from.
struct Ingredients {
  const Call& call;
  const v1::ReconstructRequest& request;
  const std::string& experiment_key;
  const Baseline& baseline;
};

struct Algorithm {
  enum class References : std::uint8_t { kNeeded, kOptional, kRefused };

  References references;
  // If not null, it takes the place of the experiment's conductivities and inclusions.
  v1::Medium (*own_medium)(const Body&);
  std::shared_ptr<const Reconstruction> (*make)(const Ingredients&);
  // If not null, it adds to a first response, and returns the regularisation for all frames.
  double (*describe)(const Reconstruction&, const v1::ReconstructRequest&,
                     v1::ReconstructResponse&);
  bool real_only;
  bool fits_contacts;
};

// Throws if the request has an option that is another algorithm's, or out of its range.
const Algorithm& algorithm_of(const v1::ReconstructRequest& request);
// All of the request that `make` depends on.
std::string options_key(const v1::ReconstructRequest& request);

}  // namespace dtn::server

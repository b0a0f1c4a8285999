// Which engine solves a medium, and with which operator.
#pragma once

#include "core/eit/medium.h"
#include "dtn/v1/setup.pb.h"
#include "server/query/selection.h"

namespace dtn::server {

// The medium's background, on pixels or a mesh that the cache has checked once. May be null.
std::shared_ptr<const ConductivityMap> load_map(const Call& call, const OperatorSpec& on,
                                                const v1::Medium& medium);

// The one that is asked for, or else the boundary engine wherever it applies.
v1::Engine choose_engine(v1::Engine asked, const Body& body, const v1::Medium& medium,
                         const Inclusions& inclusions);

// A tolerance is part of an operator only if it is tighter than the default's, or loose on a
// solid. So in the plane a looser one reaches all that the default does.
v1::TrainingOptions engine_options(v1::Engine engine, const Body& body, const v1::Medium& medium,
                                   std::optional<double> tolerance);

}  // namespace dtn::server

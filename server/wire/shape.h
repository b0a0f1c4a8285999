// Shapes to and from their messages.
#pragma once

#include <string>

#include "core/geometry/domain.h"
#include "dtn/v1/domain.pb.h"

namespace dtn::server {

inline Point read_point(const v1::Point& point) { return {point.x(), point.y()}; }
v1::Point write_point(Point point);

Shape read_shape(const v1::Shape& message);

// Everything but the aliases and the time, which only the store knows.
v1::Domain write_domain(const Domain& domain);

}  // namespace dtn::server

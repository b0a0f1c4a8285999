// Shapes to and from their messages.
#pragma once

#include <string>

#include "core/geometry/domain.h"
#include "dtn/v1/domain.pb.h"

namespace dtn::server {

inline Point read_point(const v1::Point& point) { return {point.x(), point.y()}; }
v1::Point write_point(Point point);

// `label` names the curve in errors.
Curve read_curve(const v1::Curve& curve, std::string_view label);
v1::Curve write_curve(const Curve& curve);

// These smooth what is marked as traced, and return how far that moved it.
double fit_trace(v1::Curve& curve, std::string_view label);
double fit_traces(v1::Shape& shape);

// A Domain or a Solid.
std::shared_ptr<const Body> read_body(const v1::Shape& message);

// Everything but the aliases and the time, which only the store knows.
v1::Domain write_domain(const Body& body, const v1::Shape& given);

}  // namespace dtn::server

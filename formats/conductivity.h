// Conductivities, in each form that a setup may give them.
#pragma once

#include "dtn/v1/setup.pb.h"
#include "formats/json_node.h"
#include "formats/points.h"

namespace dtn::formats {

// A number, [re, im] or "inf".
v1::Complex read_complex(const JsonNode& node);

// From a real part and any imaginary one, each a number or an expression.
void set_conductivity(const std::vector<std::string>& parts, v1::Medium& medium);
// A row or a column has a value for each element, and any other table is of pixels or
// voxels.
void set_conductivity(const Table& table, v1::Medium& medium);

void read_conductivity(const Folder& folder, const JsonNode& node, const LengthUnit& unit,
                       v1::Medium& medium);

}  // namespace dtn::formats

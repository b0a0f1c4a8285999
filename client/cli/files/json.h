// A command's output as one JSON object. NaN is null.
#pragma once

#include "client/cli/files/output.h"

namespace dtn::cli {

void write_json(const Output& output, std::ostream& to);

}  // namespace dtn::cli

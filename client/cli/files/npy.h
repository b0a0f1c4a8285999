// NumPy's format for one array, out.
#pragma once

#include "client/cli/files/output.h"

namespace dtn::cli {

void write_npy(const Output::Array& array, std::ostream& to);

}  // namespace dtn::cli

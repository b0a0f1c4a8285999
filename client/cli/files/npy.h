// NumPy's format for one array, out.
#pragma once

#include <string>

#include "client/cli/files/output.h"

namespace dtn::cli {

std::string as_npy(const Output::Array& array);

}  // namespace dtn::cli

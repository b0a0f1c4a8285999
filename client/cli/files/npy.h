// NumPy's format for one array.
#pragma once

#include <string>
#include <string_view>

#include "client/cli/files/output.h"
#include "client/cli/files/table.h"

namespace dtn::cli {

// Takes integers, floats and complex numbers in at most two dimensions longer than 1.
Table parse_npy(const std::string& path, std::string_view bytes);
std::string as_npy(const Output::Array& array);

}  // namespace dtn::cli

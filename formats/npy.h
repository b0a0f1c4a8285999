// NumPy's format for one array.
#pragma once

#include <string>
#include <string_view>

#include "formats/table.h"

namespace dtn::formats {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Takes integers, floats and complex numbers in at most three dimensions longer than 1.
Table parse_npy(const std::string& path, std::string_view bytes);

}  // namespace dtn::formats

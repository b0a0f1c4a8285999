// Whole files, in and out.
#pragma once

#include <string>
#include <string_view>

namespace dtn::cli {

std::string read_file(const std::string& path);
// A file that is already there is replaced only once the new one is complete.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace dtn::cli

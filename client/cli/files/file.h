// Files, in and out.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>

namespace dtn::cli {

std::string read_file(const std::string& path);
// Shorter at the file's end.
std::string read_piece(const std::string& path, std::int64_t offset, std::int64_t size);
// A file that is already there is replaced only once the new one is complete.
void write_file(const std::string& path, const std::function<void(std::ostream&)>& write);

}  // namespace dtn::cli

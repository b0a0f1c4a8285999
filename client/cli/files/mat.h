// MATLAB's files: versions 5 and 7.3 in, and version 5 out.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "client/cli/files/disk.h"
#include "client/cli/files/output.h"

namespace dtn::cli {

// Those that hold numbers. Structs are listed as formats::Folder says.
std::vector<std::string> mat_variables(const std::string& path);
Table read_mat(const std::string& path, const std::string& name);

// The format holds each array whole, so this refuses any over 2 GiB.
void write_mat(std::span<const Output::Array> arrays, std::ostream& to);

}  // namespace dtn::cli

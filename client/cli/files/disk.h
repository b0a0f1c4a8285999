// The user's own files, for the readers in `formats`.
#pragma once

#include <string>

#include "formats/table_file.h"

namespace dtn::cli {

using formats::Index;
using formats::Matrix;
using formats::Table;

const formats::Folder& disk();

// Whether the argument is a file, with or without a name after it.
bool names_a_file(const std::string& argument);

}  // namespace dtn::cli

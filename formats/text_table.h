// Delimited text as people and spreadsheets save it: separated by commas, semicolons, tabs or
// spaces, with or without a title, a header, comments, blank rows and decimal commas.
#pragma once

#include <string>
#include <string_view>

#include "formats/table.h"

namespace dtn::formats {

// Throws, naming the line, where the text could be read in more than one way.
Table parse_text_table(const std::string& path, std::string_view text);

}  // namespace dtn::formats

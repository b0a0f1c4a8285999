// Delimited text as people and spreadsheets save it: separated by commas, semicolons, tabs or
// spaces, with or without a title, a header, comments, blank rows and decimal commas.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/files/table.h"

namespace dtn::cli {

// Throws, naming the line, where the text could be read in more than one way.
Table parse_text_table(const std::string& path, std::string_view text);

// One number with a decimal point, and nothing else.
std::optional<double> parse_number(std::string_view text);

}  // namespace dtn::cli

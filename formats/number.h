// Numbers as people and spreadsheets write them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace dtn::formats {

// One number with a decimal point, and nothing else.
std::optional<double> parse_number(std::string_view text);

// Without an accountant's "(1.5)" or "1.5-" for a negative number, and without thousands separators
// that can be nothing else, as in "1,500.25", "1.500,25" and "1 500". A decimal comma stays.
std::string plain_number(std::string cell);

}  // namespace dtn::formats

// Reads an expression by recursive descent. From the loosest binding to the tightest:
//
//   ?:   ||   &&   comparisons, which chain   + -   * /   signs   ^, which groups to the right
#pragma once

#include <string>
#include <string_view>

#include "core/data/program.h"

namespace dtn {

inline constexpr int kMaxExpressionLength = 10'000;

// Throws an Error that names the position of the mistake.
Program parse(std::string_view text, int dimension);

// The text in quotes, shortened and without control characters, for messages.
std::string quote(std::string_view text);

}  // namespace dtn

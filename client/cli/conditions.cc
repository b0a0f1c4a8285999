#include "client/cli/conditions.h"

#include <absl/strings/str_split.h>

#include "client/cli/failure.h"
#include "client/cli/files/samples.h"
#include "formats/number.h"

namespace dtn::cli {
namespace {

// Takes "X,Y:" off the front, and for a Robin condition "ALPHA:" too. The formula may hold more
// colons.
std::string read_condition(const std::string& text, bool robin, v1::Condition& condition) {
  const std::vector<std::string> parts = absl::StrSplit(text, absl::MaxSplits(':', robin ? 2 : 1));
  const std::optional<double> alpha =
      robin && parts.size() == 3 ? formats::parse_number(parts[1]) : 0;
  if (parts.size() != (robin ? 3U : 2U) || !alpha) {
    throw Failure("the condition {} is not of the form X,Y:{}EXPR", excerpt(text),
                  robin ? "ALPHA:" : "");
  }
  const Matrix point = read_points({parts.front()});
  condition.mutable_on_edge()->set_x(point(0, 0));
  condition.mutable_on_edge()->set_y(point(0, 1));
  condition.set_robin_coefficient(*alpha);
  return parts.back();
}

}  // namespace

void add_conditions(const Arguments& arguments, v1::BoundaryData& data) {
  for (const std::string& text : arguments.dirichlet) {
    v1::Condition& added = *data.add_conditions();
    added.set_dirichlet(read_condition(text, false, added));
  }
  for (const std::string& text : arguments.neumann) {
    v1::Condition& added = *data.add_conditions();
    added.set_neumann(read_condition(text, false, added));
  }
  for (const std::string& text : arguments.robin) {
    v1::Condition& added = *data.add_conditions();
    added.set_robin(read_condition(text, true, added));
  }
}

}  // namespace dtn::cli

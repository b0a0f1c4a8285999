#include <absl/strings/str_split.h>

#include "client/cli/commands/answers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/failure.h"
#include "client/cli/files/samples.h"
#include "client/cli/session.h"
#include "formats/number.h"

namespace dtn::cli {
namespace {

using Condition = v1::RbfOptions::Condition;

// Takes "X,Y:" off the front, and for a Robin condition "ALPHA:" too. The formula may hold more
// colons.
std::string read_condition(const std::string& text, bool robin, Condition& condition) {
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

void add_conditions(const Arguments& arguments, v1::RbfOptions& rbf) {
  for (const std::string& text : arguments.dirichlet) {
    Condition& added = *rbf.add_conditions();
    added.set_dirichlet(read_condition(text, false, added));
  }
  for (const std::string& text : arguments.neumann) {
    Condition& added = *rbf.add_conditions();
    added.set_neumann(read_condition(text, false, added));
  }
  for (const std::string& text : arguments.robin) {
    Condition& added = *rbf.add_conditions();
    added.set_robin(read_condition(text, true, added));
  }
}

}  // namespace

Output poisson(Session& session, const Arguments& arguments) {
  v1::SolvePoissonRequest request;
  if (arguments.f.empty()) {
    *request.mutable_source() = source_data_in(read_table(disk(), arguments.f_values));
  } else {
    request.mutable_source()->mutable_expressions()->Assign(arguments.f.begin(), arguments.f.end());
  }
  if (!arguments.g.empty() || !arguments.values.empty()) {
    *request.mutable_data() = session.boundary_data();
  } else if (arguments.options.method() != v1::METHOD_RBF) {
    throw Failure("give the boundary values with --g or --values");
  }
  add_conditions(arguments, *request.mutable_options()->mutable_rbf());
  set_targets(arguments, request, session.domain_coordinates());
  request.set_flux(arguments.flux);

  const v1::SolvePoissonResponse response = session.ask(request);
  if (response.tolerance_missed()) {
    fmt::print(stderr,
               "dtn: the network misses its tolerance; see the error estimates, and try more "
               "neurons or the lifting\n");
  }
  return show_solution(session, arguments, request, response);
}

}  // namespace dtn::cli

#include "client/cli/commands/answers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/files/samples.h"
#include "client/cli/session.h"

namespace dtn::cli {

Output poisson(Session& session, const Arguments& arguments) {
  v1::SolvePoissonRequest request;
  if (arguments.f.empty()) {
    *request.mutable_source() = source_data_in(read_table(disk(), arguments.f_values));
  } else {
    request.mutable_source()->mutable_expressions()->Assign(arguments.f.begin(), arguments.f.end());
  }
  *request.mutable_data() = session.boundary_data();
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

#include <fmt/format.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/figures.h"
#include "client/cli/commands/resources.h"

namespace dtn::cli {
namespace {

Resource describe(const v1::Setup& setup) {
  return resource(setup, setup.name(),
                  {{"names", fmt::format("{}", fmt::join(setup.aliases(), ", "))},
                   {"domain", id_of(setup.domain())},
                   {"electrodes", std::to_string(setup.electrodes_size())},
                   {"inclusions", std::to_string(setup.medium().inclusions().list_size())}});
}

// Only a query knows the setup's operator, and has it trained.
std::string trained_operator(Session& session) {
  v1::ForwardRequest request;
  v1::Experiment& experiment = *request.mutable_experiment();
  experiment.set_setup(session.setup().name());
  experiment.mutable_medium()->mutable_inclusions();
  experiment.mutable_protocol()->set_trigonometric(true);
  return session.client().call(request).operator_name();
}

}  // namespace

Output add_setup(Session& session, const Arguments& /*arguments*/) {
  Output output = show_one(describe(session.setup()));
  show_sketch([&session] { return sketch_of_setup(session); }, output);
  if (session.setup_coordinates().axes == 3) return output;
  output.draw = [&session] {
    return sketch_figure(sketch_of_setup(session, trained_operator(session)));
  };
  return output;
}

Output list_setups(Session& session, const Arguments& /*arguments*/) {
  std::vector<Resource> all;
  session.for_each_page(v1::ListSetupsRequest(), [&](const v1::ListSetupsResponse& page) {
    for (const v1::Setup& setup : page.setups()) all.push_back(describe(setup));
  });
  return show_all("setups", all);
}

Output remove_setup(Session& session, const Arguments& /*arguments*/) {
  v1::DeleteSetupRequest request;
  request.set_name(session.setup().name());
  session.client().call(request);
  return {};
}

}  // namespace dtn::cli

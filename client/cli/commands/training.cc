#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/figures.h"
#include "client/cli/commands/resources.h"
#include "client/cli/session.h"

namespace dtn::cli {
namespace {

// "size limit" from "STOP_SIZE_LIMIT".
std::string in_words(const std::string& constant) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(constant.substr(constant.find('_') + 1)),
                             {{"_", " "}});
}

Resource describe(const v1::Job& job) {
  return resource(job, job.name(),
                  {{"domain", id_of(job.domain())},
                   {"state", in_words(v1::Job::State_Name(job.state()))},
                   {"error", job.error().message()}});
}

std::string outcome(const v1::Operator& op) {
  const v1::TrainingReport& report = op.report();
  if (!op.options().electrodes().empty()) {
    return fmt::format("{:.1e} of a current leaks, with {} unknowns", report.value_error(),
                       report.sources());
  }
  if (!report.has_network()) {
    return fmt::format("{}: {:.1e} for values and {:.1e} for flux, with {} {}",
                       in_words(v1::TrainingReport::Stop_Name(report.stop())), report.value_error(),
                       report.flux_error(), report.sources(),
                       op.options().has_rbf() ? "neurons" : "unknowns");
  }
  const v1::NetworkReport& network = report.network();
  return fmt::format("loss {:.1e} in training and {:.1e} in validation, with {} parameters{}",
                     network.loss().training(), network.loss().validation(), network.parameters(),
                     network.rank() > 0 ? fmt::format(" at rank {}", network.rank()) : "");
}

Resource describe(v1::Operator op) {
  const int nodes = op.has_nodes() ? op.nodes().rows() : op.options().node_count();
  op.clear_nodes();
  op.clear_normals();
  op.clear_weights();
  return resource(op, op.name(),
                  {{"domain", id_of(op.domain())},
                   {"method", in_words(v1::Method_Name(op.options().method()))},
                   {"nodes", std::to_string(nodes)},
                   {"seconds", fmt::format("{:.2f}", op.report().seconds())},
                   {"outcome", outcome(op)},
                   {"kept", op.provisional() ? "provisionally" : "permanently"}});
}

Output show_with_picture(Session& session, const v1::Operator& op) {
  Output output = show_one(describe(op));
  output.draw = [&session, op] {
    if (!op.report().network().curve().empty() || op.options().has_rbf())
      return loss_figure(op.report());
    v1::GetSketchRequest request;
    request.set_domain(op.domain());
    request.set_operator_name(op.name());
    return sketch_figure(session.client().call(request));
  };
  return output;
}

}  // namespace

Output train(Session& session, const Arguments& arguments) {
  if (arguments.no_wait) return show_one(describe(session.ask(v1::TrainRequest())));
  return show_with_picture(session, session.ask(v1::GetOperatorRequest()));
}

Output list_jobs(Session& session, const Arguments& /*arguments*/) {
  std::vector<Resource> all;
  session.for_each_page(v1::ListJobsRequest(), [&](const v1::ListJobsResponse& page) {
    for (const v1::Job& job : page.jobs()) all.push_back(describe(job));
  });
  return show_all("jobs", all);
}

Output watch_job(Session& session, const Arguments& arguments) {
  return show_one(describe(session.client().wait(name_in("jobs", arguments.subject))));
}

Output cancel_job(Session& session, const Arguments& arguments) {
  v1::CancelJobRequest request;
  request.set_name(name_in("jobs", arguments.subject));
  return show_one(describe(session.client().call(request)));
}

Output list_operators(Session& session, const Arguments& /*arguments*/) {
  std::vector<Resource> all;
  session.for_each_page(v1::ListOperatorsRequest(), [&](const v1::ListOperatorsResponse& page) {
    for (const v1::Operator& op : page.operators()) all.push_back(describe(op));
  });
  return show_all("operators", all);
}

Output show_operator(Session& session, const Arguments& arguments) {
  v1::GetOperatorRequest request;
  request.set_operator_name(name_in("operators", arguments.subject));
  return show_with_picture(session, session.client().call(request));
}

Output remove_operator(Session& session, const Arguments& arguments) {
  v1::DeleteOperatorRequest request;
  request.set_name(name_in("operators", arguments.subject));
  session.client().call(request);
  return {};
}

}  // namespace dtn::cli

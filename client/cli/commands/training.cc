#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "client/cli/commands/commands.h"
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

Resource describe(v1::Operator op) {
  const int nodes = op.has_nodes() ? op.nodes().rows() : op.options().node_count();
  op.clear_nodes();
  op.clear_normals();
  op.clear_weights();
  const v1::TrainingReport& report = op.report();
  return resource(op, op.name(),
                  {{"domain", id_of(op.domain())},
                   {"nodes", std::to_string(nodes)},
                   {"sources", std::to_string(report.sources())},
                   {"value_error", fmt::format("{:.1e}", report.value_error())},
                   {"flux_error", fmt::format("{:.1e}", report.flux_error())},
                   {"seconds", fmt::format("{:.2f}", report.seconds())},
                   {"stop", in_words(v1::TrainingReport::Stop_Name(report.stop()))}});
}

}  // namespace

Output train(Session& session, const Arguments& arguments) {
  if (arguments.no_wait) return show_one(describe(session.ask(v1::TrainRequest())));
  return show_one(describe(session.ask(v1::GetOperatorRequest())));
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

Output remove_operator(Session& session, const Arguments& arguments) {
  v1::DeleteOperatorRequest request;
  request.set_name(name_in("operators", arguments.subject));
  session.client().call(request);
  return {};
}

}  // namespace dtn::cli

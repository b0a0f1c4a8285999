#include "client/cli/session.h"

#include <absl/strings/numbers.h>

#include "client/cli/failure.h"
#include "client/cli/files/samples.h"
#include "client/cli/progress_bar.h"
#include "dtn/operator.h"
#include "formats/setup_file.h"
#include "formats/shape_file.h"

namespace dtn::cli {
namespace {

void report_fit(double distance) {
  if (distance > 0)
    fmt::print(stderr,
               "dtn: the traced outline was smoothed; every point is within {:.3g} of the curve\n",
               distance);
}

}  // namespace

std::string name_in(std::string_view collection, const std::string& id_or_name) {
  return fmt::format("{}/{}", collection, id_of(id_or_name));
}

std::string id_of(const std::string& name) { return name.substr(name.find('/') + 1); }

v1::TrainingOptions training_options(const Arguments& arguments) {
  v1::TrainingOptions options = arguments.options;
  if (!arguments.flux_at.empty()) {
    *options.mutable_network()->mutable_flux_points() =
        client::to_message(read_points(arguments.flux_at));
  }
  if (!arguments.values_at.empty()) {
    *options.mutable_network()->mutable_value_points() =
        client::to_message(read_points(arguments.values_at));
  }
  if (int count = 0; absl::SimpleAtoi(arguments.nodes, &count)) {
    options.set_node_count(count);
  } else if (!arguments.nodes.empty()) {
    formats::LengthUnit unit;
    *options.mutable_node_points() = client::to_message(
        points_in(read_table(disk(), arguments.nodes, {"nodes", "points"}), unit));
  }
  return options;
}

v1::BoundaryData boundary_data(const Arguments& arguments) {
  constexpr int kDefaultNodes = 256;
  if (!arguments.g.empty()) return client::expressions(arguments.g);
  const v1::TrainingOptions options = training_options(arguments);
  const int count = options.has_node_points() ? options.node_points().rows() : options.node_count();
  return boundary_data_in(read_table(disk(), arguments.values, {"values"}),
                          count > 0 ? count : kDefaultNodes);
}

v1::Matrix target_points(const Arguments& arguments, formats::LengthUnit unit) {
  return client::to_message(read_points(arguments.at, std::move(unit)));
}

const client::Client& Session::client() {
  if (!client_) {
    client_.emplace(
        arguments_.local ? local_
                               .emplace(std::filesystem::read_symlink("/proc/self/exe")
                                            .replace_filename("dtn-server"))
                               .address()
                         : arguments_.server,
        client::Client::Options{.access = arguments_.local ? client::Access() : arguments_.access,
                                .on_progress = show_progress});
  }
  return *client_;
}

bool Session::about_a_file() const {
  const std::string& subject = arguments_.subject;
  // So that a mistyped path is reported as one.
  const std::string extension = formats::extension_of(subject);
  const bool resource = subject.starts_with("domains/") || subject.starts_with("setups/");
  if (names_a_file(subject) || extension == "json" || extension == "csv" ||
      (subject.find('/') != std::string::npos && !resource))
    return true;
  if (arguments_.smooth)
    throw Failure("--smooth applies to a file, and {} is not one", excerpt(subject));
  return false;
}

v1::Domain Session::register_file() {
  return register_shape(formats::read_shape_file(disk(), arguments_.subject, arguments_.smooth));
}

v1::Domain Session::register_shape(const v1::Shape& shape) {
  v1::RegisterDomainRequest request;
  *request.mutable_shape() = shape;
  request.set_alias(arguments_.name);
  v1::Domain domain = client().call(request);
  report_fit(domain.fit_distance());
  domain_ = domain.name();
  return domain;
}

std::string Session::domain() {
  if (!domain_.empty()) return domain_;
  return about_a_file() ? register_file().name() : name_in("domains", arguments_.subject);
}

const v1::Setup& Session::setup() {
  if (setup_) return *setup_;
  if (!about_a_file()) {
    v1::GetSetupRequest request;
    request.set_name(name_in("setups", arguments_.subject));
    return setup_.emplace(client().call(request));
  }
  v1::RegisterSetupRequest request =
      formats::read_setup_file(disk(), arguments_.subject, arguments_.smooth);
  request.set_alias(arguments_.name);
  const v1::RegisterSetupResponse response = client().call(request);
  report_fit(response.fit_distance());
  return setup_.emplace(response.setup());
}

}  // namespace dtn::cli

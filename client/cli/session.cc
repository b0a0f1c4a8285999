#include "client/cli/session.h"

#include <absl/strings/numbers.h>

#include "client/cli/conditions.h"
#include "client/cli/failure.h"
#include "client/cli/interruption.h"
#include "client/cli/progress_bar.h"
#include "dtn/operator.h"
#include "formats/setup_file.h"
#include "formats/shape_file.h"
#include "formats/surface_file.h"

namespace dtn::cli {
namespace {

void report_fit(double distance) {
  if (distance > 0)
    fmt::print(stderr,
               "dtn: the traced outline was smoothed; every point is within {:.3g} of the curve\n",
               distance);
}

void follow_job(const v1::Job& job) {
  set_waiting_for_job(!job.done());
  show_progress(job);
}

}  // namespace

std::string name_in(std::string_view collection, const std::string& id_or_name) {
  return fmt::format("{}/{}", collection, id_of(id_or_name));
}

std::string id_of(const std::string& name) { return name.substr(name.find('/') + 1); }

v1::Matrix target_points(const Arguments& arguments, const Coordinates& coordinates) {
  return client::to_message(read_points(arguments.at, coordinates));
}

v1::TrainingOptions Session::training_options() {
  v1::TrainingOptions options = arguments_.options;
  if (!arguments_.flux_at.empty()) {
    *options.mutable_network()->mutable_flux_points() =
        client::to_message(read_points(arguments_.flux_at, domain_coordinates()));
  }
  if (!arguments_.values_at.empty()) {
    *options.mutable_network()->mutable_value_points() =
        client::to_message(read_points(arguments_.values_at, domain_coordinates()));
  }
  if (int count = 0; absl::SimpleAtoi(arguments_.nodes, &count)) {
    options.set_node_count(count);
  } else if (!arguments_.nodes.empty()) {
    const Table table = read_table(disk(), arguments_.nodes, {"nodes", "points"});
    auto [axes, unit] = domain_coordinates();
    *options.mutable_node_points() = client::to_message(points_in(table, unit, axes));
  }
  return options;
}

v1::BoundaryData Session::boundary_data() {
  v1::BoundaryData data =
      arguments_.values.empty() ? client::expressions(arguments_.g) : boundary_values();
  add_conditions(arguments_, data);
  if (data.ByteSizeLong() == 0) throw Failure("give the boundary values with --g or --values");
  return data;
}

v1::BoundaryData Session::boundary_values() {
  constexpr int kDefaultNodes = 256;
  const Table table = read_table(disk(), arguments_.values, {"values"});
  const int axes = domain_coordinates().axes;
  const v1::TrainingOptions options = training_options();
  int count = options.has_node_points() ? options.node_points().rows() : options.node_count();
  if (count <= 0) count = axes == 2 ? kDefaultNodes : ask(v1::GetOperatorRequest()).nodes().rows();
  return boundary_data_in(table, count, axes);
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
                                .on_progress = follow_job});
  }
  return *client_;
}

bool Session::about_a_file() const {
  const std::string& subject = arguments_.subject;
  // So that a mistyped path is reported as one.
  const std::string extension = formats::extension_of(subject);
  const bool resource = subject.starts_with("domains/") || subject.starts_with("setups/");
  if (names_a_file(subject) || extension == "json" || extension == "csv" || extension == "mat" ||
      extension == "png" || extension == "npy" || formats::is_surface_file(subject) ||
      (subject.find('/') != std::string::npos && !resource))
    return true;
  if (arguments_.smooth)
    throw Failure("--smooth applies to a file, and {} is not one", excerpt(subject));
  return false;
}

const v1::Shape& Session::shape_in_file() {
  if (!shape_) shape_ = formats::read_shape_file(disk(), arguments_.subject, arguments_.smooth);
  return *shape_;
}

v1::Domain Session::register_file() { return register_shape(shape_in_file()); }

v1::Domain Session::register_shape(const v1::Shape& shape) {
  v1::RegisterDomainRequest request;
  *request.mutable_shape() = shape;
  request.set_alias(arguments_.name);
  domain_ = client().call(request);
  report_fit(domain_->fit_distance());
  return *domain_;
}

Coordinates Session::domain_coordinates() {
  if (!domain_ && about_a_file()) return {.axes = formats::is_solid(shape_in_file()) ? 3 : 2};
  if (!domain_) {
    v1::GetDomainRequest request;
    request.set_name(domain());
    domain_ = client().call(request);
  }
  return {.axes = domain_->low().has_z() ? 3 : 2};
}

Coordinates Session::setup_coordinates() {
  const bool solid = std::ranges::any_of(setup().electrodes(), [](const v1::Electrode& one) {
    return one.center().has_z() || !one.nodes().empty();
  });
  return {solid ? 3 : 2, formats::LengthUnit(setup().units().length())};
}

std::string Session::domain() {
  if (domain_) return domain_->name();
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

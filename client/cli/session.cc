#include "client/cli/session.h"

#include <absl/strings/numbers.h>

#include <filesystem>

#include "client/cli/files/file.h"
#include "client/cli/files/samples.h"
#include "client/cli/files/shape_file.h"
#include "client/cli/progress_bar.h"
#include "dtn/operator.h"

namespace dtn::cli {
namespace {

bool is_file(const std::string& argument) {
  std::error_code ignored;
  const auto status = std::filesystem::status(argument, ignored);
  if (std::filesystem::exists(status)) return !std::filesystem::is_directory(status);
  // So that a mistyped path is reported as one.
  const std::string extension = extension_of(argument);
  return extension == "json" || extension == "csv" ||
         (argument.find('/') != std::string::npos && !argument.starts_with("domains/"));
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
    *options.mutable_node_points() = client::to_message(points_in(read_table(arguments.nodes)));
  }
  return options;
}

v1::BoundaryData boundary_data(const Arguments& arguments) {
  constexpr int kDefaultNodes = 256;
  if (!arguments.g.empty()) return client::expressions(arguments.g);
  const v1::TrainingOptions options = training_options(arguments);
  const int count = options.has_node_points() ? options.node_points().rows() : options.node_count();
  return boundary_data_in(read_table(arguments.values), count > 0 ? count : kDefaultNodes);
}

v1::Matrix target_points(const Arguments& arguments) {
  return client::to_message(read_points(arguments.at));
}

const client::Client& Session::client() {
  if (!client_) {
    client_.emplace(arguments_.local ? local_.emplace().address() : arguments_.server,
                    client::Client::Options{.on_progress = show_progress});
  }
  return *client_;
}

v1::Domain Session::register_file() {
  v1::RegisterDomainRequest request;
  *request.mutable_shape() = read_shape_file(arguments_.subject, arguments_.smooth);
  request.set_alias(arguments_.name);
  return client().call(request);
}

std::string Session::domain() {
  if (!domain_.empty()) return domain_;
  if (is_file(arguments_.subject)) return domain_ = register_file().name();
  if (arguments_.smooth) {
    throw Failure("--smooth applies to a file, and {} is not one", excerpt(arguments_.subject));
  }
  return domain_ = name_in("domains", arguments_.subject);
}

}  // namespace dtn::cli

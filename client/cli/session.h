// One command's link to its server, and the meaning of the arguments that name things there.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/cli/arguments.h"
#include "client/cli/files/samples.h"
#include "dtn/client.h"
#include "dtn/local_server.h"

namespace dtn::cli {

// "domains/x" from "x" or "domains/x", and back.
std::string name_in(std::string_view collection, const std::string& id_or_name);
std::string id_of(const std::string& name);

v1::Matrix target_points(const Arguments& arguments, const Coordinates& coordinates);

// For a request with `points`, `grid` and `gradient`.
template <typename Request>
void set_targets(const Arguments& arguments, Request& request, const Coordinates& coordinates) {
  if (arguments.grid) request.set_grid(*arguments.grid);
  if (!arguments.at.empty()) *request.mutable_points() = target_points(arguments, coordinates);
  request.set_gradient(arguments.gradient);
}

class Session {
 public:
  explicit Session(const Arguments& arguments) : arguments_(arguments) {}

  // Connects on first use, so that mistakes in files are reported without a server.
  const client::Client& client();

  // Registers the file that the command is about.
  v1::Domain register_file();
  v1::Domain register_shape(const v1::Shape& shape);
  // The name of the domain that the command is about. A file is registered.
  std::string domain();
  // The setup that the command is about, likewise.
  const v1::Setup& setup();
  Coordinates domain_coordinates();
  Coordinates setup_coordinates();
  // Whether the command is about a file, rather than a name or an id.
  bool about_a_file() const;

  v1::BoundaryData boundary_data();

  // Names the operator in a request, and sends it.
  template <typename Request>
  auto ask(Request request) {
    request.mutable_options()->MergeFrom(training_options());
    request.set_domain(domain());
    return client().call(std::move(request));
  }

  // Calls `take` with each page of a list.
  template <typename Request, typename Take>
  void for_each_page(Request request, const Take& take) {
    do {
      const auto page = client().call(request);
      take(page);
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
  }

 private:
  v1::BoundaryData boundary_values();
  const v1::Shape& shape_in_file();
  v1::TrainingOptions training_options();

  const Arguments& arguments_;
  std::optional<client::LocalServer> local_;
  std::optional<client::Client> client_;
  std::optional<v1::Shape> shape_;
  std::optional<v1::Domain> domain_;
  std::optional<v1::Setup> setup_;
};

}  // namespace dtn::cli

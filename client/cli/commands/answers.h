// Output for the answers to queries.
#pragma once

#include <optional>
#include <string>

#include "client/cli/arguments.h"
#include "client/cli/commands/figures.h"
#include "client/cli/files/output.h"

namespace dtn::cli {

// A row for each point, and columns for each case. In JSON, a single case has no outer list, and a
// grid is a list of rows, or for a solid of layers.
class Answers {
 public:
  // `points` may be empty, and `grid` is their count along one side.
  Answers(const std::string& operator_name, client::Matrix points, std::optional<int> grid = {});

  // Adds "values" and "error_estimate".
  Answers& add(const v1::Field& field);
  // Adds `name` and `name`_error_estimate.
  Answers& add(const std::string& name, const v1::Field& field);
  // Adds its parts along each axis.
  template <typename Response>
  Answers& add_gradient(const Response& response) {
    add("gradient_x", response.gradient_x()).add("gradient_y", response.gradient_y());
    if constexpr (requires { response.gradient_z(); }) {
      if (response.has_gradient_z()) add("gradient_z", response.gradient_z());
    }
    return *this;
  }
  // Its picture shows the first case of the first field, over `sketch`.
  Output finish(const std::function<v1::Sketch()>& sketch = {}, const std::string& quantity = "u");

 private:
  void add_array(const std::string& name, const v1::Matrix& real, const v1::Matrix& imag = {});
  void add_columns(const std::string& value_title, const std::string& error_title);

  Output output_;
  client::Matrix points_;
  std::optional<int> grid_;
};

// For a response with `solution`, its gradient, and the points that the request did not give.
template <typename Request, typename Response>
Output show_solution(Session& session, const Arguments& arguments, const Request& request,
                     const Response& response) {
  Answers answers(response.operator_name(),
                  client::from_message(request.has_points() ? request.points() : response.points()),
                  arguments.grid);
  answers.add(response.solution());
  if (arguments.gradient) answers.add_gradient(response);
  return answers.finish([&session] { return sketch_of_domain(session); },
                        arguments.flux ? "flux" : "u");
}

// A table or CSV holds only the entries, with no header. Imaginary parts follow in columns of their
// own.
Output show_matrix(const std::string& operator_name, const v1::Field& matrix);

Output::Array whole(const std::string& name, const v1::Matrix& real, const v1::Matrix& imag = {});
std::vector<Output::Column> bare_columns(const client::Matrix& numbers);
// Called x, y and any z, after the prefix.
std::vector<Output::Column> axis_columns(const client::Matrix& points,
                                         const std::string& prefix = "");
// N x N, or for a solid layers x N x N.
std::vector<Eigen::Index> grid_shape(Eigen::Index side, Eigen::Index count, Eigen::Index axes);
std::string facts_of(const std::string& operator_name);
// "boundary" or "cells".
std::string engine_name(v1::Engine engine);
Output with_engine(Output output, v1::Engine engine);

// In a table or CSV, the rows of the left factor come first, and then the columns of the right.
Output show_factors(const v1::GetDtnMatrixResponse& response);

}  // namespace dtn::cli

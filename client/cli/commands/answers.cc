#include "client/cli/commands/answers.h"

#include <fmt/format.h>

#include "client/cli/session.h"

namespace dtn::cli {
namespace {

using client::Matrix;
using Eigen::Index;
using Eigen::VectorXd;

std::string facts_of(const std::string& operator_name) {
  return fmt::format(R"({{"operator": "{}"}})", id_of(operator_name));
}

Output::Array whole(const std::string& name, const Matrix& numbers) {
  return {.name = name, .shape = {numbers.rows(), numbers.cols()}, .numbers = numbers};
}

std::vector<Output::Column> bare_columns(const Matrix& numbers) {
  std::vector<Output::Column> columns(numbers.cols());
  for (Index j = 0; j < numbers.cols(); ++j) columns[j].cells = VectorXd(numbers.col(j));
  return columns;
}

}  // namespace

Answers::Answers(const std::string& operator_name, Matrix points, std::optional<int> grid)
    : output_{.facts = facts_of(operator_name)}, points_(std::move(points)), grid_(grid) {
  if (points_.size() == 0) return;
  output_.columns = {{.name = "x", .cells = VectorXd(points_.col(0))},
                     {.name = "y", .cells = VectorXd(points_.col(1))}};
}

Answers& Answers::add(const v1::Field& field) {
  add_array("values", field.values());
  add_array("error_estimate", field.error_estimate());
  add_columns("value", "error_estimate");
  return *this;
}

Answers& Answers::add(const std::string& name, const v1::Field& field) {
  add_array(name, field.values());
  add_array(name + "_error_estimate", field.error_estimate());
  add_columns(name, name + "_error_estimate");
  return *this;
}

void Answers::add_array(const std::string& name, const v1::Matrix& message) {
  Output::Array array = whole(name, client::from_message(message));
  if (grid_) array.shape = {message.rows(), *grid_, *grid_};
  if (message.rows() == 1) array.shape.erase(array.shape.begin());
  output_.arrays.push_back(std::move(array));
}

void Answers::add_columns(const std::string& value_title, const std::string& error_title) {
  const Matrix& values = output_.arrays.end()[-2].numbers;
  const Matrix& errors = output_.arrays.back().numbers;
  for (Index i = 0; i < values.rows(); ++i) {
    const std::string suffix = values.rows() > 1 ? fmt::format("_{}", i + 1) : "";
    output_.columns.push_back({.name = value_title + suffix, .cells = VectorXd(values.row(i))});
    output_.columns.push_back({.name = error_title + suffix, .cells = VectorXd(errors.row(i))});
  }
}

Output Answers::finish() {
  if (points_.size() > 0) output_.arrays.push_back(whole("points", points_));
  if (grid_) output_.arrays.back().shape = {*grid_, *grid_, 2};
  return std::move(output_);
}

Output show_matrix(const std::string& operator_name, const v1::Field& matrix) {
  const client::Field field = client::from_message(matrix);
  return {.facts = facts_of(operator_name),
          .arrays = {whole("values", field.values), whole("error_estimate", field.error_estimate)},
          .columns = bare_columns(field.values)};
}

Output show_factors(const v1::GetDtnMatrixResponse& response) {
  const Matrix left = client::from_message(response.left());
  const Matrix right = client::from_message(response.right());
  Matrix stacked(left.rows() + right.cols(), left.cols());
  stacked << left, right.transpose();
  return {.facts = facts_of(response.operator_name()),
          .arrays = {whole("left", left), whole("right", right)},
          .columns = bare_columns(stacked)};
}

}  // namespace dtn::cli

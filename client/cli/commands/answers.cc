#include "client/cli/commands/answers.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include <fmt/format.h>

#include "client/cli/commands/datasets.h"
#include "client/cli/session.h"

namespace dtn::cli {

using client::Matrix;
using Eigen::Index;
using Eigen::VectorXd;

std::string engine_name(v1::Engine engine) {
  return absl::AsciiStrToLower(absl::StripPrefix(v1::Engine_Name(engine), "ENGINE_"));
}

Output with_engine(Output output, v1::Engine engine) {
  output.facts.insert(1, fmt::format(R"("engine": "{}", )", engine_name(engine)));
  return output;
}

std::string facts_of(const std::string& operator_name) {
  return fmt::format(R"({{"operator": "{}"}})", id_of(operator_name));
}

Output::Array whole(const std::string& name, const v1::Matrix& real, const v1::Matrix& imag) {
  return {.name = name,
          .shape = {real.rows(), real.cols()},
          .numbers = client::from_message(real),
          .imag = client::from_message(imag)};
}

std::vector<Output::Column> bare_columns(const Matrix& numbers) {
  std::vector<Output::Column> columns(numbers.cols());
  for (Index j = 0; j < numbers.cols(); ++j) columns[j].cells = VectorXd(numbers.col(j));
  return columns;
}

std::vector<Output::Column> axis_columns(const Matrix& points, const std::string& prefix) {
  std::vector<Output::Column> columns = bare_columns(points);
  for (char axis = 'x'; Output::Column & column : columns) column.name = prefix + axis++;
  return columns;
}

std::vector<Index> grid_shape(Index side, Index count, Index axes) {
  if (axes == 2) return {side, side};
  return {count / (side * side), side, side};
}

Answers::Answers(const std::string& operator_name, Matrix points, std::optional<int> grid)
    : output_{.facts = facts_of(operator_name)}, points_(std::move(points)), grid_(grid) {
  if (points_.size() > 0) output_.columns = axis_columns(points_);
}

Answers& Answers::add(const v1::Field& field) {
  add_array("values", field.values(), field.values_imag());
  add_array("error_estimate", field.error_estimate());
  add_columns("value", "error_estimate");
  return *this;
}

Answers& Answers::add(const std::string& name, const v1::Field& field) {
  add_array(name, field.values(), field.values_imag());
  add_array(name + "_error_estimate", field.error_estimate());
  add_columns(name, name + "_error_estimate");
  return *this;
}

void Answers::add_array(const std::string& name, const v1::Matrix& real, const v1::Matrix& imag) {
  Output::Array array = whole(name, real, imag);
  if (grid_) {
    array.shape = grid_shape(*grid_, points_.rows(), points_.cols());
    array.shape.insert(array.shape.begin(), real.rows());
  }
  if (real.rows() == 1) array.shape.erase(array.shape.begin());
  output_.arrays.push_back(std::move(array));
}

void Answers::add_columns(const std::string& value_title, const std::string& error_title) {
  const Matrix& values = output_.arrays.end()[-2].numbers;
  const Matrix& imag = output_.arrays.end()[-2].imag;
  const Matrix& errors = output_.arrays.back().numbers;
  for (Index i = 0; i < values.rows(); ++i) {
    const std::string suffix = values.rows() > 1 ? fmt::format("_{}", i + 1) : "";
    output_.columns.push_back({.name = value_title + suffix, .cells = VectorXd(values.row(i))});
    if (imag.size() > 0)
      output_.columns.push_back(
          {.name = fmt::format("{}_imag{}", value_title, suffix), .cells = VectorXd(imag.row(i))});
    output_.columns.push_back({.name = error_title + suffix, .cells = VectorXd(errors.row(i))});
  }
}

Output Answers::finish(const std::function<v1::Sketch()>& sketch, const std::string& quantity) {
  if (sketch) {
    output_.draw = [sketch, quantity, grid = grid_, points = points_,
                    values = Matrix(output_.arrays.front().numbers.row(0))] {
      return grid ? image_figure(sketch(), values, *grid, quantity)
                  : dot_figure(sketch(), points, values, quantity);
    };
  }
  if (points_.size() == 0) return std::move(output_);
  Dataset dataset =
      grid_ ? Dataset{.grid = grid_through(points_, *grid_)} : Dataset{.points = points_};
  for (const Output::Array& array : output_.arrays) dataset.fields.push_back(array.name);
  output_.locate = [dataset] { return dataset; };
  std::vector<Index> shape =
      grid_ ? grid_shape(*grid_, points_.rows(), points_.cols()) : std::vector{points_.rows()};
  shape.push_back(points_.cols());
  output_.arrays.push_back({.name = "points", .shape = shape, .numbers = points_});
  return std::move(output_);
}

Output show_matrix(const std::string& operator_name, const v1::Field& matrix) {
  Output output{.facts = facts_of(operator_name),
                .arrays = {whole("values", matrix.values(), matrix.values_imag()),
                           whole("error_estimate", matrix.error_estimate())}};
  output.columns = bare_columns(output.arrays.front().numbers);
  std::ranges::move(bare_columns(output.arrays.front().imag), std::back_inserter(output.columns));
  return output;
}

Output show_factors(const v1::GetDtnMatrixResponse& response) {
  Output output{.facts = facts_of(response.operator_name()),
                .arrays = {whole("left", response.left()), whole("right", response.right())}};
  const Matrix& left = output.arrays[0].numbers;
  Matrix stacked(left.rows() + response.right().cols(), left.cols());
  stacked << left, output.arrays[1].numbers.transpose();
  output.columns = bare_columns(stacked);
  return output;
}

}  // namespace dtn::cli

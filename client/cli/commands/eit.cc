#include "client/cli/commands/answers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/datasets.h"
#include "client/cli/commands/resources.h"
#include "client/cli/experiment.h"
#include "client/cli/failure.h"
#include "client/cli/files/disk.h"
#include "formats/mesh_file.h"

namespace dtn::cli {
namespace {

using client::from_message;
using client::Matrix;
using Eigen::VectorXd;

VectorXd flat(const Matrix& numbers) { return numbers.reshaped<Eigen::RowMajor>(); }

Output show_measurements(const v1::ForwardResponse& response, bool voltages) {
  const v1::Field& field = response.measurements();
  Output output{
      .facts = facts_of(response.operator_name()),
      .arrays = {whole(voltages ? "voltages" : "measurements", field.values(), field.values_imag()),
                 whole("error_estimate", field.error_estimate()),
                 whole("labels", response.labels())}};
  if (!voltages)
    output.arrays[0].shape = output.arrays[1].shape = {output.arrays[0].numbers.size()};
  const Matrix& labels = output.arrays[2].numbers;
  for (Eigen::Index j = 0;
       const char* name : {"drive", "source", "sink", "plus", "minus", "current"}) {
    const VectorXd column = labels.col(j++);
    if (!column.array().isNaN().all()) output.columns.push_back({.name = name, .cells = column});
  }
  output.columns.push_back({.name = "value", .cells = flat(output.arrays[0].numbers)});
  if (field.has_values_imag())
    output.columns.push_back({.name = "value_imag", .cells = flat(output.arrays[0].imag)});
  output.columns.push_back({.name = "error_estimate", .cells = flat(output.arrays[1].numbers)});
  return output;
}

Output show_batch(const v1::ForwardResponse& response) {
  Output output = show_matrix(response.operator_name(), response.measurements());
  output.arrays.front().name = "measurements";
  output.arrays.push_back(whole("labels", response.labels()));
  return output;
}

// Row by row, whatever its shape.
v1::Field read_vector(const std::string& file) {
  const Table table = read_table(disk(), file, {"values", "measurements", "voltages"});
  std::vector<Index> columns = table.data_columns();
  if (const std::optional<Index> named = table.find("value")) columns = {*named};
  table.require_numbers(columns);
  const auto row_of = [&](const Matrix& part) {
    return client::to_message(flat(part(Eigen::all, columns)).transpose());
  };
  v1::Field field;
  *field.mutable_values() = row_of(table.numbers);
  if (table.imag.size() > 0) *field.mutable_values_imag() = row_of(table.imag);
  if (const std::optional<Index> imag = table.find("value_imag")) {
    columns = {*imag};
    *field.mutable_values_imag() = row_of(table.numbers);
  }
  return field;
}

// 0 unless the Jacobian is by pixels or voxels.
int side_of_pixels(const v1::SensitivityRequest& request, const v1::Setup& setup) {
  if (request.by_case() != v1::SensitivityRequest::BY_NOT_SET) return request.pixels();
  const v1::Medium& given = request.experiment().medium();
  const bool replaces = given.has_conductivity() || given.has_conductivity_map();
  return (replaces ? given : setup.medium()).conductivity_map().pixels().cols();
}

}  // namespace

Output eit_forward(Session& session, const Arguments& arguments) {
  v1::ForwardRequest request;
  *request.mutable_experiment() = read_experiment(session, arguments, /*batch=*/true);
  for (const std::string& one : arguments.conductivities) {
    if (arguments.conductivities.size() > 1) *request.add_media() = read_medium(one);
  }
  request.set_labels(true);
  set_targets(arguments, request, session.setup_coordinates());
  const v1::ForwardResponse response = session.client().call(request);
  if (!request.media().empty()) return with_engine(show_batch(response), response.engine());
  if (!response.has_potential()) {
    const bool voltages = !arguments.currents.empty() && arguments.measurements.empty();
    return with_engine(show_measurements(response, voltages), response.engine());
  }
  Answers answers(response.operator_name(),
                  from_message(request.has_points() ? request.points() : response.points()),
                  arguments.grid);
  answers.add(response.potential());
  if (arguments.gradient) answers.add_gradient(response);
  return with_engine(answers.finish([&session] { return sketch_of_setup(session); },
                                    "Potential of the first drive"),
                     response.engine());
}

Output eit_sensitivity(Session& session, const Arguments& arguments) {
  v1::SensitivityRequest request;
  if (!arguments.at.empty())
    *request.mutable_points() = target_points(arguments, session.setup_coordinates());
  if (arguments.pixels) request.set_pixels(*arguments.pixels);
  if (!arguments.mesh.empty())
    *request.mutable_mesh() =
        read_mesh_file(disk(), arguments.mesh, session.setup_coordinates().unit);
  if (arguments.by_contact) request.set_contact_impedances(true);
  if (arguments.by_position) request.set_electrode_positions(true);
  if (arguments.by_inclusion) request.set_inclusion(*arguments.by_inclusion);
  if (!arguments.change.empty()) *request.mutable_change() = read_vector(arguments.change);
  if (!arguments.weights.empty()) *request.mutable_weights() = read_vector(arguments.weights);
  *request.mutable_experiment() = read_experiment(session, arguments);
  request.set_labels(true);
  const v1::SensitivityResponse response = session.client().call(request);
  Output output =
      with_engine(show_matrix(response.operator_name(), response.jacobian()), response.engine());
  output.arrays.push_back(whole("labels", response.labels()));
  if (response.has_parameters())
    output.arrays.push_back(whole("parameters", response.parameters()));
  if (request.product_case() != v1::SensitivityRequest::PRODUCT_NOT_SET)
    output.arrays[0].shape = output.arrays[1].shape = {output.arrays[0].numbers.size()};
  const int side = side_of_pixels(request, session.setup());
  if (side == 0 || request.has_change()) return output;
  output.locate = [&session, side, count = output.arrays.front().numbers.cols()] {
    return Dataset{.grid = image_grid(session, side, count),
                   .fields = {"values", "error_estimate"}};
  };
  output.draw = [&session, side, first = Matrix(output.arrays.front().numbers.row(0)),
                 title = request.has_weights() ? "Weighted sensitivity"
                                               : "Sensitivity of the first measurement"] {
    Figure figure = image_figure(sketch_of_setup(session), first, side, title);
    figure.map = Figure::Map::kDiverging;
    return figure;
  };
  return output;
}

}  // namespace dtn::cli

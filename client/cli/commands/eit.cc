#include <nlohmann/json.hpp>

#include "client/cli/commands/answers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/resources.h"
#include "client/cli/experiment.h"
#include "client/cli/failure.h"
#include "client/cli/files/disk.h"
#include "client/cli/measured.h"
#include "formats/mesh_file.h"

namespace dtn::cli {
namespace {

using client::from_message;
using client::Matrix;
using Eigen::VectorXd;

constexpr int kDefaultPixels = 64;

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

std::string complex_json(const std::string& name, const v1::Complex& number) {
  return fmt::format(R"("{}": {})", name, number.re()) +
         (number.im() == 0 ? "" : fmt::format(R"(, "{}_imag": {})", name, number.im()));
}

std::string background_json(const v1::FitBackgroundResponse& fit) {
  return fmt::format(
      R"({{"engine": "{}", "operator": "{}", {}, "conductivity_error_estimate": {}, {}, "misfit": {}, "measurements": {}}})",
      engine_name(fit.engine()), id_of(fit.operator_name()),
      complex_json("conductivity", fit.conductivity()), fit.conductivity_error_estimate(),
      complex_json("contact_impedance", fit.contact_impedance()), fit.misfit(), fit.measurements());
}

std::string image_remarks(const v1::ReconstructResponse& response, bool segmented) {
  const auto [least, most] = std::ranges::minmax(response.misfits());
  std::string remarks = fmt::format(
      "The misfit is {:.1f}% of the reference frame, and {}{:.1f}% of the change from it.\n",
      100 * response.background().misfit(),
      response.misfits_size() > 1 ? fmt::format("{:.1f}% to ", 100 * least) : "", 100 * most);
  for (int frame = 0; segmented && frame < response.misfits_size(); ++frame) {
    if (std::ranges::count(response.objects(), frame, &v1::ReconstructResponse::Object::frame) == 0)
      remarks += fmt::format("No objects were found in frame {}.\n", frame + 1);
  }
  return remarks;
}

Figure conductivity_figure(const v1::Sketch& sketch, const Matrix& image, bool segmented,
                           double misfit) {
  const Matrix signs = (image.array() == 1).select(-1, image / 2);
  const char* objects = image.isZero(0) ? "No objects" : "Objects";
  Figure figure =
      image_figure(sketch, segmented ? signs : image,
                   fmt::format("{} (misfit {:.1f}%)",
                               segmented ? objects : "Change in conductivity, S/m", 100 * misfit));
  figure.map = Figure::Map::kDiverging;
  if (segmented) figure.classes = {"resistive", "background", "conductive"};
  return figure;
}

// Its inclusion is as a setup file has it.
std::string object_json(const v1::ReconstructResponse::Object& object) {
  const auto& series = object.inclusion().curve().fourier();
  nlohmann::ordered_json axes;
  for (const auto& [name, terms] : {std::pair("cos", &series.cos()), {"sin", &series.sin()}}) {
    for (const v1::Point& term : *terms) {
      axes["x"][name].push_back(term.x());
      axes["y"][name].push_back(term.y());
    }
  }
  const v1::Complex& conductivity = object.inclusion().conductivity();
  const nlohmann::ordered_json inclusion{{"fourier", axes},
                                         {"conductivity", {conductivity.re(), conductivity.im()}}};
  return fmt::format(R"({{"frame": {}, "inclusion": {}}})", object.frame(), inclusion.dump());
}

}  // namespace

Output eit_forward(Session& session, const Arguments& arguments) {
  v1::ForwardRequest request;
  *request.mutable_experiment() = read_experiment(session, arguments, /*batch=*/true);
  for (const std::string& one : arguments.conductivities) {
    if (arguments.conductivities.size() > 1) *request.add_media() = read_medium(one);
  }
  request.set_labels(true);
  set_targets(arguments, request, session.length_unit());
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
  if (arguments.gradient)
    answers.add("gradient_x", response.gradient_x()).add("gradient_y", response.gradient_y());
  return with_engine(answers.finish([&session] { return sketch_of_setup(session); },
                                    "Potential of the first drive"),
                     response.engine());
}

Output eit_sensitivity(Session& session, const Arguments& arguments) {
  v1::SensitivityRequest request;
  if (!arguments.at.empty())
    *request.mutable_points() = target_points(arguments, session.length_unit());
  if (arguments.pixels) request.set_pixels(*arguments.pixels);
  if (!arguments.mesh.empty())
    *request.mutable_mesh() = read_mesh_file(disk(), arguments.mesh, session.length_unit());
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
  const bool own_pixels = request.by_case() == v1::SensitivityRequest::BY_NOT_SET &&
                          (request.experiment().medium().conductivity_map().has_pixels() ||
                           (arguments.conductivities.empty() &&
                            session.setup().medium().conductivity_map().has_pixels()));
  if ((!arguments.pixels && !own_pixels) || request.has_change()) return output;
  output.draw = [&session, first = Matrix(output.arrays.front().numbers.row(0)),
                 title = request.has_weights() ? "Weighted sensitivity"
                                               : "Sensitivity of the first measurement"] {
    Figure figure = image_figure(sketch_of_setup(session), first, title);
    figure.map = Figure::Map::kDiverging;
    return figure;
  };
  return output;
}

Output eit_fit(Session& session, const Arguments& arguments) {
  v1::FitBackgroundRequest request;
  *request.mutable_experiment() = read_experiment(session, arguments);
  *request.mutable_reference() = read_measured(session, arguments, request.experiment()).reference;
  const v1::FitBackgroundResponse fit = session.client().call(request);
  Output output{.facts = background_json(fit)};
  const auto add = [&](const std::string& name, double number) {
    output.columns.push_back({.name = name, .cells = VectorXd::Constant(1, number)});
    output.arrays.push_back({.name = name, .numbers = Matrix::Constant(1, 1, number)});
  };
  add("conductivity", fit.conductivity().re());
  if (fit.conductivity().im() != 0) add("conductivity_imag", fit.conductivity().im());
  add("conductivity_error_estimate", fit.conductivity_error_estimate());
  add("contact_impedance", fit.contact_impedance().re());
  add("misfit", fit.misfit());
  return output;
}

Output eit_image(Session& session, const Arguments& arguments) {
  v1::ReconstructRequest request;
  *request.mutable_experiment() = read_experiment(session, arguments);
  Measured measured = read_measured(session, arguments, request.experiment());
  *request.mutable_reference() = std::move(measured.reference);
  *request.mutable_frames() = std::move(measured.data);
  const int pixels = arguments.pixels.value_or(kDefaultPixels);
  if (pixels < 1) throw Failure("--pixels is {}; it must be at least 1", pixels);
  request.set_pixels(pixels);
  request.set_segment(arguments.segment);
  if (arguments.regularisation) request.set_regularisation(*arguments.regularisation);
  const v1::ReconstructResponse response = session.client().call(request);

  std::vector<std::string> objects;
  for (const auto& object : response.objects()) objects.push_back(object_json(object));
  const v1::Field& images = response.images();
  Output output{
      .facts = fmt::format(
          R"({{"background": {}, "regularisation": [{}], "misfit": [{}], "objects": [{}]}})",
          background_json(response.background()), fmt::join(response.regularisations(), ", "),
          fmt::join(response.misfits(), ", "), fmt::join(objects, ", ")),
      .arrays = {whole("values", images.values(), images.values_imag())},
      .remarks = image_remarks(response, arguments.segment)};
  if (images.has_error_estimate())
    output.arrays.push_back(whole("error_estimate", images.error_estimate()));
  for (Output::Array& array : output.arrays) {
    array.shape = {pixels, pixels};
    if (array.numbers.rows() > 1) array.shape.insert(array.shape.begin(), array.numbers.rows());
  }
  const Matrix& values = output.arrays.front().numbers;
  for (const Matrix* part : {&values, &std::as_const(output.arrays.front().imag)}) {
    if (part->size() == 0) continue;
    std::ranges::move(bare_columns(Matrix::Map(part->data(), part->size() / pixels, pixels)),
                      std::back_inserter(output.columns));
  }
  output.draw = [&session, first = Matrix(values.row(0)), segmented = arguments.segment,
                 misfit = response.misfits(0)] {
    return conductivity_figure(sketch_of_setup(session), first, segmented, misfit);
  };
  return output;
}

}  // namespace dtn::cli

#include "client/cli/commands/answers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/failure.h"
#include "client/cli/files/samples.h"
#include "client/cli/session.h"
#include "formats/eidors_model.h"
#include "formats/setup_file.h"

namespace dtn::cli {
namespace {

using client::from_message;

// The shape and the medium, if the command is about a setup, or a domain in JSON.
std::optional<v1::RegisterSetupRequest> body_of(Session& session, const Arguments& arguments) {
  if (session.about_a_file() && !formats::holds_eidors_model(disk(), arguments.subject)) {
    if (formats::extension_of(arguments.subject) != "json") return std::nullopt;
    const auto root = formats::JsonNode::read(disk(), arguments.subject);
    if (!root.is_object() || (!root.find("outer") && !root.find("conductivity")))
      return std::nullopt;
    auto body = formats::read_setup_file(disk(), arguments.subject, arguments.smooth);
    if (body.has_shape()) return body;
  }
  if (arguments.subject.starts_with("domains/")) return std::nullopt;
  try {
    v1::GetDomainRequest outline;
    outline.set_name(session.setup().domain());
    v1::RegisterSetupRequest body;
    *body.mutable_shape() = session.client().call(outline).shape();
    *body.mutable_medium() = session.setup().medium();
    return body;
  } catch (const client::Error& error) {
    if (error.reason() != v1::REASON_NOT_FOUND) throw;
    return std::nullopt;
  }
}

v1::TrigBasis trig_basis(Session& session, const Arguments& arguments) {
  v1::TrigBasis basis = arguments.trig;
  basis.set_engine(arguments.experiment.engine());
  if (!arguments.start.empty()) {
    const Matrix start = read_points({arguments.start});
    basis.mutable_start()->set_x(start(0, 0));
    basis.mutable_start()->set_y(start(0, 1));
  }
  std::optional<v1::RegisterSetupRequest> found = body_of(session, arguments);
  if (!found) return basis;
  v1::RegisterSetupRequest& body = *found;
  *basis.mutable_inclusions() = body.medium().inclusions().list();
  if (body.medium().has_conductivity())
    *basis.mutable_conductivity() = body.medium().conductivity();
  if (body.medium().has_conductivity_map())
    *basis.mutable_conductivity_map() = body.medium().conductivity_map();
  if (body.medium().has_mesh()) *basis.mutable_mesh() = body.medium().mesh();
  for (const v1::Curve& hole : body.shape().holes()) {
    v1::Inclusion& insulator = *basis.add_inclusions();
    *insulator.mutable_curve() = hole;
    insulator.mutable_conductivity()->set_re(0);
  }
  body.mutable_shape()->clear_holes();
  session.register_shape(body.shape());
  return basis;
}

}  // namespace

Output nodes(Session& session, const Arguments& /*arguments*/) {
  const v1::Operator op = session.ask(v1::GetOperatorRequest());
  const Matrix normals = from_message(op.normals());
  const Matrix weights = from_message(op.weights());
  Output output = Answers(op.name(), from_message(op.nodes())).finish();
  output.arrays.front().name = "nodes";
  output.arrays.push_back(
      {.name = "normals", .shape = {normals.rows(), normals.cols()}, .numbers = normals});
  output.arrays.push_back({.name = "weights", .shape = {weights.size()}, .numbers = weights});
  std::ranges::move(axis_columns(normals, "normal_"), std::back_inserter(output.columns));
  output.columns.push_back({.name = "weight", .cells = Eigen::VectorXd(weights.row(0))});
  output.locate = [points = output.arrays.front().numbers] {
    return Dataset{.points = points, .fields = {"weights"}};
  };
  output.draw = [&session, name = op.name()] {
    return sketch_figure(sketch_of_domain(session, name));
  };
  return output;
}

Output interior(Session& session, const Arguments& arguments) {
  v1::EvaluateInteriorRequest request;
  *request.mutable_data() = session.boundary_data();
  set_targets(arguments, request, session.domain_coordinates());
  return show_solution(session, arguments, request, session.ask(request));
}

Output flux(Session& session, const Arguments& arguments) {
  v1::ApplyDtnRequest request;
  *request.mutable_data() = session.boundary_data();
  const Coordinates coordinates = session.domain_coordinates();
  if (!arguments.at.empty()) *request.mutable_points() = target_points(arguments, coordinates);
  request.set_loop_totals(arguments.total);
  request.set_arc_lengths(coordinates.axes == 2);
  request.set_smoothing_window(arguments.smoothing_window);
  const v1::ApplyDtnResponse response = session.ask(request);
  const std::string& op = response.operator_name();
  if (arguments.total) {
    return Answers(op, from_message(response.loop_points())).add(response.loop_totals()).finish();
  }
  Output output = Answers(op, from_message(request.has_points()
                                               ? request.points()
                                               : session.ask(v1::GetOperatorRequest()).nodes()))
                      .add(response.flux())
                      .finish([&session] { return sketch_of_domain(session); }, "Outward flux");
  if (coordinates.axes == 3) return output;
  output.draw = [response] {
    return flux_figure(from_message(response.arc_lengths()),
                       from_message(response.flux().values()));
  };
  return output;
}

Output matrix(Session& session, const Arguments& arguments) {
  v1::GetDtnMatrixRequest request;
  request.set_factors(arguments.factors);
  request.set_neumann_to_dirichlet(arguments.neumann_to_dirichlet);
  if (arguments.basis == "trig") {
    *request.mutable_trig() = trig_basis(session, arguments);
  } else if (arguments.trig.modes() != 0 || !arguments.start.empty() ||
             arguments.experiment.engine() != v1::ENGINE_UNSPECIFIED) {
    throw Failure("--modes, --start and --engine need --basis trig");
  }
  if (!arguments.at.empty())
    *request.mutable_points() = target_points(arguments, session.domain_coordinates());
  const v1::GetDtnMatrixResponse response = session.ask(request);
  if (arguments.factors) return show_factors(response);
  Output output = show_matrix(response.operator_name(), response.matrix());
  return request.has_trig() ? with_engine(std::move(output), response.engine()) : output;
}

Output spectrum(Session& session, const Arguments& arguments) {
  v1::GetSpectrumRequest request;
  request.set_count(arguments.count);
  const v1::GetSpectrumResponse response = session.ask(request);
  return Answers(response.operator_name(), {}).add(response.eigenvalues()).finish();
}

}  // namespace dtn::cli

#include "dtn/operator.h"

#include <stdexcept>

namespace dtn::client {
namespace {

std::string registered(const Client& client, const v1::Shape& shape) {
  v1::RegisterDomainRequest request;
  *request.mutable_shape() = shape;
  return client.call(request).name();
}

v1::Condition condition_at(const Eigen::Vector2d& on_edge) {
  v1::Condition condition;
  condition.mutable_on_edge()->set_x(on_edge.x());
  condition.mutable_on_edge()->set_y(on_edge.y());
  return condition;
}

}  // namespace

v1::Shape polygon(const Matrix& vertices) {
  if (vertices.cols() != 2) throw std::invalid_argument("vertices need two columns, x and y");
  v1::Shape shape;
  for (const auto row : vertices.rowwise()) {
    auto& vertex = *shape.mutable_outer()->mutable_polygon()->add_vertices();
    vertex.set_x(row[0]);
    vertex.set_y(row[1]);
  }
  return shape;
}

v1::Shape sphere(const Eigen::Vector3d& center, double radius) {
  v1::Shape shape;
  v1::Surface::Sphere& ball = *shape.mutable_surface()->mutable_sphere();
  ball.mutable_center()->set_x(center.x());
  ball.mutable_center()->set_y(center.y());
  ball.mutable_center()->set_z(center.z());
  ball.set_radius(radius);
  return shape;
}

v1::Shape polyhedron(const Matrix& nodes, const Eigen::MatrixXi& elements) {
  v1::Shape shape;
  v1::Mesh& mesh = *shape.mutable_surface()->mutable_mesh();
  *mesh.mutable_nodes() = to_message(nodes);
  *(elements.cols() == 4 ? mesh.mutable_tetrahedra() : mesh.mutable_triangles()) =
      to_message(elements.cast<double>());
  return shape;
}

v1::Shape extruded(v1::Shape outline, double height) {
  outline.set_height(height);
  return outline;
}

v1::BoundaryData expressions(const std::vector<std::string>& texts) {
  v1::BoundaryData data;
  data.mutable_expressions()->Assign(texts.begin(), texts.end());
  return data;
}

v1::BoundaryData node_values(const Matrix& values) {
  v1::BoundaryData data;
  *data.mutable_values() = to_message(values);
  return data;
}

v1::BoundaryData samples(const Matrix& points, const Matrix& values) {
  v1::BoundaryData data = node_values(values);
  *data.mutable_sample_points() = to_message(points);
  return data;
}

v1::Condition dirichlet(const Eigen::Vector2d& on_edge, const std::string& formula) {
  v1::Condition condition = condition_at(on_edge);
  condition.set_dirichlet(formula);
  return condition;
}

v1::Condition neumann(const Eigen::Vector2d& on_edge, const std::string& formula) {
  return robin(on_edge, 0, formula);
}

v1::Condition robin(const Eigen::Vector2d& on_edge, double coefficient,
                    const std::string& formula) {
  v1::Condition condition = condition_at(on_edge);
  condition.set_robin(formula);
  condition.set_robin_coefficient(coefficient);
  return condition;
}

v1::BoundaryData with_conditions(v1::BoundaryData data,
                                 const std::vector<v1::Condition>& conditions) {
  data.mutable_conditions()->Add(conditions.begin(), conditions.end());
  return data;
}

v1::SourceData source_expressions(const std::vector<std::string>& texts) {
  v1::SourceData source;
  source.mutable_expressions()->Assign(texts.begin(), texts.end());
  return source;
}

v1::SourceData source_samples(const Matrix& points, const Matrix& values) {
  v1::SourceData source;
  *source.mutable_sample_points() = to_message(points);
  *source.mutable_values() = to_message(values);
  return source;
}

Operator::Operator(const Client& client, const v1::Shape& shape, const v1::TrainingOptions& options)
    : Operator(client, registered(client, shape), options) {}

Operator::Operator(const Client& client, const std::string& domain,
                   const v1::TrainingOptions& options)
    : client_(client) {
  v1::GetOperatorRequest query;
  query.set_domain(domain);
  *query.mutable_options() = options;
  description_ = client.call(std::move(query));
}

template <typename Request>
Request Operator::request() const {
  Request query;
  query.set_operator_name(description_.name());
  return query;
}

Field Operator::interior(v1::BoundaryData data, const Matrix& points) const {
  auto query = request<v1::EvaluateInteriorRequest>();
  *query.mutable_data() = std::move(data);
  *query.mutable_points() = to_message(points);
  return from_message(client_.call(std::move(query)).solution());
}

Field Operator::flux(v1::BoundaryData data, const Matrix& points) const {
  auto query = request<v1::ApplyDtnRequest>();
  *query.mutable_data() = std::move(data);
  if (points.cols() > 0) *query.mutable_points() = to_message(points);
  return from_message(client_.call(std::move(query)).flux());
}

Field Operator::matrix(const Matrix& points) const {
  auto query = request<v1::GetDtnMatrixRequest>();
  if (points.cols() > 0) *query.mutable_points() = to_message(points);
  return from_message(client_.call(std::move(query)).matrix());
}

Field Operator::neumann_to_dirichlet(const Matrix& points) const {
  auto query = request<v1::GetDtnMatrixRequest>();
  query.set_neumann_to_dirichlet(true);
  if (points.cols() > 0) *query.mutable_points() = to_message(points);
  return from_message(client_.call(std::move(query)).matrix());
}

Field Operator::spectrum(int count) const {
  auto query = request<v1::GetSpectrumRequest>();
  query.set_count(count);
  return from_message(client_.call(std::move(query)).eigenvalues());
}

Field Operator::poisson(v1::SourceData source, v1::BoundaryData data, const Matrix& points) const {
  auto query = request<v1::SolvePoissonRequest>();
  *query.mutable_source() = std::move(source);
  *query.mutable_data() = std::move(data);
  *query.mutable_points() = to_message(points);
  return from_message(client_.call(std::move(query)).solution());
}

}  // namespace dtn::client

// A trained operator on a server, with Eigen in and out. Points are matrices with a row (x, y) for
// each, or (x, y, z) for a solid. Answers have a row for each case and a column for each point.
// Safe to share between threads.
#pragma once

#include <string>
#include <vector>

#include "dtn/client.h"
#include "dtn/matrix.h"

namespace dtn::client {

v1::Shape polygon(const Matrix& vertices);
// Solids. The second has a row (x, y, z) for each node, and numbers them from 0 in rows of three
// for a closed surface, or of four for tetrahedra.
v1::Shape sphere(const Eigen::Vector3d& center, double radius);
v1::Shape polyhedron(const Matrix& nodes, const Eigen::MatrixXi& elements);
// From z = 0 up.
v1::Shape extruded(v1::Shape outline, double height);

// Boundary data, one case for each expression or row.
v1::BoundaryData expressions(const std::vector<std::string>& texts);
v1::BoundaryData node_values(const Matrix& values);
v1::BoundaryData samples(const Matrix& points, const Matrix& values);

// Conditions on the edge through a point, for BoundaryData::conditions: the formula, or if that is
// empty the data, gives u, ∂u/∂ν, or coefficient × u + ∂u/∂ν.
v1::Condition dirichlet(const Eigen::Vector2d& on_edge, const std::string& formula = "");
v1::Condition neumann(const Eigen::Vector2d& on_edge, const std::string& formula = "");
v1::Condition robin(const Eigen::Vector2d& on_edge, double coefficient,
                    const std::string& formula = "");
v1::BoundaryData with_conditions(v1::BoundaryData data,
                                 const std::vector<v1::Condition>& conditions);

// Source terms, likewise.
v1::SourceData source_expressions(const std::vector<std::string>& texts);
v1::SourceData source_samples(const Matrix& points, const Matrix& values);

class Operator {
 public:
  // Registers the shape, and trains its operator unless the server has it already.
  Operator(const Client& client, const v1::Shape& shape, const v1::TrainingOptions& options = {});
  // For a domain that is registered: "domains/{id or alias}".
  Operator(const Client& client, const std::string& domain,
           const v1::TrainingOptions& options = {});

  // Its name, training report, normals and weights.
  const v1::Operator& description() const { return description_; }
  Matrix nodes() const { return from_message(description_.nodes()); }

  Field interior(v1::BoundaryData data, const Matrix& points) const;
  // At the nodes, if no points are given.
  Field flux(v1::BoundaryData data, const Matrix& points = {}) const;
  // A row for each point or node, and a column for each node.
  Field matrix(const Matrix& points = {}) const;
  // Its inverse: from flux, less its mean, to the values with mean zero.
  Field neumann_to_dirichlet(const Matrix& points = {}) const;
  Field spectrum(int count) const;
  // The values of the solution of Δu = f.
  Field poisson(v1::SourceData source, v1::BoundaryData data, const Matrix& points) const;

 private:
  template <typename Request>
  Request request() const;

  Client client_;
  v1::Operator description_;
};

}  // namespace dtn::client

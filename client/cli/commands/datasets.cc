#include "client/cli/commands/datasets.h"

#include "client/cli/commands/figures.h"

namespace dtn::cli {
namespace {

using client::from_message;
using client::Matrix;
using Eigen::Index;
using Eigen::Vector3d;

// Returns the number of the first.
Index add_points(const Matrix& points, Dataset& dataset) {
  const Index first = dataset.points.rows();
  dataset.points.conservativeResize(first + points.rows(), points.cols());
  dataset.points.bottomRows(points.rows()) = points;
  return first;
}

void add_triangles(const v1::Mesh& mesh, bool inclusion, Dataset& dataset) {
  if (mesh.triangles().rows() == 0) return;
  const Index first = add_points(from_message(mesh.nodes()), dataset) - (mesh.one_based() ? 1 : 0);
  const Matrix triangles = from_message(mesh.triangles());
  for (const auto corners : triangles.rowwise()) {
    Dataset::Cell& cell = dataset.cells.emplace_back(Dataset::Cell{.inclusion = inclusion});
    for (const double node : corners) cell.points.push_back(first + static_cast<Index>(node));
  }
}

// One that never leaves its first point is that point.
void add_polyline(const v1::Matrix& message, Dataset::Cell cell, Dataset& dataset) {
  const Matrix points = from_message(message);
  const Index first = add_points(points, dataset);
  const bool moves = !(points.rowwise() - points.row(0)).isZero(0);
  for (Index k = first; k < first + (moves ? points.rows() - 1 : 1); ++k) {
    cell.points = moves ? std::vector{k, k + 1} : std::vector{k};
    dataset.cells.push_back(cell);
  }
}

}  // namespace

Dataset body_dataset(const v1::Sketch& sketch) {
  Dataset dataset;
  add_triangles(sketch.surface(), false, dataset);
  for (std::size_t k = 0; const int electrode : sketch.surface_electrodes())
    dataset.cells.at(k++).electrode = electrode;
  add_triangles(sketch.interfaces(), true, dataset);
  for (const v1::Matrix& loop : sketch.loops()) add_polyline(loop, {}, dataset);
  for (const v1::Matrix& loop : sketch.inclusions())
    add_polyline(loop, {.inclusion = true}, dataset);
  for (int number = 1; const v1::Matrix& electrode : sketch.electrodes())
    add_polyline(electrode, {.electrode = number++}, dataset);
  return dataset;
}

Dataset::Grid grid_through(const Matrix& points, Index side) {
  Dataset::Grid grid{side, points.rows() / (side * side), Vector3d::Zero(), Vector3d::Ones()};
  for (Index axis = 0; axis < points.cols(); ++axis) {
    grid.origin[axis] = points.col(axis).minCoeff();
    if (const Index steps = (axis == 2 ? grid.layers : side) - 1; steps > 0)
      grid.spacing[axis] =
          (points.col(axis).maxCoeff() - grid.origin[axis]) / static_cast<double>(steps);
  }
  return grid;
}

Dataset::Grid image_grid(Session& session, Index side, Index count) {
  const Index layers = count / (side * side);
  const auto corner = [](const v1::Point& point) {
    return Vector3d(point.x(), point.y(), point.z());
  };
  const auto grid_in = [&](const Vector3d& low, const Vector3d& size) -> Dataset::Grid {
    const Vector3d spacing =
        size.cwiseQuotient(Eigen::Vector3<Index>(side, side, layers).cast<double>());
    return {side, layers, low + spacing / 2, spacing};
  };
  if (session.setup_coordinates().axes == 3) {
    const v1::Sketch sketch = sketch_of_setup(session);
    return grid_in(corner(sketch.low()), corner(sketch.high()) - corner(sketch.low()));
  }
  v1::GetDomainRequest request;
  request.set_name(session.setup().domain());
  const v1::Domain domain = session.client().call(request);
  const Vector3d size =
      Vector3d::Constant((corner(domain.high()) - corner(domain.low())).maxCoeff());
  return grid_in((corner(domain.low()) + corner(domain.high()) - size) / 2, size);
}

}  // namespace dtn::cli

#include "core/eit/cells/solid_cells.h"
#include "core/geometry/locate.h"
#include "server/query/experiment.h"
#include "server/rpc/handlers.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"
#include "server/wire/solid.h"

namespace dtn::server {
namespace {

// Through every vertex on the way, and enough points between.
v1::Matrix polyline(const Domain& domain, const Loop& loop, double begin, double end) {
  const int steps = 2 + static_cast<int>(600 * (end - begin) / loop.length());
  std::vector<double> marks(steps + 1);
  for (int k = 0; k <= steps; ++k) marks[k] = begin + (end - begin) * k / steps;
  for (const Joint& joint : loop.joints())
    marks.push_back(std::min(end, begin + loop.wrapped(joint.place.s - begin)));
  std::ranges::sort(marks);
  marks.erase(std::ranges::unique(marks).begin(), marks.end());
  std::vector<Point> points(marks.size());
  std::ranges::transform(marks, points.begin(), [&](double s) { return loop.at(s).point; });
  return write_points(domain, points);
}

v1::Sketch plane_sketch(const Domain& domain, const LoadedSetup* setup) {
  v1::Sketch sketch;
  for (const Loop& loop : domain.loops())
    *sketch.add_loops() = polyline(domain, loop, 0, loop.length());
  if (setup == nullptr) return sketch;
  for (const Loop& loop : setup->inclusions->loops())
    *sketch.add_inclusions() = polyline(domain, loop, 0, loop.length());
  for (const auto& [loop, begin, end] : setup->electrodes.footprints)
    *sketch.add_electrodes() = polyline(domain, domain.loops()[loop], begin, end);
  return sketch;
}

// Each curved face becomes four flat ones.
v1::Mesh write_faces(const Solid& solid, const FittedMesh& mesh,
                     std::span<const BoundaryFace> faces) {
  static const Matrix quarters{{0, 3, 5, 3}, {3, 1, 4, 4}, {5, 4, 2, 5}};
  std::vector<Position> nodes;
  Matrix triangles(3, 4 * faces.size());
  for (Index k = 0; const auto& [cell, opposite, pad] : faces) {
    const CellShape shape = mesh.shape(cell);
    std::array corners{(opposite + 1) % 4, (opposite + 2) % 4, (opposite + 3) % 4};
    if ((shape.jacobian(shape.center()).determinant() > 0) == (opposite % 2 == 1))
      std::swap(corners[1], corners[2]);
    triangles.middleCols(4 * k++, 4) = quarters.array() + static_cast<double>(nodes.size());
    for (const int step : {0, 1}) {
      for (int i = 0; i < 3; ++i)
        nodes.push_back(shape.at(
            (Barycentric::Unit(corners.at(i)) + Barycentric::Unit(corners.at((i + step) % 3))) /
            2));
    }
  }
  v1::Mesh message;
  *message.mutable_nodes() = write_positions(solid, nodes);
  *message.mutable_triangles() = write_columns(triangles);
  return message;
}

v1::Sketch solid_sketch(const std::shared_ptr<const Solid>& solid, const LoadedSetup* setup) {
  const std::vector<Pad> pads = setup != nullptr ? setup->electrodes.pads : std::vector<Pad>();
  const Inclusions* inclusions = setup != nullptr ? setup->inclusions.get() : nullptr;
  const SolidCells cells(solid, pads, nullptr, 0);
  Simplices grid = cells.first_grid(nullptr);
  if (inclusions != nullptr) cells.resolve(grid, *inclusions);
  const auto [mesh, boundary, interfaces, shortfalls] = cells.clipped(grid, inclusions);
  v1::Sketch sketch;
  *sketch.mutable_surface() = write_faces(*solid, mesh, boundary);
  for (const BoundaryFace& face : boundary)
    sketch.mutable_surface_electrodes()->Resize(sketch.surface_electrodes_size() + 4, face.pad + 1);
  if (!interfaces.empty()) *sketch.mutable_interfaces() = write_faces(*solid, mesh, interfaces);
  for (const Pad& pad : pads) *sketch.add_electrodes() = write_positions(*solid, {&pad.center, 1});
  const Pixels whole(*solid, 1, 1);
  *sketch.mutable_low() = write_position(whole.at({0, 1, 0}), 3);
  *sketch.mutable_high() = write_position(whole.at({1, 0, 1}), 3);
  return sketch;
}

void add_operator(const Call& call, const std::string& name, v1::Sketch& sketch) {
  Selection selection(call, call.catalog.spec(id_in(kOperators, name)), false);
  const auto [sources, nodes] = selection.loaded<Loaded>().sketch();
  *sketch.mutable_sources() = write_positions(selection.body(), sources);
  if (!nodes.empty()) *sketch.mutable_nodes() = write_positions(selection.body(), nodes);
}

}  // namespace

v1::Sketch handle(const Call& call, const v1::GetSketchRequest& request) {
  const auto setup = request.has_setup() ? load_setup(call, request.setup()) : nullptr;
  const auto body =
      setup ? setup->spec->body : call.catalog.body(call.store.domains.resolve(request.domain()));
  const auto solid = std::dynamic_pointer_cast<const Solid>(body);
  v1::Sketch sketch =
      solid ? solid_sketch(solid, setup.get()) : plane_sketch(as_plane(*body), setup.get());
  if (!request.operator_name().empty()) add_operator(call, request.operator_name(), sketch);
  return sketch;
}

}  // namespace dtn::server

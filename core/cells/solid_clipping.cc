#include "core/cells/solid_clipping.h"

#include <map>
#include <numeric>

#include "core/cells/cutter.h"
#include "core/cells/polynomials.h"
#include "core/cells/solid_grid.h"
#include "core/checkpoint.h"
#include "core/error.h"

namespace dtn {
namespace {

// Each layer's thickness over that of the one before.
constexpr double kLayerRatio = 0.27;
// A rim that is out of place changes this many times the energy that the cell inside has beside it.
constexpr double kRimWeight = 2;
// In barycentric coordinates. Nearer to a face, a surface is taken to be the one that it stands
// for.
constexpr double kLeastIntrusion = 0.03;
// Between the faces at an edge that is worth layers.
constexpr double kSharpCosine = 0.7;
// A smaller share of a cell is not worth the estimate's work.
constexpr double kLeastMisplaced = 3e-5;

Barycentric side_center(int opposite) {
  return (Barycentric::Ones() - Barycentric::Unit(opposite)) / 3;
}

// Each with its lower vertex first.
std::array<std::array<int, 2>, 3> edges_of(std::array<int, 3> face) {
  std::ranges::sort(face);
  return {{{face[0], face[1]}, {face[0], face[2]}, {face[1], face[2]}}};
}

class SolidClipper {
 public:
  SolidClipper(const Simplices& grid, const SolidClipping& clipping)
      : clipping_(clipping),
        grid_(grid),
        cutter_(grid_, clipping.is_own_grid),
        shortfalls_(clipping.pads.size()) {}

  ClippedSolid run() {
    cut_body();
    cut_pads();
    for (std::uint64_t bit = 1; const auto& shell : clipping_.inclusions) {
      cut_shell(*shell);
      for (int cell = 0; cell < grid_.size(); ++cell)
        grid_.tags(cell).around |= cutter_.is_inside(cell) ? bit : 0;
      cutter_.smooth();
      bit <<= 1;
    }
    measure_gaps();
    if (!clipping_.is_own_grid) measure_intrusions(clipping_.solid.wall());
    for (const auto& shell : clipping_.inclusions) measure_intrusions(*shell);
    std::vector<Ends> singular = singular_edges();
    add_sharp_interfaces(singular);
    std::ranges::sort(singular);
    if (clipping_.layers > 0) lay_layers(singular);
    return fitted();
  }

 private:
  using Kind = Cutter::Kind;
  using Ends = std::array<int, 2>;

  void cut(const Sheet& sheet, Kind kind) {
    checkpoint();
    cutter_.cut(sheet, kind);
  }

  void cut_shell(const Shell& shell) {
    for (const Sheet& crease : shell.creases()) {
      if (is_resolved(crease, shell)) cut(crease, Kind::kCrease);
    }
    cut({.level = shell.level(), .bounds = shell.bounds()}, Kind::kSurface);
  }

  void cut_body() {
    const auto is_inside = [&](int cell) {
      return clipping_.is_own_grid || cutter_.is_inside(cell);
    };
    for (const LevelSet& lid : clipping_.solid.lids()) {
      cut({.level = lid, .bounds = bounds_around(Position::Zero(), kInfinity)}, Kind::kSurface);
      for (int cell = 0; cell < grid_.size(); ++cell)
        grid_.tags(cell).around |= is_inside(cell) ? 0 : 1;
    }
    if (!clipping_.is_own_grid) cut_shell(clipping_.solid.wall());
    grid_.keep([&](int cell) { return grid_.tags(cell).around == 0 && is_inside(cell); });
    if (grid_.size() == 0) throw Error(Fault::kGeometry, "the body is too thin for its size");
    cutter_.smooth();
  }

  void for_each_boundary_face(const auto& visit) const {
    for (int cell = 0; cell < grid_.size(); ++cell) {
      for (int k = 0; k < 4; ++k) {
        if (grid_.tags(cell).sides.at(k) != CurvedGrid::kInner) visit(cell, k);
      }
    }
  }

  void cut_pads() {
    std::vector<Bounds> boxes;
    for (const Pad& pad : clipping_.pads) {
      for (const Sheet& rim : pad.rims) cut(rim, Kind::kRim);
      boxes.push_back(pad.bounds());
    }
    cutter_.smooth();
    const BoxTree tree(boxes);
    for_each_boundary_face([&](int cell, int k) {
      const Position center = grid_.shape(grid_.corners(cell)).at(side_center(k));
      tree.for_each_meeting(Bounds(center), [&](int pad) {
        if (!(clipping_.pads[pad].beyond(center) < 0)) return;
        const int other =
            std::exchange(grid_.tags(cell).sides.at(k), static_cast<std::int16_t>(pad));
        if (other < 0) return;
        throw Error(Fault::kGeometry, "electrodes {} and {} overlap near {}",
                    std::min(pad, other) + 1, std::max(pad, other) + 1, to_string(center, 3));
      });
    });
  }

  int material(int cell) const {
    return grid_.tags(cell).around == 0 ? -1 : clipping_.uppermost(grid_.tags(cell).around);
  }

  bool is_interface(int cell, int k) const {
    if (clipping_.inclusions.empty() || grid_.tags(cell).sides.at(k) != CurvedGrid::kInner)
      return false;
    return material(grid_.beyond(cell, k)) != material(cell);
  }

  bool is_upper_side(int cell, int k) const {
    return is_interface(cell, k) && material(cell) > material(grid_.beyond(cell, k));
  }

  Position normal_of(const BoundaryFace& face) const {
    return grid_.shape(grid_.corners(face.cell))
        .side_normal(face.opposite, side_center(face.opposite));
  }

  // Of the surface that a face stands for, or null.
  const LevelSet* level_of(int cell, int k, const LevelSet& boundary) const {
    if (grid_.tags(cell).sides.at(k) != CurvedGrid::kInner)
      return clipping_.is_own_grid ? nullptr : &boundary;
    const std::array<int, 3> face = grid_.face(cell, k);
    const auto is_on_one = [&](int vertex) { return cutter_.is_on(vertex, Kind::kSurface); };
    return std::ranges::all_of(face, is_on_one) && is_interface(cell, k)
               ? cutter_.shared_level(face, Kind::kSurface)
               : nullptr;
  }

  // The volume between each face and the surface that it stands for. Within a face, gaps on the two
  // sides cancel in their effect.
  void measure_gaps() {
    const LevelSet boundary = [&](const Position& at) { return clipping_.solid.at(at); };
    const std::array rules{side_rule(3, 0, 3), side_rule(3, 1, 3), side_rule(3, 2, 3),
                           side_rule(3, 3, 3)};
    for (int cell = 0; cell < grid_.size(); ++cell) {
      for (int k = 0; k < 4; ++k) {
        const LevelSet* level = level_of(cell, k, boundary);
        if (level == nullptr) continue;
        const CellShape shape = grid_.shape(grid_.corners(cell));
        double gap = 0;
        for (std::size_t q = 0; const Barycentric& at : rules.at(k).points)
          gap += rules.at(k).weights[q++] * (*level)(shape.at(at)).height;
        grid_.tags(cell).misplaced += std::abs(gap) * shape.side_normal(k, side_center(k)).norm() /
                                      shape.measure(shape.center());
      }
    }
  }

  // A sheet that no face follows has next to no volume, and may yet block a cell or short it.
  void measure_intrusions(const Shell& shell) {
    const Bounds bounds = shell.bounds();
    for (int cell = 0; cell < grid_.size(); ++cell) {
      const Position center = grid_.straight().center(cell);
      const double reach = grid_.straight().diameter(cell) / 2;
      if (bounds.exteriorDistance(center) > reach) continue;
      const auto [height, normal] = shell.at(center);
      if (std::abs(height) > reach) continue;
      const CellShape shape = grid_.shape(grid_.corners(cell));
      const Position foot = center - height * normal;
      const Barycentric where = shape.locate(foot);
      if (where.minCoeff() > kLeastIntrusion && (shape.at(where) - foot).norm() < 1e-3 * reach &&
          std::abs(shell.at(foot).height) < 0.02 * reach)
        grid_.tags(cell).misplaced += 4 * where.minCoeff();
    }
  }

  void measure_rim_gap(const Ends& edge, const BoundaryFace& face, double area) {
    static const SimplexRule rule = simplex_rule(1, 3);
    const Pad& pad = clipping_.pads[face.pad];
    if (pad.rims.empty()) return;
    const auto [a, b] = edge;
    double gap = 0;
    for (std::size_t q = 0; q < rule.points.size(); ++q)
      gap += rule.weights[q] * pad.beyond(grid_.along(a, b, rule.points[q][0]));
    if (!std::isfinite(gap)) return;
    const double length = (grid_.vertex(a) - grid_.vertex(b)).norm();
    grid_.tags(face.cell).misplaced += kRimWeight * std::abs(gap * length) / area;
    shortfalls_[face.pad] -= area_beyond(pad, edge);
  }

  // Between a curved edge and the true rim. What runs across the rim encloses nothing.
  double area_beyond(const Pad& pad, const Ends& edge) const {
    constexpr int kSteps = 16;
    const auto at = [&](double step) { return grid_.along(edge[0], edge[1], step / kSteps); };
    double area = 0;
    for (int step = 0; step < kSteps; ++step) {
      const Position from = at(step);
      const Position to = at(step + 1);
      const double across = pad.beyond(to) - pad.beyond(from);
      area += pad.beyond(at(step + 0.5)) *
              std::sqrt(std::max(0.0, (to - from).squaredNorm() - across * across));
    }
    return std::isfinite(area) ? area : 0;
  }

  // A rim is harmless only on an edge that is convex and about square.
  std::vector<Ends> singular_edges() {
    std::map<Ends, BoundaryFace> open;
    std::vector<Ends> singular;
    for_each_boundary_face([&](int cell, int k) {
      const BoundaryFace own{cell, k, grid_.tags(cell).sides.at(k)};
      const std::array<int, 3> face = grid_.face(cell, k);
      for (int side = 0; side < 3; ++side) {
        const auto [a, b] = std::minmax(face.at(side), face.at((side + 1) % 3));
        const auto [entry, added] = open.try_emplace({a, b}, own);
        const BoundaryFace& other = entry->second;
        const bool is_rim = own.pad != other.pad;
        if (added || (!is_rim && cutter_.shared_level(entry->first, Kind::kCrease) == nullptr))
          continue;
        const Position normal = normal_of(other).normalized();
        const double cosine = normal.dot(normal_of(own).normalized());
        const bool is_convex =
            normal.dot(grid_.vertex(face.at((side + 2) % 3)) - grid_.vertex(a)) < 0;
        if (is_rim ? !is_convex || cosine > 0.2 : !is_convex && cosine < kSharpCosine)
          singular.push_back({a, b});
        if (is_rim) {
          const BoundaryFace& inner = own.pad > other.pad ? own : other;
          measure_rim_gap({a, b}, inner, normal_of(inner).norm());
        }
      }
    });
    return singular;
  }

  void add_sharp_interfaces(std::vector<Ends>& singular) const {
    std::map<Ends, Position> normals;
    for (int cell = 0; cell < grid_.size(); ++cell) {
      for (int k = 0; grid_.tags(cell).around != 0 && k < 4; ++k) {
        if (!is_upper_side(cell, k)) continue;
        for (const Ends& edge : edges_of(grid_.face(cell, k))) {
          if (cutter_.shared_level(edge, Kind::kCrease) == nullptr) continue;
          const Position normal = normal_of({cell, k}).normalized();
          if (normals.try_emplace(edge, normal).first->second.dot(normal) < kSharpCosine)
            singular.push_back(edge);
        }
      }
    }
  }

  // The edges that leave these vertices, each once, with the longest first.
  std::vector<Ends> edges_from(std::span<const int> vertices) const {
    std::vector<std::pair<double, Ends>> found;
    for (const int from : vertices) {
      for (const int cell : grid_.straight().star(from)) {
        for (const int to : grid_.corners(cell)) {
          if (to != from)
            found.push_back({-(grid_.vertex(to) - grid_.vertex(from)).norm(), {from, to}});
        }
      }
    }
    std::ranges::sort(found);
    found.erase(std::ranges::unique(found).begin(), found.end());
    std::vector<Ends> edges(found.size());
    std::ranges::transform(found, edges.begin(), &std::pair<double, Ends>::second);
    return edges;
  }

  // The field is singular across these edges and smooth along them, and so are the layers thin.
  void lay_layers(const std::vector<Ends>& singular) {
    std::vector<int> vertices;
    for (const Ends& edge : singular) vertices.insert(vertices.end(), edge.begin(), edge.end());
    std::ranges::sort(vertices);
    vertices.erase(std::ranges::unique(vertices).begin(), vertices.end());
    const auto is_singular = [&](int vertex) {
      return std::ranges::binary_search(vertices, vertex);
    };
    for (const Ends& edge : edges_from(vertices)) {
      if (edge[0] < edge[1] && is_singular(edge[1]) && !std::ranges::binary_search(singular, edge))
        grid_.split(edge[0], edge[1], 0.5);
    }
    for (int layer = 0; layer < clipping_.layers; ++layer) {
      for (const auto [from, to] : edges_from(vertices)) {
        if (!is_singular(to)) grid_.split(from, to, kLayerRatio);
      }
    }
  }

  ClippedSolid fitted() const {
    std::vector<int> order(grid_.size());
    std::iota(order.begin(), order.end(), 0);
    grid_.straight().put_in_order(order);
    ClippedSolid result{.mesh = {.dimension = 3}, .shortfalls = shortfalls_};
    FittedMesh& mesh = result.mesh;
    std::vector<int> numbers(grid_.straight().vertices().size(), -1);
    for (const int cell : order) {
      std::array<int, 4> corners = grid_.corners(cell);
      for (const int corner : corners) {
        if (numbers[corner] >= 0) continue;
        numbers[corner] = static_cast<int>(mesh.vertices.size());
        mesh.vertices.push_back(grid_.vertex(corner));
      }
      std::ranges::sort(corners, {}, [&](int corner) { return numbers[corner]; });
      const CurvedGrid::Tags& tags = grid_.tags(cell);
      for (int k = 0; k < 4; ++k) {
        const auto opposite = static_cast<int>(
            std::ranges::find(corners, grid_.corners(cell).at(k)) - corners.begin());
        if (tags.sides.at(k) != CurvedGrid::kInner)
          result.boundary.push_back({mesh.size(), opposite, tags.sides.at(k)});
        if (tags.around != 0 && is_upper_side(cell, k))
          result.interfaces.push_back({mesh.size(), opposite});
      }
      FittedMesh::Cell& added = mesh.cells.emplace_back();
      std::ranges::transform(corners, added.corners.begin(), [&](int v) { return numbers[v]; });
      added.owner = grid_.straight().cells()[cell].owner;
      added.inclusion = material(cell);
      added.parent = tags.parent;
      added.misplaced = tags.misplaced < kLeastMisplaced ? 0 : tags.misplaced;
      if (const CellShape shape = grid_.shape(corners); shape.curved) {
        added.bulges = static_cast<int>(mesh.bulges.size());
        mesh.bulges.push_back(shape.bulges);
      }
    }
    return result;
  }

  const SolidClipping& clipping_;
  CurvedGrid grid_;
  Cutter cutter_;
  std::vector<double> shortfalls_;
};

}  // namespace

Matrix face_mass(const FittedMesh& mesh, const Polynomials& polynomials, const BoundaryFace& face) {
  const CellShape shape = mesh.shape(face.cell);
  const auto& [rule, roots, mass] = polynomials.sides[face.opposite];
  const Vector areas = Vector::NullaryExpr(roots.cols(), [&, &points = rule.points](Index q) {
    return shape.side_normal(face.opposite, points[q]).norm();
  });
  return outer_product(roots * areas.asDiagonal(), roots);
}

ClippedSolid clip(const Simplices& grid, const SolidClipping& clipping) {
  return SolidClipper(grid, clipping).run();
}

}  // namespace dtn

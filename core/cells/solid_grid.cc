#include "core/cells/solid_grid.h"

namespace dtn {
namespace {

constexpr double kPlainCubes = 9;  // Along the diagonal of the bounds.
// Over a cell's diameter: how far a shell may sag from a chord. Then the finest cell for a shell's
// sake, over the diagonal of its bounds.
constexpr double kMostSag = 0.08;
constexpr double kFinestForShell = 0.025;
constexpr std::size_t kFewCreases = 24;
// How fast cells grow with their distance from a rim.
constexpr double kGrading = 3;
// A bisection leaves about this share of a cell's error.
constexpr double kBisectionGain = 0.5;
constexpr int kMostBisections = 3;

Simplex tetrahedron(std::array<Index, 4> corners, Index owner) {
  Simplex cell{.owner = static_cast<int>(owner)};
  std::ranges::transform(corners, cell.corners.begin(),
                         [](Index v) { return static_cast<int>(v); });
  return cell;
}

// Kuhn's six tetrahedra in each box that is near the solid. Bisection keeps them in three shapes. A
// collar of further boxes continues the outer ones, except beyond a prism's lids.
Simplices boxes_over(const Solid& solid, const Eigen::Array3i& counts,
                     const std::function<Position(const Eigen::Array3d&)>& at, bool owned) {
  const Eigen::Array3i collar(1, 1, solid.lids().empty() ? 1 : 0);
  const Eigen::Array3i sizes = counts + 2 * collar + 1;
  const Eigen::Array3i strides(1, sizes.x(), sizes.x() * sizes.y());
  std::vector<Position> vertices;
  std::vector<Simplex> cells;
  for (int corner = 0; corner < sizes.prod(); ++corner) {
    const Eigen::Array3i box =
        Eigen::Array3i(corner % sizes.x(), corner / sizes.x() % sizes.y(), corner / strides.z()) -
        collar;
    const Eigen::Array3d place = box.cast<double>();
    vertices.push_back(at(place));
    if ((box >= counts + collar).any() ||
        solid.height_above(at(place + 0.5)) > 0.6 * (at(place + 1) - at(place)).norm())
      continue;
    const Eigen::Array3i own = box.max(0).min(counts - 1);
    const int owner = owned ? (own.z() * counts.y() + own.y()) * counts.x() + own.x() : 0;
    std::array axes{0, 1, 2};
    do {
      const int second = corner + strides[axes[0]];
      cells.push_back({{corner, second, second + strides[axes[1]], corner + strides.sum()}, owner});
    } while (std::ranges::next_permutation(axes).found);
  }
  return {3, std::move(vertices), cells};
}

Simplices plain_grid(const Solid& solid) {
  const Bounds bounds = solid.extent();
  const Eigen::Array3d counts =
      (kPlainCubes / bounds.diagonal().norm() * bounds.sizes()).array().round().max(1);
  const auto at = [&](const Eigen::Array3d& place) -> Position {
    return bounds.min().array() + place / counts * bounds.sizes().array();
  };
  return boxes_over(solid, counts.cast<int>(), at, false);
}

// A collar of prisms continues the outer elements, so that they need only follow a curved boundary
// by their faces.
void add_collar(const Partition& mesh, std::vector<Position>& vertices,
                std::vector<Simplex>& cells) {
  std::vector<Position> normals(vertices.size(), Position::Zero());
  std::vector<double> reaches(vertices.size(), kInfinity);
  for (const auto& [face, cell] : mesh.rim()) {
    const Position normal =
        (vertices[face[1]] - vertices[face[0]]).cross(vertices[face[2]] - vertices[face[0]]);
    for (const Index corner : face) {
      normals[corner] += normal.normalized();
      reaches[corner] = std::min(reaches[corner], 0.4 * std::sqrt(normal.norm()));
    }
  }
  std::vector<Index> outer(vertices.size());
  for (std::size_t v = 0; v < outer.size(); ++v) {
    if (std::isinf(reaches[v])) continue;
    outer[v] = std::ssize(vertices);
    vertices.emplace_back(Position(vertices[v] + reaches[v] * normals[v].normalized()));
  }
  for (auto [face, cell] : mesh.rim()) {
    std::ranges::sort(face);
    const auto [a, b, c] = face;
    cells.insert(cells.end(), {tetrahedron({a, b, c, outer[c]}, cell),
                               tetrahedron({a, b, outer[b], outer[c]}, cell),
                               tetrahedron({a, outer[a], outer[b], outer[c]}, cell)});
  }
}

Simplices mesh_grid(const Partition& mesh, bool owned, bool with_collar) {
  std::vector<Position> vertices(mesh.vertices().begin(), mesh.vertices().end());
  std::vector<Simplex> cells;
  for (Index cell = 0; cell < mesh.size(); ++cell) {
    const std::span<const Index> own = mesh.corners(cell);
    cells.push_back(tetrahedron({own[0], own[1], own[2], own[3]}, owned ? cell : 0));
  }
  if (with_collar) add_collar(mesh, vertices, cells);
  return {3, std::move(vertices), cells};
}

Simplices with_owners(const Simplices& grid, const std::function<int(int cell)>& owner_of) {
  std::vector<Simplex> cells(grid.cells().begin(), grid.cells().end());
  for (int cell = 0; cell < std::ssize(cells); ++cell) cells[cell].owner = owner_of(cell);
  return {3, {grid.vertices().begin(), grid.vertices().end()}, cells};
}

// Along the planes between the voxels. A vertex that is very near one counts as on it.
Simplices sliced(Simplices grid, const Pixels& voxels) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto place = [&](int vertex) { return voxels.place_at(grid.vertices()[vertex])[axis]; };
    for (int plane = 1; plane < voxels.counts()[axis]; ++plane) {
      const auto crossing = [&](int cell) {
        const auto [low, high] = std::ranges::minmax(grid.corners(cell), {}, place);
        const bool crosses = place(low) < plane - 0.02 && place(high) > plane + 0.02;
        if (!crosses) return false;
        const double share = (plane - place(low)) / (place(high) - place(low));
        const Position& from = grid.vertices()[low];
        grid.split_edge(low, high, Position(from + share * (grid.vertices()[high] - from)));
        return true;
      };
      for (int cell = 0; cell < std::ssize(grid.cells()); ++cell) {
        while (crossing(cell)) continue;
      }
    }
  }
  return with_owners(grid, [&](int cell) { return voxels.slot_near(grid.center(cell)); });
}

double finest_for(const Shell& shell) { return kFinestForShell * shell.bounds().diagonal().norm(); }

// A thin layer with parallel sides does not, since it is cut as it is.
bool sags(const Simplices& grid, int cell, const Shell& shell) {
  std::array<Level, 4> levels{};
  const auto corner = [&](int k) { return grid.vertices()[grid.corners(cell)[k]]; };
  const double diameter = grid.diameter(cell);
  for (int i = 0; i < 4; ++i) {
    const Level& own = levels.at(i) = shell.at(corner(i));
    for (int j = 0; j < i; ++j) {
      const Level& other = levels.at(j);
      if (own.normal.dot(other.normal) < -0.99) continue;
      const double middle = shell.at((corner(i) + corner(j)) / 2).height;
      const auto [low, high] = std::minmax({own.height, other.height, middle});
      if (low < 0.15 * diameter && high > -0.15 * diameter &&
          std::abs(middle - (own.height + other.height) / 2) > kMostSag * diameter)
        return true;
    }
  }
  return false;
}

}  // namespace

bool has_own_grid(const Solid& solid, const Partition* partition) {
  return solid.elements() != nullptr &&
         (partition == nullptr || partition->pixels() || *partition == *solid.elements());
}

Simplices grid_over(const Solid& solid, const Partition* partition) {
  const Pixels* voxels =
      partition != nullptr && partition->pixels() ? &*partition->pixels() : nullptr;
  if (has_own_grid(solid, partition)) {
    Simplices grid = mesh_grid(*solid.elements(), partition != nullptr, false);
    return voxels != nullptr ? sliced(std::move(grid), *voxels) : grid;
  }
  const auto at = [&](const Eigen::Array3d& place) { return voxels->at(place); };
  Simplices grid = partition == nullptr ? plain_grid(solid)
                   : voxels != nullptr  ? boxes_over(solid, voxels->counts(), at, true)
                                        : mesh_grid(*partition, true, true);
  grid.bisect_around(solid, 2.2 * solid.extent().diagonal().norm() / kPlainCubes);
  resolve(grid, solid.wall());
  return grid;
}

bool is_resolved(const Sheet& crease, const Shell& shell) {
  return shell.creases().size() <= kFewCreases || crease.size >= 2 * finest_for(shell);
}

void resolve(Simplices& grid, const Shell& shell) {
  const Bounds bounds = shell.bounds();
  grid.bisect_while([&](int cell) {
    const double diameter = grid.diameter(cell);
    const Position center = grid.center(cell);
    if (diameter < finest_for(shell) || bounds.exteriorDistance(center) > 0.7 * diameter ||
        std::abs(shell.at(center).height) > 0.7 * diameter)
      return false;
    if (diameter > bounds.diagonal().norm() / 2) return true;
    double wanted = kInfinity;
    for (const Sheet& crease : shell.creases()) {
      if (is_resolved(crease, shell) && crease.bounds.exteriorDistance(center) < diameter &&
          crease.distance(center) < diameter)
        wanted = std::min(wanted, std::max(crease.size, 4 * finest_for(shell)));
    }
    return wanted < kInfinity ? diameter > wanted : sags(grid, cell, shell);
  });
}

void resolve(Simplices& grid, std::span<const Pad> pads) {
  std::vector<Sheet> curves;
  for (const Pad& pad : pads) {
    curves.insert(curves.end(), pad.rims.begin(), pad.rims.end());
    if (!pad.is_point()) continue;
    double apart = kInfinity;
    for (const Pad& other : pads) {
      if (&other != &pad) apart = std::min(apart, (other.center - pad.center).norm());
    }
    curves.push_back({.distance = pad.beyond, .bounds = Bounds(pad.center), .size = apart / 6});
  }
  grid.bisect_while([&](int cell) {
    const double diameter = grid.diameter(cell);
    const Position center = grid.center(cell);
    return std::ranges::any_of(curves, [&](const Sheet& curve) {
      const double near = diameter / 2 + (diameter - curve.size) / kGrading;
      return diameter > curve.size && curve.bounds.exteriorDistance(center) < near &&
             curve.distance(center) < near;
    });
  });
}

// Each cell is halved until its parts' errors are under one bar, which is as high as will do.
void refine_parents(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                    double allowed) {
  Eigen::ArrayXd errors = Eigen::ArrayXd::Zero(std::ssize(grid.cells()));
  for (int cell = 0; cell < mesh.size(); ++cell)
    errors[mesh.cells[cell].parent] += indicators[cell];
  const double wanted = std::clamp(0.95 * allowed, 0.35 * errors.sum(), 0.9 * errors.sum());
  const Eigen::ArrayXd logarithms = errors.max(1e-300).log() / std::log(2 / kBisectionGain);
  Eigen::ArrayXd bisections;
  for (double bar = logarithms.maxCoeff(), tries = 0; tries < 400; bar -= 0.05, ++tries) {
    bisections = (logarithms - bar).ceil().max(0).min(kMostBisections);
    if ((errors * (std::log(kBisectionGain) * bisections).exp()).sum() <= wanted) break;
  }
  Simplices finer = with_owners(grid, [](int cell) { return cell; });
  finer.bisect_while([&](int cell) {
    const int parent = finer.cells()[cell].owner;
    return bisections[parent] > 0 && std::abs(finer.determinant(cell) / grid.determinant(parent)) >
                                         1.01 * std::exp2(-bisections[parent]);
  });
  grid =
      with_owners(finer, [&](int cell) { return grid.cells()[finer.cells()[cell].owner].owner; });
}

}  // namespace dtn

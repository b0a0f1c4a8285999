#include "core/eit/pads.h"

#include <numeric>
#include <set>

#include "core/error.h"

namespace dtn {
namespace {

// In diameters of the solid.
constexpr double kLeastPad = 1e-4;
constexpr double kPadRounding = 1e-6;

// As seen from the middle of its points on a lattice: the outermost crossing along each ray.
Polygon section_of(const Solid& solid, double height) {
  constexpr int kSteps = 100;
  constexpr int kRays = 720;
  const auto is_inside = [&](Point point) {
    return solid.height_above(to_position(point, height)) < 0;
  };
  const Pixels lattice(solid, kSteps, 1);
  std::vector<Point> inner = to_points(lattice.centers());
  std::erase_if(inner, std::not_fn(is_inside));
  if (inner.empty())
    throw Error(Fault::kGeometry, "the body has no section at z = {} for a ring of electrodes",
                height);
  const Point mean = std::reduce(inner.begin(), inner.end()) / static_cast<double>(inner.size());
  const Point middle = is_inside(mean)
                           ? mean
                           : std::ranges::min(inner, {}, [&](Point p) { return length(p - mean); });
  Polygon section;
  for (int k = 0; k < kRays; ++k) {
    const Point way = std::polar(1.0, 2 * kPi * k / kRays);
    double far = 1.5 * kSteps * lattice.steps.x();
    double near = far;
    while (near > 0 && !is_inside(middle + near * way)) {
      far = near;
      const double free = solid.height_above(to_position(middle + near * way, height));
      near = std::max(0.0, near - std::max(free / 2, lattice.steps.x()));
    }
    for (int step = 0; step < 30; ++step)
      (is_inside(middle + (near + far) / 2 * way) ? near : far) = (near + far) / 2;
    section.vertices.push_back({middle + far * way});
  }
  return section;
}

Pad pad_on_nodes(const Solid& solid, std::span<const int> nodes, std::size_t number) {
  if (solid.elements() == nullptr)
    throw Error(Fault::kGeometry, "electrode {} has nodes, but the body has no tetrahedra", number);
  std::set<Index> own;
  for (const int node : nodes) {
    if (node < solid.first_node() || node - solid.first_node() >= std::ssize(solid.welds())) {
      throw Error(Fault::kData, "electrode {} names node {}, but they are numbered from {} to {}",
                  number, node, solid.first_node(), solid.welds().size() - 1 + solid.first_node());
    }
    own.insert(solid.welds()[node - solid.first_node()]);
  }
  const Facets& boundary = dynamic_cast<const Polyhedron&>(solid.wall()).facets();
  std::vector<int> facets;
  for (int t = 0; t < boundary.size(); ++t) {
    if (std::ranges::all_of(boundary.triangles[t], [&](Index v) { return own.contains(v); }))
      facets.push_back(t);
  }
  if (!facets.empty()) return Pad::of_facets(solid, std::move(facets));
  const Position& first = boundary.vertices[*own.begin()];
  if (own.size() == 1 && solid.height_above(first) > -kPadRounding * solid.diameter())
    return Pad::round(solid, first, 0);
  throw Error(Fault::kGeometry,
              "electrode {}, at {}, is off the surface: its nodes must make whole triangles of the "
              "mesh's boundary, or be a single node of it",
              number, solid.describe(first));
}

Pad pad_of_size(const Solid& solid, const SolidElectrode& electrode, std::size_t number) {
  const auto& [center, width, height, radius, nodes] = electrode;
  const auto fits = [&](double size, double most) {
    return size >= kLeastPad * solid.diameter() && size < most * solid.diameter();
  };
  const Position foot = solid.foot_of(center);
  if (width == 0 && height == 0 && (radius == 0 || fits(radius, 1)))
    return Pad::round(solid, foot, radius);
  if (radius != 0 || !fits(width, 10) || !fits(height, 2)) {
    throw Error(Fault::kGeometry,
                "electrode {} has the radius {}, the width {} and the height {}; on a solid give a "
                "radius, or a width and a height, from {:.3g} up to the body's size, or none for a "
                "point",
                number, radius, width, height, kLeastPad * solid.diameter());
  }
  if (const Domain* outline = solid.outline()) {
    const Place place = outline->nearest(outline->to_local(to_point(foot))).place;
    if (const double lap = outline->loops()[place.loop].length(); width >= lap) {
      throw Error(Fault::kGeometry,
                  "electrode {} has the width {}; it must be under {:.6g}, the length of its loop",
                  number, width, lap);
    }
  }
  Pad pad = Pad::rectangle(solid, foot, width, height);
  for (const Position& point : pad.rim_points) {
    if (std::abs(solid.height_above(point)) < 10 * kPadRounding * solid.diameter() &&
        (point - foot).norm() < std::hypot(width, height))
      continue;
    throw Error(Fault::kGeometry, "electrode {} reaches off the surface at {}; move or shrink it",
                number, solid.describe(point));
  }
  return pad;
}

void require_apart(const Solid& solid, std::span<const Pad> pads) {
  std::vector<Bounds> boxes(pads.size());
  std::ranges::transform(pads, boxes.begin(), &Pad::bounds);
  for (std::size_t j = 0; j < pads.size(); ++j) {
    std::vector<Position> points = pads[j].rim_points;
    points.push_back(pads[j].center);
    for (std::size_t i = 0; i < pads.size(); ++i) {
      if (i == j || boxes[i].exteriorDistance(boxes[j]) > kPadRounding * solid.diameter()) continue;
      const double gap = 2e-3 * std::sqrt(pads[i].area) + kPadRounding * solid.diameter();
      for (const Position& point : points) {
        if (pads[i].beyond(point) > gap) continue;
        throw Error(Fault::kGeometry, "electrodes {} and {} overlap or touch near {}",
                    std::min(i, j) + 1, std::max(i, j) + 1, solid.describe(point));
      }
    }
  }
}

}  // namespace

std::vector<Position> ring_around(const Solid& solid, double height, int count,
                                  std::optional<Point> first, bool clockwise) {
  if (!(height >= solid.extent().min().z() && height <= solid.extent().max().z())) {
    throw Error(
        Fault::kGeometry,
        "a ring of electrodes at z = {} is off the body, which reaches from {:.6g} to {:.6g}",
        height, solid.extent().min().z(), solid.extent().max().z());
  }
  std::optional<Domain> section;
  const Domain& outline = solid.outline() != nullptr
                              ? *solid.outline()
                              : section.emplace(Shape{section_of(solid, height)});
  std::vector<Position> centers;
  for (const Electrode& one : even_electrodes(outline, count, 0, first, clockwise))
    centers.push_back(to_position(one.center, height));
  return centers;
}

std::vector<Pad> place_electrodes(const Solid& solid, std::span<const SolidElectrode> electrodes) {
  require_electrode_count(std::ssize(electrodes));
  std::vector<Pad> pads(electrodes.size());
  std::vector<Position> centers(electrodes.size());
  for (std::size_t l = 0; l < pads.size(); ++l) {
    const std::vector<int>& nodes = electrodes[l].nodes;
    if (!nodes.empty()) pads[l] = pad_on_nodes(solid, nodes, l + 1);
    centers[l] = nodes.empty() ? electrodes[l].center : pads[l].center;
  }
  require_near_boundary(solid, centers);
  for (std::size_t l = 0; l < pads.size(); ++l) {
    if (electrodes[l].nodes.empty()) pads[l] = pad_of_size(solid, electrodes[l], l + 1);
  }
  require_apart(solid, pads);
  return pads;
}

}  // namespace dtn

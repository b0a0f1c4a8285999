#include "core/geometry/pad.h"

namespace dtn {
namespace {

constexpr int kRimPoints = 64;
// The largest cell beside a rim, over a round pad's radius or a square's side.
constexpr double kRimCell = 1.15;

// Coordinates on the boundary around a point: along the width, and up the height.
struct Chart {
  std::array<LevelSet, 2> axes;
  // How far a point is from the part of the boundary that they serve.
  std::function<double(const Position&)> off;
  std::function<Position(double, double)> place;
};

Chart tangent_chart(const Solid& solid, const Position& center, double reach) {
  const Position normal = solid.at(center).normal;
  const Position level = Position::UnitZ().cross(normal);
  const Position along = level.norm() < 1e-6 ? Position::UnitX() : level.normalized();
  const Position up = normal.cross(along);
  return {.axes = {plane_through(center, along), plane_through(center, up)},
          .off =
              [=, &solid](const Position& at) {
                const double depth = std::abs(normal.dot(at - center));
                const bool faces_away = depth > 1e-6 * reach && solid.at(at).normal.dot(normal) < 0;
                return faces_away ? depth : std::max(0.0, depth - reach);
              },
          .place =
              [=, &solid](double u, double v) {
                const Position flat = center + u * along + v * up;
                const std::array levels{plane_through(flat, along), plane_through(flat, up),
                                        LevelSet([&](const Position& at) { return solid.at(at); })};
                const std::array all{levels.data(), &levels[1], &levels[2]};
                return project(flat, all).value_or(flat);
              }};
}

Chart wall_chart(const Domain& outline, const Position& center, double u) {
  const Place middle = outline.nearest(outline.to_local(to_point(center))).place;
  const Loop& loop = outline.loops()[middle.loop];
  const auto projected = [&outline, &loop](const Position& at) {
    Projection projection;
    loop.approach(outline.to_local(to_point(at)), projection);
    return projection;
  };
  // The arc length wraps around opposite to `u`.
  const auto along = [=, &loop](const Position& at) {
    const Place place = projected(at).place;
    return Level{u + std::remainder(place.s - middle.s - u, loop.length()),
                 to_position(-turned_right(place.normal))};
  };
  return {.axes = {along, plane_through(center, Position::UnitZ())},
          .off = [=](const Position& at) { return std::abs(projected(at).height); },
          .place =
              [=, &outline, &loop](double s, double v) {
                return to_position(outline.to_user(loop.at(middle.s + s).point), center.z() + v);
              }};
}

// How far a point is beyond the sides of a rectangle, along each axis.
Eigen::Array2d excess(const Chart& chart, const Eigen::Array2d& halves, const Position& at) {
  return Eigen::Array2d(chart.axes[0](at).height, chart.axes[1](at).height).abs() - halves;
}

Sheet side_of(const Chart& chart, const Eigen::Array2d& halves, int axis, double offset) {
  const auto level = [=](const Position& at) {
    Level own = chart.axes.at(axis)(at);
    own.height -= offset;
    return own;
  };
  const auto distance = [=](const Position& at) {
    return std::hypot(level(at).height, std::max(0.0, excess(chart, halves, at)[1 - axis]),
                      chart.off(at));
  };
  // Along a narrow strip, the cut cells may be long.
  const double length = halves[1 - axis];
  const double half =
      std::clamp(std::min(length / 6, 20 * halves[axis]), halves.minCoeff(), length);
  return {.level = level, .distance = distance, .size = 2 * kRimCell * half};
}

}  // namespace

Bounds Pad::bounds() const {
  double reach = 0;
  for (const Position& point : rim_points) reach = std::max(reach, (point - center).norm());
  return bounds_around(center, 1.5 * reach + std::sqrt(area));
}

Pad Pad::round(const Solid& solid, const Position& center, double radius) {
  const LevelSet sphere = [=](const Position& at) {
    return Level{(at - center).norm() - radius, (at - center).normalized()};
  };
  Pad pad{.center = center, .area = kPi * radius * radius, .beyond = [=](const Position& at) {
            return sphere(at).height;
          }};
  if (radius == 0) {
    pad.rim_points = {center};
    return pad;
  }
  const auto distance = [=, &solid](const Position& at) {
    return std::hypot(sphere(at).height, solid.height_above(at));
  };
  pad.rims = {{sphere, distance, bounds_around(center, radius), kRimCell * radius}};
  const Position normal = solid.at(center).normal;
  for (int k = 0; k < kRimPoints; ++k) {
    Position way = Eigen::AngleAxisd(2 * kPi * k / kRimPoints, normal) * normal.unitOrthogonal();
    for (int step = 0; step < 8; ++step)
      way = (solid.foot_of(center + radius * way) - center).normalized();
    pad.rim_points.push_back(solid.foot_of(center + radius * way));
  }
  return pad;
}

Pad Pad::rectangle(const Solid& solid, const Position& center, double width, double height) {
  const Eigen::Array2d halves(width / 2, height / 2);
  const bool on_wall =
      solid.outline() != nullptr && solid.wall().at(center).height > -1e-9 * solid.diameter();
  const auto chart_at = [&](double u) {
    return on_wall ? wall_chart(*solid.outline(), center, u)
                   : tangent_chart(solid, center, halves.matrix().norm());
  };
  const Chart chart = chart_at(0);
  Pad pad{.center = center, .area = width * height};
  // Cells follow a curved boundary only nearly, but lie exactly in a lid.
  pad.beyond = [=, &solid](const Position& at) {
    const bool in_lid = std::ranges::any_of(solid.lids(), [&](const LevelSet& lid) {
      return std::abs(lid(at).height) < 1e-9 * solid.diameter();
    });
    const double off = chart.off(at);
    const bool is_elsewhere = on_wall ? in_lid || off > halves.minCoeff() / 2 : off > 0;
    const bool left_its_lid = !on_wall && solid.outline() != nullptr && !in_lid;
    return is_elsewhere || left_its_lid ? kInfinity : excess(chart, halves, at).maxCoeff();
  };
  for (int axis = 0; axis < 2; ++axis) {
    for (const double offset : {-halves[axis], halves[axis]}) {
      Sheet& side =
          pad.rims.emplace_back(side_of(chart_at(axis == 0 ? offset : 0), halves, axis, offset));
      // Close enough that a strip which crosses this one has some of them, or this has its own.
      const auto steps = static_cast<int>(
          std::clamp(4 * halves[1 - axis] / halves[axis], kRimPoints / 4.0, 2000.0));
      for (int k = 0; k <= steps; ++k) {
        const double along = halves[1 - axis] * (2.0 * k / steps - 1);
        side.bounds.extend(pad.rim_points.emplace_back(axis == 0 ? chart.place(offset, along)
                                                                 : chart.place(along, offset)));
      }
    }
  }
  return pad;
}

Pad Pad::of_facets(const Solid& solid, std::vector<int> facets) {
  const auto& wall = dynamic_cast<const Polyhedron&>(solid.wall());
  Pad pad{.center = Position::Zero()};
  Bounds bounds;
  for (const int facet : facets) {
    const double area = wall.facets().normal(facet).norm() / 2;
    pad.area += area;
    Position center = Position::Zero();
    for (int k = 0; k < 3; ++k) {
      center += wall.facets().corner(facet, k) / 3;
      bounds.extend(wall.facets().corner(facet, k));
    }
    pad.center += area * pad.rim_points.emplace_back(center);
  }
  pad.center = solid.foot_of(pad.center / pad.area);
  std::ranges::sort(facets);
  const double size = std::sqrt(pad.area);
  pad.beyond = [=, &wall, own = std::move(facets)](const Position& at) {
    const bool is_near = bounds.exteriorDistance(at) < size;
    return is_near && std::ranges::binary_search(own, wall.facet_near(at)) ? -size : size;
  };
  return pad;
}

}  // namespace dtn

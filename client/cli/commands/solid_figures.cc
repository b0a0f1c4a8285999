#include "client/cli/commands/solid_figures.h"

#include <fmt/format.h>

#include <Eigen/Geometry>
#include <algorithm>
#include <numeric>

namespace dtn::cli {
namespace {

using client::from_message;
using client::Matrix;
using Eigen::Index;
using Eigen::RowVector3d;

// A row for each corner.
using Triangle = Eigen::Matrix3d;

constexpr Index kMostSlices = 9;
constexpr Colour kGlass{0.76, 0.85, 0.94};
constexpr Colour kMetal{0.98, 0.76, 0.25};
constexpr Colour kFirstElectrode{0.4, 0.85, 0.5};
constexpr Colour kFarInk{0.4, 0.4, 0.42};
constexpr Colour kInclusion{0.85, 0.35, 0.4};

std::vector<Triangle> triangles_of(const v1::Mesh& mesh) {
  const Matrix nodes = from_message(mesh.nodes());
  const Matrix corners = from_message(mesh.triangles()).array() - (mesh.one_based() ? 1 : 0);
  std::vector<Triangle> triangles;
  for (const auto row : corners.rowwise())
    triangles.emplace_back(nodes(row.cast<int>().eval(), Eigen::all));
  return triangles;
}

// To the right, upwards and towards the eye, which is above the body, on the side of -y and +x.
Matrix in_view(const Matrix& points) {
  const Eigen::Vector3d eye = Eigen::Vector3d(0.5, -0.87, 0.55).normalized();
  const Eigen::Vector3d right = Eigen::Vector3d::UnitZ().cross(eye).normalized();
  return points * (Eigen::Matrix3d() << right, eye.cross(right), eye).finished();
}

RowVector3d normal_of(const Triangle& corners) {
  return (corners.row(1) - corners.row(0)).cross(corners.row(2) - corners.row(0)).normalized();
}

// Paints the far wall, then what is inside, and then the near wall, each from back to front.
class Scene {
 public:
  void add_wall(const Triangle& corners, int electrode) {
    const Triangle seen = in_view(corners);
    const bool near = normal_of(seen).z() > 0;
    const Colour colour = electrode == 0 ? kGlass : electrode == 1 ? kFirstElectrode : kMetal;
    add(near ? 2 : 0, seen, colour, electrode > 0 ? (near ? 1 : 0.6) : (near ? 0.5 : 0.35));
  }
  void add_interface(const Triangle& corners) { add(1, in_view(corners), kInclusion, 0.55); }

  std::vector<Figure::Facet> facets() && {
    std::ranges::sort(parts_, {}, &Part::order);
    std::vector<Figure::Facet> all(parts_.size());
    std::ranges::transform(parts_, all.begin(), &Part::facet);
    return all;
  }

 private:
  struct Part {
    std::pair<int, double> order;
    Figure::Facet facet;
  };

  void add(int pass, const Triangle& seen, Colour colour, double opacity) {
    const RowVector3d lamp = RowVector3d(-0.4, 0.6, 0.7).normalized();
    const double light = 0.68 + 0.32 * std::abs(normal_of(seen).dot(lamp));
    parts_.push_back({{pass, seen.col(2).sum()},
                      {seen.leftCols(2),
                       {light * colour.red, light * colour.green, light * colour.blue},
                       opacity}});
  }

  std::vector<Part> parts_;
};

// Whether any of the triangles, which are in view, lies between the point and the eye.
bool is_hidden(const RowVector3d& point, const std::vector<Triangle>& seen, double margin) {
  return std::ranges::any_of(seen, [&](const Triangle& corners) {
    const Triangle around = corners.rowwise() - point;
    const Eigen::Vector3d weights = around.col(0).cross(around.col(1));
    return weights.minCoeff() >= 0 && weights.dot(around.col(2)) > margin * weights.sum();
  });
}

// Three edges of the bounding box, which the body does not hide.
void add_box_edges(const Matrix& nodes, Figure& figure) {
  const RowVector3d low = nodes.colwise().minCoeff();
  const RowVector3d high = nodes.colwise().maxCoeff();
  const double gap = 0.07 * (high - low).maxCoeff();
  for (const int axis : {0, 1, 2}) {
    Matrix ends = low.replicate(2, 1);
    if (axis == 1) ends.col(0).setConstant(high.x());
    ends(1, axis) = high[axis];
    figure.series.push_back(
        {.points = in_view(ends).leftCols(2), .colour = kGrey, .line_width = 1});
    RowVector3d away = RowVector3d::Zero();
    away[axis == 0 ? 1 : 0] = axis == 1 ? gap : -gap;
    if (axis == 2) away.y() = -gap / 2;
    const auto note = [&](double share, const std::string& text) {
      const Matrix place = in_view((1 - share) * ends.row(0) + share * ends.row(1) + away);
      figure.notes.push_back({place(0), place(1), text});
    };
    note(0.02, fmt::format("{:.3g}", low[axis]));
    note(0.5, std::string(1, "xyz"[axis]));
    note(0.98, fmt::format("{:.3g}", high[axis]));
  }
}

void add_electrode_numbers(const v1::Sketch& sketch, std::vector<Triangle> walls, double size,
                           Figure& figure) {
  for (Triangle& corners : walls) corners = in_view(corners);
  for (int number = 1; const v1::Matrix& center : sketch.electrodes()) {
    RowVector3d place = in_view(from_message(center));
    const Colour ink = is_hidden(place, walls, 0.03 * size) ? kFarInk : kBlack;
    if (std::ranges::count(sketch.surface_electrodes(), number) == 0) {
      figure.series.push_back({.points = place.head(2), .colour = number == 1 ? kGreen : ink});
      place.y() += 0.035 * size;
    }
    figure.notes.push_back({place.x(), place.y(), std::to_string(number++), ink});
  }
}

// Its segments have a row of NaN between them.
Matrix section_at(const std::vector<Triangle>& triangles, double z) {
  std::vector<double> path;
  for (const Triangle& corners : triangles) {
    const std::size_t before = path.size();
    for (int k = 0; k < 3; ++k) {
      const RowVector3d a = corners.row(k);
      const RowVector3d b = corners.row((k + 1) % 3);
      if ((a.z() < z) == (b.z() < z)) continue;
      const RowVector3d crossing = a + (z - a.z()) / (b.z() - a.z()) * (b - a);
      path.insert(path.end(), {crossing.x(), crossing.y()});
    }
    if (path.size() > before) path.insert(path.end(), {NAN, NAN});
  }
  return Matrix::Map(path.data(), std::ssize(path) / 2, 2);
}

std::vector<Index> layers_to_show(const Matrix& layers) {
  const Index count = std::min(layers.rows(), kMostSlices);
  std::vector<Index> shown(count);
  for (Index k = 0; k < count; ++k) shown[k] = (2 * k + 1) * layers.rows() / (2 * count);
  Index strongest = 0;
  const Matrix sizes = layers.array().isFinite().select(layers.cwiseAbs(), 0);
  sizes.rowwise().maxCoeff().maxCoeff(&strongest);
  *std::ranges::min_element(shown, {}, [&](Index layer) { return std::abs(layer - strongest); }) =
      strongest;
  return shown;
}

// Each stands in the slice that is nearest to it.
void mark_electrodes(const v1::Sketch& sketch, const Eigen::ArrayXd& heights, Figure& figure) {
  for (int number = 1; const v1::Matrix& message : sketch.electrodes()) {
    const RowVector3d center = from_message(message);
    Index nearest = 0;
    (heights - center.z()).abs().minCoeff(&nearest);
    Figure& slice = figure.panels[nearest];
    const Eigen::RowVector2d outward = center.head(2) - slice.bounds.colwise().mean();
    const Eigen::RowVector2d place =
        center.head(2) + 0.065 * (slice.bounds(1, 0) - slice.bounds(0, 0)) * outward.normalized();
    slice.series.push_back({.points = center.head(2),
                            .colour = number == 1 ? kGreen : kBlack,
                            .dot_radius = number == 1 ? 3.5 : 2.5});
    slice.notes.push_back({place.x(), place.y(), std::to_string(number++)});
  }
}

}  // namespace

Figure body_figure(const v1::Sketch& sketch) {
  const std::vector<Triangle> walls = triangles_of(sketch.surface());
  Scene scene;
  for (int k = 0; k < std::ssize(walls); ++k)
    scene.add_wall(walls[k],
                   k < sketch.surface_electrodes_size() ? sketch.surface_electrodes(k) : 0);
  for (const Triangle& corners : triangles_of(sketch.interfaces())) scene.add_interface(corners);
  const Matrix nodes = from_message(sketch.surface().nodes());
  Figure figure{.has_axes = false, .facets = std::move(scene).facets()};
  add_box_edges(nodes, figure);
  add_electrode_numbers(
      sketch, walls, (nodes.colwise().maxCoeff() - nodes.colwise().minCoeff()).maxCoeff(), figure);
  const auto add_dots = [&](const v1::Matrix& points, Colour colour, const char* label) {
    if (points.rows() == 0) return;
    figure.series.push_back({.points = in_view(from_message(points)).leftCols(2),
                             .colour = colour,
                             .line_width = 0,
                             .label = label});
  };
  add_dots(sketch.sources(), kOrange, "sources");
  add_dots(sketch.nodes(), kBlue, "nodes");
  return figure;
}

// Those beyond the body's middle are smaller.
Figure cloud_figure(const v1::Sketch& sketch, const Matrix& points, const Matrix& values) {
  Figure figure = body_figure(sketch);
  const Matrix seen = in_view(points);
  const Eigen::VectorXd depths = in_view(from_message(sketch.surface().nodes())).col(2);
  const double middle = std::midpoint(depths.minCoeff(), depths.maxCoeff());
  std::vector<Index> order(points.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](Index k) { return seen(k, 2); });
  for (const bool near : {false, true}) {
    std::vector<Index> half = order;
    std::erase_if(half, [&](Index k) { return (seen(k, 2) >= middle) != near; });
    figure.series.push_back({.points = seen(half, Eigen::seqN(0, 2)),
                             .line_width = 0,
                             .values = values(0, half),
                             .dot_radius = near ? 6.0 : 3.0});
  }
  return figure;
}

Figure slices_figure(const v1::Sketch& sketch, const Matrix& values, Index side) {
  const Matrix layers = Matrix::Map(values.data(), values.size() / (side * side), side * side);
  const std::vector<Index> shown = layers_to_show(layers);
  const std::vector<Triangle> walls = triangles_of(sketch.surface());
  const std::vector<Triangle> interfaces = triangles_of(sketch.interfaces());
  const v1::Point& low = sketch.low();
  const v1::Point& high = sketch.high();
  Figure figure{.extremes = values};
  Eigen::ArrayXd heights(shown.size());
  for (Index k = 0; const Index layer : shown) {
    const double z = heights[k++] = std::lerp(
        low.z(), high.z(), (static_cast<double>(layer) + 0.5) / static_cast<double>(layers.rows()));
    figure.panels.push_back(
        {.title = fmt::format("z = {:.4g}", std::abs(z) < 1e-9 * (high.z() - low.z()) ? 0 : z),
         .series = {{.points = section_at(walls, z), .colour = kBlack, .line_width = 1},
                    {.points = section_at(interfaces, z), .colour = kGrey, .line_width = 1}},
         .bounds = Matrix{{low.x(), low.y()}, {high.x(), high.y()}},
         .image = Matrix::Map(&layers(layer, 0), side, side),
         .layer = layer});
  }
  mark_electrodes(sketch, heights, figure);
  return figure;
}

}  // namespace dtn::cli

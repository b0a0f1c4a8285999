#include "core/eit/cells.h"

#include <unordered_map>

#include "core/error.h"

namespace dtn {

// Sides often run along the boundary or end on an electrode. Moving all of them outwards by a hair,
// and askew, leaves no such ties to break.
Cells::Cells(const Domain& domain, std::vector<Point> vertices, std::vector<Index> corners,
             int sides)
    : vertices_(std::move(vertices)), corners_(std::move(corners)), sides_(sides), boxes_(size()) {
  const Point center = domain.bounds().center() + domain.diameter() * Point(0.00173, 0.00291);
  for (Point& vertex : vertices_) vertex += Point(1e-8, 1.3e-11) * (vertex - center);
  std::unordered_map<Index, std::size_t> open;
  const Index count = std::ssize(vertices_);
  for (Index cell = 0; cell < size(); ++cell) {
    for (int k = 0; k < sides; ++k) {
      const Index from = corners_[cell * sides + k];
      const Index to = corners_[cell * sides + (k + 1) % sides];
      boxes_[cell].include(vertices_[from]);
      if (const auto twin = open.extract(to * count + from)) {
        borders_[twin.mapped()].right = cell;
      } else {
        open[from * count + to] = borders_.size();
        borders_.push_back({.from = vertices_[from], .to = vertices_[to], .left = cell});
      }
    }
  }
}

Cells Cells::pixels(const Domain& domain, int count) {
  const Point extent = domain.bounds().high - domain.bounds().low;
  const double pitch = std::max(extent.real(), extent.imag()) / count;
  std::vector<Point> vertices;
  std::vector<Index> corners;
  for (int row = 0; row <= count; ++row) {
    for (int column = 0; column <= count; ++column) {
      const Index top_left = std::ssize(vertices);
      vertices.push_back(domain.bounds().center() +
                         pitch * Point(column - count / 2.0, count / 2.0 - row));
      if (row < count && column < count)
        corners.insert(corners.end(),
                       {top_left, top_left + count + 1, top_left + count + 2, top_left + 1});
    }
  }
  return {domain, std::move(vertices), std::move(corners), 4};
}

Cells Cells::triangles(const Domain& domain, std::span<const Point> vertices,
                       const Matrix& triangles, int first) {
  if (triangles.rows() != 3)
    throw Error(Fault::kData, "a triangle has {} numbers; it needs three", triangles.rows());
  std::vector<Point> local;
  for (const Point vertex : vertices) {
    local.push_back(domain.to_local(vertex));
    if (length(local.back() - domain.bounds().center()) < 100 * domain.diameter()) continue;
    throw Error(Fault::kPoint,
                "mesh node {} at {} is nowhere near the body; check the mesh's units",
                local.size() - 1 + first, to_string(vertex));
  }
  std::vector<Index> corners;
  for (Index cell = 0; cell < triangles.cols(); ++cell) {
    for (const double number : triangles.col(cell)) {
      if (!(number >= first && number < static_cast<double>(first + local.size()) &&
            number == std::floor(number))) {
        throw Error(Fault::kData, "triangle {} names node {}, but they are numbered from {} to {}",
                    cell + first, number, first, local.size() - 1 + first);
      }
      corners.push_back(static_cast<Index>(number) - first);
    }
    const std::span<Index> own = std::span(corners).last(3);
    const double area = cross(local[own[1]] - local[own[0]], local[own[2]] - local[own[0]]);
    if (area == 0) throw Error(Fault::kData, "triangle {} has no area", cell + first);
    if (area < 0) std::swap(own[1], own[2]);
  }
  return {domain, std::move(local), std::move(corners), 3};
}

Point Cells::center(Index cell) const {
  Point sum = 0;
  for (int k = 0; k < sides_; ++k) sum += vertices_[corners_[cell * sides_ + k]];
  return sum / static_cast<double>(sides_);
}

std::vector<Index> Cells::containing(Point point) const {
  std::vector<Index> found;
  for (Index cell = 0; cell < size(); ++cell) {
    const Box& box = boxes_[cell];
    bool within = point.imag() >= box.low.imag() && point.imag() <= box.high.imag();
    for (int k = 0; within && k < sides_; ++k) {
      const Point from = vertices_[corners_[cell * sides_ + k]];
      within =
          cross(vertices_[corners_[cell * sides_ + (k + 1) % sides_]] - from, point - from) > 0;
    }
    if (within) found.push_back(cell);
  }
  return found;
}

}  // namespace dtn

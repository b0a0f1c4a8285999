#include "core/geometry/partition.h"

#include <map>
#include <unordered_map>

#include "core/error.h"

namespace dtn {

Partition::Partition(std::vector<Point> vertices, std::vector<Index> corners, int sides, int first)
    : vertices_(std::move(vertices)), corners_(std::move(corners)), sides_(sides), first_(first) {
  std::unordered_map<Index, std::size_t> open;
  std::vector<Box> boxes;
  const Index count = std::ssize(vertices_);
  for (Index cell = 0; cell < size(); ++cell) {
    boxes.push_back(box(cell));
    for (int k = 0; k < sides; ++k) {
      const Index from = corners_[cell * sides + k];
      const Index to = corners_[cell * sides + (k + 1) % sides];
      if (const auto twin = open.extract(to * count + from)) {
        borders_[twin.mapped()].right = cell;
      } else {
        open[from * count + to] = borders_.size();
        borders_.push_back({.from = from, .to = to, .left = cell});
      }
    }
  }
  tree_ = BoxTree(boxes);
}

Partition Partition::pixels(const Domain& domain, int count) {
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
  return {std::move(vertices), std::move(corners), 4, 0};
}

Partition Partition::triangles(const Domain& domain, std::span<const Point> vertices,
                               const Matrix& triangles, int first) {
  if (triangles.rows() != 3)
    throw Error(Fault::kData, "a triangle has {} numbers; it needs three", triangles.rows());
  std::vector<Point> local;
  std::map<std::pair<double, double>, Index> distinct;
  std::vector<Index> welded;
  for (const Point vertex : vertices) {
    local.push_back(domain.to_local(vertex));
    if (!(length(local.back() - domain.bounds().center()) < 100 * domain.diameter())) {
      throw Error(Fault::kPoint,
                  "mesh node {} at {} is nowhere near the body; check the mesh's units",
                  local.size() - 1 + first, to_string(vertex));
    }
    welded.push_back(
        distinct.try_emplace({vertex.real(), vertex.imag()}, std::ssize(welded)).first->second);
  }
  std::vector<Index> corners;
  for (Index cell = 0; cell < triangles.cols(); ++cell) {
    for (const double number : triangles.col(cell)) {
      if (!(number >= first && number < static_cast<double>(first + local.size()) &&
            number == std::floor(number))) {
        throw Error(Fault::kData, "triangle {} names node {}, but they are numbered from {} to {}",
                    cell + first, number, first, local.size() - 1 + first);
      }
      corners.push_back(welded[static_cast<Index>(number) - first]);
    }
    const std::span<Index> own = std::span(corners).last(3);
    const double area = cross(local[own[1]] - local[own[0]], local[own[2]] - local[own[0]]);
    if (area == 0) throw Error(Fault::kData, "triangle {} has no area", cell + first);
    if (area < 0) std::swap(own[1], own[2]);
  }
  return {std::move(local), std::move(corners), 3, first};
}

Box Partition::box(Index cell) const {
  Box result;
  for (const Index corner : corners(cell)) result.include(vertices_[corner]);
  return result;
}

Point Partition::center(Index cell) const {
  Point sum = 0;
  for (const Index corner : corners(cell)) sum += vertices_[corner];
  return sum / static_cast<double>(sides_);
}

std::vector<Index> Partition::containing(Point point) const {
  std::vector<Index> found;
  tree_.for_each_meeting(Box::around(point), [&](Index cell) {
    Point from = vertices_[corners(cell).back()];
    for (const Index corner : corners(cell)) {
      if (cross(vertices_[corner] - from, point - from) < 0) return;
      from = vertices_[corner];
    }
    found.push_back(cell);
  });
  return found;
}

std::string Partition::name(Index cell) const {
  if (sides_ == 3) return fmt::format("element {}", cell + first_);
  const Index side = std::lround(std::sqrt(size()));
  return fmt::format("the pixel in row {} and column {} (from 0)", cell / side, cell % side);
}

std::size_t Partition::bytes() const {
  return vertices().size_bytes() + corners_.size() * sizeof(Index) + borders().size_bytes() +
         tree_.bytes();
}

}  // namespace dtn

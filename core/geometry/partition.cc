#include "core/geometry/partition.h"

#include <unordered_map>

#include "core/error.h"

namespace dtn {

Partition::Partition(const Pixels& pixels)
    : dimension_(pixels.dimension), corners_each_(1 << dimension_), pixels_(pixels) {
  const Index across = pixels.side + 1;
  for (int layer = 0; layer <= (dimension_ == 3 ? pixels.layers : 0); ++layer) {
    for (int row = 0; row < across; ++row) {
      for (int column = 0; column < across; ++column)
        vertices_.push_back(pixels.at(Eigen::Array3i(column, row, layer).cast<double>()));
    }
  }
  for (Index slot = 0; slot < pixels.size(); ++slot) {
    const Eigen::Array3i place = pixels.place_of(slot);
    for (Index layer = place.z(); layer < place.z() + dimension_ - 1; ++layer) {
      const Index top_left = (layer * across + place.y()) * across + place.x();
      corners_.insert(corners_.end(),
                      {top_left, top_left + across, top_left + across + 1, top_left + 1});
    }
  }
  connect();
}

Partition::Partition(const UserMesh& mesh, const Position& origin)
    : dimension_(mesh.dimension),
      corners_each_(dimension_ + 1),
      first_(mesh.first),
      vertices_(mesh.nodes),
      corners_(mesh.welded_corners()) {
  for (Position& vertex : vertices_) vertex -= origin;
  for (Index cell = 0; cell < size(); ++cell) {
    Index* own = &corners_[cell * corners_each_];
    Eigen::Matrix3d edges = Eigen::Matrix3d::Identity();
    for (int k = 0; k < dimension_; ++k) edges.col(k) = vertices_[own[k + 1]] - vertices_[own[0]];
    const double measure = edges.determinant();
    if (dimension_ == 2 && measure == 0)
      throw Error(Fault::kData, "triangle {} has no area", cell + first_);
    if (dimension_ == 3 && std::abs(measure) <= 1e-13 * edges.colwise().norm().prod()) {
      throw Error(Fault::kData, "{}, at {}, has no volume", name(cell),
                  to_string(center(cell), dimension_));
    }
    if (measure < 0) std::swap(own[1], own[2]);
  }
  connect();
}

Partition::Partition(const UserMesh& mesh, const Body& body) : Partition(mesh, body.origin()) {
  for (std::size_t k = 0; k < vertices_.size(); ++k) {
    if ((vertices_[k] - body.extent().center()).norm() < 100 * body.diameter()) continue;
    throw Error(Fault::kPoint,
                "mesh node {} at {} is nowhere near the body; check the mesh's units", k + first_,
                body.describe(vertices_[k]));
  }
}

void Partition::connect() {
  if (dimension_ == 2) find_borders();
  if (dimension_ == 3 && !pixels_) find_rim();
  std::vector<Bounds> boxes(size());
  for (Index cell = 0; cell < size(); ++cell) boxes[cell] = box(cell);
  tree_ = BoxTree(boxes);
}

void Partition::find_borders() {
  std::unordered_map<Index, std::size_t> open;
  const Index count = std::ssize(vertices_);
  for (Index cell = 0; cell < size(); ++cell) {
    for (int k = 0; k < corners_each_; ++k) {
      const Index from = corners(cell)[k];
      const Index to = corners(cell)[(k + 1) % corners_each_];
      if (const auto twin = open.extract(to * count + from)) {
        borders_[twin.mapped()].right = cell;
      } else {
        open[from * count + to] = borders_.size();
        borders_.push_back({.from = from, .to = to, .left = cell});
      }
    }
  }
}

Facet Partition::facet(Index cell, int opposite) const {
  const std::span<const Index> own = corners(cell);
  Facet result{own[(opposite + 1) % 4], own[(opposite + 2) % 4], own[(opposite + 3) % 4]};
  if (opposite % 2 == 1) std::swap(result[1], result[2]);
  return result;
}

// Every cell is the right way out here, so at a fold two of them have a face that runs one way.
void Partition::find_rim() {
  std::vector<std::pair<Facet, Index>> faces;
  for (Index cell = 0; cell < size(); ++cell) {
    for (int opposite = 0; opposite < 4; ++opposite) {
      Facet& face = faces.emplace_back(facet(cell, opposite), cell).first;
      std::ranges::rotate(face, std::ranges::min_element(face));
    }
  }
  std::ranges::sort(faces);
  std::vector<int> folds(size());
  for (std::size_t k = 0; k < faces.size(); ++k) {
    const auto& [face, cell] = faces[k];
    if (k > 0 && faces[k - 1].first == face) {
      ++folds[cell];
      ++folds[faces[k - 1].second];
    }
    if (!std::ranges::binary_search(faces, Facet{face[0], face[2], face[1]}, {},
                                    &std::pair<Facet, Index>::first))
      rim_.push_back(faces[k]);
  }
  if (const Index worst = std::ranges::max_element(folds) - folds.begin(); folds[worst] > 0) {
    throw Error(Fault::kData, "{}, at {}, is inverted or repeated: it overlaps its neighbours",
                name(worst), to_string(center(worst), dimension_));
  }
}

Bounds Partition::box(Index cell) const {
  Bounds result;
  for (const Index corner : corners(cell)) result.extend(vertices_[corner]);
  return result;
}

Position Partition::center(Index cell) const {
  Position sum = Position::Zero();
  for (const Index corner : corners(cell)) sum += vertices_[corner];
  return sum / corners_each_;
}

std::vector<Partition::Side> Partition::sides(Index cell) const {
  std::vector<Side> all;
  all.reserve(6);
  if (pixels_) {
    const Bounds own = box(cell);
    for (int axis = 0; axis < dimension_; ++axis) {
      all.emplace_back(-Position::Unit(axis), own.min());
      all.emplace_back(Position::Unit(axis), own.max());
    }
    return all;
  }
  for (int k = 0; k < corners_each_; ++k) {
    const auto [a, b, c] =
        dimension_ == 3 ? facet(cell, k) : Facet{corners(cell)[k], corners(cell)[(k + 1) % 3], 0};
    const Position across =
        dimension_ == 3 ? Position(vertices_[c] - vertices_[a]) : Position::UnitZ();
    all.emplace_back((vertices_[b] - vertices_[a]).cross(across).normalized(), vertices_[a]);
  }
  return all;
}

std::vector<Index> Partition::containing(const Position& position) const {
  std::vector<Index> found;
  tree_.for_each_meeting(Bounds(position), [&](Index cell) {
    const auto is_within = [&](const Side& side) { return side.signedDistance(position) <= 0; };
    if (pixels_ || std::ranges::all_of(sides(cell), is_within)) found.push_back(cell);
  });
  return found;
}

std::string Partition::name(Index cell) const {
  if (!pixels_) return fmt::format("element {}", cell + first_);
  const Eigen::Array3i place = pixels_->place_of(cell);
  return fmt::format("the {}row {} and column {} (from 0)",
                     dimension_ == 2 ? "pixel in " : fmt::format("voxel in layer {}, ", place.z()),
                     place.y(), place.x());
}

std::size_t Partition::bytes() const {
  return vertices().size_bytes() + corners_.size() * sizeof(Index) + borders().size_bytes() +
         rim().size_bytes() + tree_.bytes();
}

}  // namespace dtn

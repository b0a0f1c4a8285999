// A valid, connected region of space. Its local coordinates are the user's. Immutable, and so safe
// to share between threads.
#pragma once

#include "core/geometry/polyhedron.h"

namespace dtn {

class Solid final : public Body {
 public:
  // These throw an Error that names the cause and the place if the shape is not valid.
  Solid(const Shape& outline, double height);
  explicit Solid(std::shared_ptr<const Shell> wall) : wall_(std::move(wall)) {}
  // Inside the triangles, or made of the tetrahedra.
  explicit Solid(const UserMesh& mesh);

  int dimension() const override { return 3; }
  Bounds extent() const override { return wall_->bounds(); }
  double diameter() const override { return extent().sizes().maxCoeff(); }
  Position origin() const override { return Position::Zero(); }
  double height_above(const Position& position) const override { return at(position).height; }
  std::size_t bytes() const override {
    return wall_->bytes() + (elements_ ? elements_->bytes() : 0);
  }

  // All of its boundary but a prism's lids.
  const Shell& wall() const { return *wall_; }
  std::span<const LevelSet> lids() const { return lids_; }
  // Null unless it is a prism.
  const Domain* outline() const { return outline_.get(); }
  // Null unless it is made of the user's tetrahedra. Its wall is then a Polyhedron.
  const Partition* elements() const { return elements_ ? &*elements_ : nullptr; }
  // For each of their nodes as the user numbers them, from `first_node`, its vertex.
  std::span<const Index> welds() const { return welds_; }
  int first_node() const { return first_node_; }

  Level at(const Position& position) const;
  // On the boundary, and the nearest such point if the given one is near.
  Position foot_of(Position position) const;

 private:
  std::shared_ptr<const Domain> outline_;
  std::optional<Partition> elements_;
  std::vector<Index> welds_;
  int first_node_ = 0;
  std::shared_ptr<const Shell> wall_;
  std::vector<LevelSet> lids_;
};

// Moves a point that rounding has put outside onto the boundary, and throws for one further out.
std::vector<Position> locate_inside(const Body& body, std::span<const Position> user_points);
// For each pixel whose centre is in the body: its number, and that point.
std::pair<std::vector<Index>, std::vector<Position>> pixels_inside(const Body& body,
                                                                   const Pixels& pixels);

}  // namespace dtn

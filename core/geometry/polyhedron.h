// The shell that a surface of triangles makes.
#pragma once

#include "core/geometry/facets.h"
#include "core/geometry/shell.h"

namespace dtn {

class Polyhedron final : public Shell {
 public:
  explicit Polyhedron(Facets facets);

  const Facets& facets() const { return facets_; }
  // The triangle that is nearest to the point.
  int facet_near(const Position& position) const { return nearest(position).triangle; }

  Level at(const Position& position) const override;
  Bounds bounds() const override { return bounds_; }
  std::vector<Position> samples() const override;
  std::span<const Sheet> creases() const override { return creases_; }
  std::vector<double> signature() const override;
  std::size_t bytes() const override;

 private:
  struct Nearest {
    int triangle = 0;
    Position point;
    Position outwards;  // Points out of the solid there, at an edge or a corner too.
  };

  Nearest nearest_in(int triangle, const Position& position) const;
  Nearest nearest(const Position& position) const;
  void find_creases();

  Facets facets_;
  Bounds bounds_;
  std::vector<Position> normals_;
  // The means of the normals around them, weighted by angle (Bærentzen and Aanæs, 2005).
  std::vector<Position> vertex_normals_;
  std::vector<Sheet> creases_;
};

}  // namespace dtn

// A background whose conductivity varies: by an expression, or from one pixel or element to the
// next. Immutable, and so safe to share between threads.
#pragma once

#include <memory>
#include <optional>

#include "core/data/expression.h"
#include "core/geometry/partition.h"
#include "core/numerics/complex.h"

namespace dtn {

// Throws, naming two elements, if they lie on the same side of an edge.
void require_unfolded(const Partition& partition);

// Pixels or elements that are known to cover a body once.
struct Covering {
  // Throws, naming an element, if the mesh is folded or leaves part of the body bare.
  Covering(const Body& body, Partition of);

  Partition partition;
  // A cell whose centre is outside the body may have no value, and then takes that of this nearest
  // one inside. It is the cell itself for the others, and -1 for those that are far outside.
  std::vector<int> stand_ins;

  std::size_t bytes() const { return partition.bytes() + stand_ins.size() * sizeof(int); }
};

// Its values are relative to `scale`, which is their geometric mean.
class ConductivityMap {
 public:
  // These throw, naming the cell or the place, for a value in the body that is not physical.
  ConductivityMap(std::shared_ptr<const Covering> covering, ComplexVector values);
  ConductivityMap(std::shared_ptr<const Body> body, std::vector<Expression> real_and_imaginary);

  Complex scale() const { return scale_; }
  // Whether it may jump.
  bool is_rough() const;
  ComplexVector at(std::span<const Position> points) const;

  // Null for an expression.
  const std::shared_ptr<const Covering>& covering() const { return covering_; }
  const ComplexVector& values() const { return values_; }
  // The cell whose given value each one has.
  std::span<const int> sources() const { return sources_; }

  // For an expression: whether it has an imaginary part, and how far it may be from any smooth
  // function in a box.
  bool is_complex() const { return parts_.size() == 2; }
  double roughness(const Bounds& box) const;

  std::size_t bytes() const {
    return 2 * complex_bytes(values_) + (covering_ ? covering_->bytes() : 0);
  }

 private:
  Complex scale_ = 1;
  std::shared_ptr<const Covering> covering_;
  ComplexVector values_;
  std::vector<int> sources_;
  std::shared_ptr<const Body> body_;
  std::vector<Expression> parts_;
};

}  // namespace dtn

// The outlines or shells of regions whose conductivity differs from the background's. Each is
// painted over those before it, except those that it surrounds. Immutable, and so safe to share
// between threads. Messages number them from 1.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/eit/electrodes.h"
#include "core/geometry/solid.h"
#include "core/numerics/complex.h"

namespace dtn {

inline constexpr int kMaxInclusions = 64;

class Inclusions {
 public:
  // Throws an Error that names the inclusion and the place if the curves are not valid.
  Inclusions(const Domain& domain, std::span<const Curve> curves,
             std::span<const Footprint> electrodes);

  // In a solid. Throws for one that is outside it.
  Inclusions(const Solid& solid, std::vector<std::shared_ptr<const Shell>> shells);

  std::span<const std::shared_ptr<const Shell>> shells() const { return shells_; }
  // Counter-clockwise, in the user's order. Their places are numbered from kFirstLoop.
  static constexpr int kFirstLoop = kMaxHoles + 1;
  std::span<const Loop> loops() const { return loops_; }
  bool operator==(const Inclusions& other) const { return signatures_ == other.signatures_; }

  std::span<const Curve> curves() const { return curves_; }

  // From a bit for each inclusion that a point is in to the one that shows there, or -1.
  int uppermost(std::uint64_t around) const;
  int at(const Position& position) const;

  // Where the first one meets another, or the boundary, in words. Empty if they are all separate,
  // and the electrodes touch the background alone.
  const std::string& overlap() const { return overlap_; }
  // For separate ones, (outside - inside) / (outside + inside) at each outline, in a background
  // of 1.
  ComplexVector contrasts(const ComplexVector& conductivities) const;

  std::size_t bytes() const;

 private:
  void add(const Domain& domain, const Curve& given);
  void note_nesting(const std::function<bool(std::size_t inner, std::size_t outer)>& is_within);
  void note_surrounded(const Domain& domain, std::span<const Footprint> electrodes);

  std::vector<Curve> curves_;  // As they were given.
  std::vector<Loop> loops_;
  std::vector<std::shared_ptr<const Shell>> shells_;
  std::vector<std::uint64_t> nested_;  // A bit for each inclusion that lies within this one.
  std::string overlap_;
  std::vector<std::vector<double>> signatures_;
};

// Throws unless it is that of a passive material. Only an inclusion may be 0 or infinite.
void require_physical(Complex conductivity, std::string_view owner, bool may_be_ideal);

}  // namespace dtn

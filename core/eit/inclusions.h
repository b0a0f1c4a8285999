// The outlines of regions whose conductivity differs from the background's. They may be nested, but
// not cross or touch. Immutable, and so safe to share between threads. Messages number them from 1.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/eit/electrodes.h"
#include "core/numerics/complex.h"

namespace dtn {

inline constexpr int kMaxInclusions = 64;

class Inclusions {
 public:
  // Throws an Error that names the inclusion and the place if the curves are not valid.
  Inclusions(const Domain& domain, std::span<const Curve> curves,
             std::span<const Footprint> electrodes);

  // Counter-clockwise, in the user's order. Their places are numbered from kFirstLoop.
  static constexpr int kFirstLoop = kMaxHoles + 1;
  std::span<const Loop> loops() const { return loops_; }
  bool operator==(const Inclusions& other) const { return signatures_ == other.signatures_; }

  // (outside - inside) / (outside + inside) at each outline. Conductivities may be 0 or infinite.
  ComplexVector contrasts(Complex background, std::span<const Complex> conductivities) const;

  std::size_t bytes() const;

 private:
  void require_apart(const Domain& domain, std::size_t last) const;

  std::vector<Loop> loops_;
  std::vector<int> parents_;  // The innermost inclusion around each, or -1.
  std::vector<std::vector<double>> signatures_;
};

// Throws unless it is that of a passive material. Only an inclusion may be 0 or infinite.
void require_physical(Complex conductivity, std::string_view owner, bool may_be_ideal);

}  // namespace dtn

// The orthonormal functions cos θ, sin θ, cos 2θ, …, where θ is proportional to arc length along
// the outline. The Dirichlet-to-Neumann matrix in them is the input of D-bar methods.
#pragma once

#include "core/geometry/point.h"
#include "core/numerics/matrix.h"

namespace dtn {

struct TrigBasis {
  int modes = 16;
  double start = 0;  // The arc length at which θ is 0.
  double perimeter = 1;

  Eigen::RowVectorXd at(double s) const {
    Eigen::RowVectorXd values(2 * modes);
    for (Index k = 0; k < modes; ++k) {
      const Point wave = std::polar(std::sqrt(2 / perimeter),
                                    2 * kPi * static_cast<double>(k + 1) * (s - start) / perimeter);
      values.segment<2>(2 * k) << wave.real(), wave.imag();
    }
    return values;
  }
};

}  // namespace dtn

#include "core/imaging/lattice.h"

#include <numeric>

namespace dtn {

Lattice::Lattice(const ForwardSolution& solution, int pixels, const Checkpoint& checkpoint)
    : pitch(square_side(solution.domain()) / pixels) {
  for (Index slot = 0; const Point center : pixel_centers(solution.domain(), pixels)) {
    // Any nearer to an electrode's end, the field says little of its pixel.
    if (const double depth = -solution.domain().nearest(center).height; depth > pitch / 4) {
      slots.push_back(slot);
      points.push_back(center);
      depths.push_back(depth);
    }
    ++slot;
  }
  const auto slopes_along = [&](Point axis) -> Matrix {
    const Matrix slopes = solution
                              .field(unit_patterns(solution.transfer().rows()), points,
                                     std::vector(points.size(), axis), checkpoint)
                              .values.real();
    return slopes.array().isFinite().select(pitch * slopes, 0);
  };
  slopes_x = slopes_along({1, 0});
  slopes_y = slopes_along({0, 1});
}

Matrix Lattice::jacobian(const Protocol& protocol) const {
  Matrix result = Matrix::Zero(slopes_x.rows(), protocol.size());
  for (const Matrix* slopes : {&slopes_x, &slopes_y}) {
    const Matrix of_drives = product(*slopes, protocol.drives);
    const Matrix of_measures = product(*slopes, protocol.measures);
    for (Index i = 0; const auto& [drive, measure] : protocol.readings)
      result.col(i++) -= of_drives.col(drive).cwiseProduct(of_measures.col(measure));
  }
  return result;
}

Matrix Lattice::transfer_change(const Vector& change) const {
  return -transposed_product(change.asDiagonal() * slopes_x, slopes_x) -
         transposed_product(change.asDiagonal() * slopes_y, slopes_y);
}

Point Lattice::middle() const {
  return std::reduce(points.begin(), points.end()) / static_cast<double>(points.size());
}

}  // namespace dtn

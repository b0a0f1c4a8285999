// The Jacobian by the inclusions' outlines (docs/theory.md#sensitivities).

#include <algorithm>

#include "core/eit/boundary/boundary_solution.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

// From the charge at each node to the derivative of its potential along the outlines. That is a
// principal value, which subtracting the charge's own value makes regular.
Matrix tangential_rows(const Interfaces& interfaces, const Vector& lengths) {
  const std::span<const Place> nodes = interfaces.nodes();
  const Index count = std::ssize(nodes);
  Matrix rows = Matrix::Zero(count, count);
  for (Index i = 0; i < count; ++i) {
    const auto own = std::ranges::equal_range(nodes, nodes[i].loop, {}, &Place::loop);
    for (Index j = 0; j < count; ++j) {
      if (j == i) continue;
      const Point inverse = Point(0, 1) / (nodes[i].point - nodes[j].point);
      rows(i, j) += (nodes[i].normal * inverse).real() * lengths[j];
      if (nodes[j].loop == nodes[i].loop)
        rows(i, i) -= (nodes[j].normal * inverse).real() * lengths[j];
    }
    const Index first = own.begin() - nodes.begin();
    const Index size = std::ssize(own);
    const Index before = first + (i - first + size - 1) % size;
    const Index after = first + (i - first + 1) % size;
    const double share = lengths[i] / length(nodes[after].point - nodes[before].point);
    rows(i, after) -= share;
    rows(i, before) += share;
  }
  return rows / (-2 * kPi);
}

}  // namespace

// Hadamard's formula: 2β / (1 + β) ∂τu ∂τv + (1 - β) / 2β μ_u μ_v, times each node's share of the
// arc length.
ShapeJacobian BoundarySolution::shape_jacobian(const Protocol& protocol) const {
  const Interfaces& interfaces = *interfaces_;
  Vector halves(interfaces.layer().size());
  for (std::size_t e = 0; const Element& panel : interfaces.layer().elements()) {
    halves.segment(interfaces.layer().start(e++), panel.basis().size())
        .setConstant(panel.length() / 2);
  }
  const Vector lengths = interfaces.layer().charges().cwiseProduct(halves);
  const Matrix charge = halves.cwiseInverse().asDiagonal() * charges_.real();
  std::vector<Point> tangents = normals_of(interfaces.nodes());
  Eigen::ArrayXd beta(halves.size());
  for (Index i = 0; i < beta.size(); ++i) {
    tangents[i] *= Point(0, 1);
    beta[i] = contrasts_[interfaces.nodes()[i].loop - Inclusions::kFirstLoop].real();
  }
  const Matrix along = product(tangential_rows(interfaces, lengths), charge) +
                       outer_field({points_of(interfaces.nodes()), tangents}).real();
  const auto products = [&](const Matrix& field, const Eigen::ArrayXd& factors) {
    const Matrix drives =
        (factors * lengths.array()).matrix().asDiagonal() * product(field, protocol.drives);
    const Matrix measures = product(field, protocol.measures);
    Matrix result(field.rows(), protocol.size());
    for (Index k = 0; const auto& [drive, measure] : protocol.readings)
      result.col(k++) = drives.col(drive).cwiseProduct(measures.col(measure));
    return result;
  };
  return {{interfaces.nodes().begin(), interfaces.nodes().end()},
          products(along, 2 * beta / (1 + beta)) + products(charge, (1 - beta) / (2 * beta))};
}

}  // namespace dtn

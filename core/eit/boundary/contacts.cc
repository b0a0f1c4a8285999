#include "core/eit/boundary/contacts.h"

#include "core/numerics/decompose.h"

namespace dtn {
namespace {

// A column for each electrode: the coefficients of a unit current that is spread evenly.
Matrix even_densities(const ElectrodeOperator& op) {
  Matrix densities = Matrix::Zero(op.layer().size(), op.electrode_count());
  for (std::size_t e = 0; const Element& element : op.layer().elements()) {
    const Index first = op.layer().start(e);
    const int owner = op.owner(e++);
    const double share =
        element.length() == 0 ? 1 : element.length() / op.electrodes()[owner].width();
    densities(first, owner) = share / op.currents()(owner, first);
  }
  return densities;
}

}  // namespace

Matrix mass_of(const Element& element) {
  if (element.length() == 0) return Matrix::Zero(1, 1);
  return electrode_basis().mass * 2 / element.length();
}

Contacts::Contacts(const ElectrodeOperator& op, ElectrodeModel of, ComplexVector lengths,
                   bool with_potentials)
    : model(of), zeta(std::move(lengths)) {
  const Index size = op.layer().size();
  const MatrixView potentials = op.self_potentials().topRows(size);
  const Index count = op.electrode_count();
  const Matrix patterns = unit_patterns(count);
  ComplexMatrix all = ComplexMatrix::Zero(size + count, count + (with_potentials ? size : 0));
  if (model == ElectrodeModel::kGap) {
    const Matrix even = even_densities(op);
    const Matrix densities = product(even, patterns);
    all.topLeftCorner(size, count) = densities;
    all.bottomLeftCorner(count, count) = transposed_product(even, product(potentials, densities));
    if (with_potentials) all.bottomRightCorner(count, size) = even.transpose();
  } else {
    ComplexMatrix system = ComplexMatrix::Zero(size + count, size + count);
    system.topLeftCorner(size, size) = potentials;
    system.topRightCorner(size, count) = -op.currents().transpose();
    system.bottomLeftCorner(count, size) = op.currents();
    for (std::size_t e = 0; const Element& element : op.layer().elements()) {
      const auto own = Eigen::seqN(op.layer().start(e), element.basis().size());
      system(own, own) += zeta[op.owner(e++)] * mass_of(element);
    }
    all.bottomLeftCorner(count, count) = patterns;
    if (with_potentials) all.topRightCorner(size, size).diagonal().setConstant(-1);
    all = solve_square(std::move(system), std::move(all));
  }
  from_patterns = all.leftCols(count);
  from_potentials = all.rightCols(all.cols() - count);
}

// The residual is u + ζ j - U. Against the density's own functions it is only rounding, which
// changes a voltage by its product with that pattern's density. Against the finer ones it gives the
// energy that is missed, as in a hierarchical estimate, and that enters as a product of two.
Contacts::Residual Contacts::residual(const ElectrodeOperator& op, const ComplexMatrix& states,
                                      ComplexMatrix added) const {
  const SingleLayer& layer = op.layer();
  const auto densities = states.topRows(layer.size());
  const ElectrodeBasis& enriched = enriched_basis();
  const Index own = electrode_basis().size();
  const Index finer = enriched.size() - own;
  ComplexMatrix tested = std::move(added);
  tested += mixed_product(op.self_potentials(), densities);
  Matrix tails = Matrix::Zero(std::ssize(layer.elements()), states.cols());
  for (Index e = 0; e < tails.rows(); ++e) {
    const double length = layer.elements()[e].length();
    const std::span<const Index> rows = op.test_rows(e);
    const Vector charges =
        (length > 0 ? enriched : panel_basis(1)).far_weights.colwise().sum().transpose();
    tested(rows, Eigen::all) -= charges * states.row(layer.size() + op.owner(e));
    if (length == 0 || model == ElectrodeModel::kGap) continue;

    const Complex contact = zeta[op.owner(e)] * 2.0 / length;
    tested(rows, Eigen::all) +=
        contact * mixed_product(enriched.mass.leftCols(own), densities.middleRows(rows[0], own));
    const Matrix root = cholesky(enriched.log_energy / kPi + std::abs(contact) * enriched.mass);
    const Matrix inverse =
        solve_triangle(root.bottomRightCorner(finer, finer), Matrix::Identity(finer, finer));
    tails.row(e) =
        mixed_product(inverse.transpose(), tested(rows.last(finer), Eigen::all)).colwise().norm();
  }
  return {
      .errors = complex_product(densities.transpose(), tested.topRows(layer.size())).cwiseAbs() +
                2 * transposed_product(tails, tails),
      .tails = tails};
}

}  // namespace dtn

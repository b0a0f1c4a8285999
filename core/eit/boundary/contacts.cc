#include "core/eit/boundary/contacts.h"

#include "core/eit/boundary/by_parts.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

// For each unit pattern, and then if it is wanted the inverse of the system's matrix.
ComplexMatrix unknowns_of(const ElectrodeOperator& op, const ContactSystem& system,
                          bool with_inverse) {
  const Index count = op.electrode_count();
  ComplexMatrix matrix = system.matrix(op);
  ComplexMatrix sides =
      ComplexMatrix::Zero(matrix.rows(), count + (with_inverse ? matrix.rows() : 0));
  sides.bottomLeftCorner(count, count) = unit_patterns(count);
  sides.rightCols(sides.cols() - count).setIdentity();
  return solve_square(std::move(matrix), std::move(sides));
}

// From the residuals against a piece's finer functions to values whose squares sum to their energy.
Matrix finer_energies(double contact) {
  const ElectrodeBasis& enriched = enriched_basis();
  const Index finer = enriched.size() - electrode_basis().size();
  const Matrix root = cholesky(enriched.log_energy / kPi + contact * enriched.mass);
  return solve_triangle(root.bottomRightCorner(finer, finer), Matrix::Identity(finer, finer))
      .transpose();
}

}  // namespace

ComplexMatrix kept_densities(const ElectrodeOperator& op, const ComplexVector& zeta) {
  return unknowns_of(op, ContactSystem(op, zeta), false).topRows(std::ssize(op.groups().kept));
}

Contacts::Contacts(const ElectrodeOperator& op, ElectrodeModel of, ComplexVector lengths,
                   bool for_potentials)
    : model(of), zeta(std::move(lengths)) {
  const Index size = op.layer().size();
  const Index count = op.electrode_count();
  if (model == ElectrodeModel::kGap) {
    const Matrix densities = product(op.layer().even_densities(), unit_patterns(count));
    from_patterns = from_potentials(op, op.potentials_of(densities).topRows(size));
    from_patterns.topRows(size) = densities;
    return;
  }
  ContactSystem system(op, zeta);
  const ComplexMatrix all = unknowns_of(op, system, for_potentials);
  from_patterns = system.states(op, all.leftCols(count), {});
  if (!for_potentials) return;
  inverse_ = all.rightCols(all.rows()).real();
  if (!is_real(zeta)) inverse_imag_ = all.rightCols(all.rows()).imag();
  system_ = std::move(system);
}

ComplexMatrix Contacts::from_potentials(const ElectrodeOperator& op, const Matrix& added) const {
  if (system_) {
    const ComplexMatrix side = system_->right_side(op, added);
    ComplexMatrix unknowns = mixed_product(inverse_, side);
    if (inverse_imag_.size() > 0) unknowns += Complex(0, 1) * mixed_product(inverse_imag_, side);
    return system_->states(op, unknowns, added);
  }
  ComplexMatrix states = ComplexMatrix::Zero(added.rows() + op.electrode_count(), added.cols());
  states.bottomRows(op.electrode_count()) = transposed_product(op.layer().even_densities(), added);
  return states;
}

// The residual is u + ζ j - U. Against the density's own functions it is only rounding, which
// changes a voltage by its product with that pattern's density. Against the finer ones it gives the
// energy that is missed, as in a hierarchical estimate, and that enters as a product of two.
Contacts::Residual Contacts::residual(const ElectrodeOperator& op, const ComplexMatrix& states,
                                      const ComplexMatrix& added) const {
  const ElectrodeLayer& layer = op.layer();
  const auto densities = states.topRows(layer.size());
  const ElectrodeBasis& enriched = enriched_basis();
  const Index own = electrode_basis().size();
  const Index finer = enriched.size() - own;
  ComplexMatrix tested =
      by_parts(densities, [&](const Matrix& part) { return op.potentials_of(part); });
  if (added.size() > 0) tested += added;
  Matrix tails = Matrix::Zero(std::ssize(layer.elements()), states.cols());
  double last_contact = -1;
  Matrix to_energies;
  for (Index e = 0; e < tails.rows(); ++e) {
    const double length = layer.elements()[e].length();
    const std::vector<Index> rows = layer.test_rows({&e, 1});
    const Vector charges =
        (length > 0 ? enriched : panel_basis(1)).far_weights.colwise().sum().transpose();
    tested(rows, Eigen::all) -= charges * states.row(layer.size() + layer.owner(e));
    if (length == 0 || model == ElectrodeModel::kGap) continue;

    const Complex contact = zeta[layer.owner(e)] * 2.0 / length;
    tested(rows, Eigen::all) +=
        contact * mixed_product(enriched.mass.leftCols(own), densities.middleRows(rows[0], own));
    // Electrodes are mostly alike.
    if (std::abs(std::abs(contact) - last_contact) > 1e-9 * last_contact) {
      last_contact = std::abs(contact);
      to_energies = finer_energies(last_contact);
    }
    tails.row(e) = mixed_product(to_energies, tested(std::span(rows).last(finer), Eigen::all))
                       .colwise()
                       .norm();
  }
  return {
      .errors = complex_product(densities.transpose(), tested.topRows(layer.size())).cwiseAbs() +
                2 * transposed_product(tails, tails),
      .tails = tails};
}

}  // namespace dtn

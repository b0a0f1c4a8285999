#include "core/eit/contacts.h"

namespace dtn {
namespace {

// A column for each electrode: the coefficients of a unit current that is spread evenly.
Matrix even_densities(const Body& body) {
  Matrix densities = Matrix::Zero(body.layer().size(), body.electrode_count());
  for (std::size_t e = 0; const Element& element : body.layer().elements()) {
    const Index first = body.layer().start(e);
    const int owner = body.owner(e++);
    const double share =
        element.length() == 0 ? 1 : element.length() / body.electrodes()[owner].width();
    densities(first, owner) = share / body.currents()(owner, first);
  }
  return densities;
}

}  // namespace

Matrix mass_of(const Element& element) {
  if (element.length() == 0) return Matrix::Zero(1, 1);
  return electrode_basis().mass * 2 / element.length();
}

Contacts::Contacts(const Body& body, ElectrodeModel model, const ComplexVector& zeta,
                   bool with_potentials) {
  const Index size = body.layer().size();
  const Index count = body.electrode_count();
  const Matrix patterns = Matrix::Identity(count, count).array() - 1 / static_cast<double>(count);
  ComplexMatrix all = ComplexMatrix::Zero(size + count, count + (with_potentials ? size : 0));
  if (model == ElectrodeModel::kGap) {
    const Matrix even = even_densities(body);
    const Matrix densities = product(even, patterns);
    all.topLeftCorner(size, count) = densities;
    all.bottomLeftCorner(count, count) =
        transposed_product(even, product(body.self_potentials(), densities));
    if (with_potentials) all.bottomRightCorner(count, size) = even.transpose();
  } else {
    ComplexMatrix system = ComplexMatrix::Zero(size + count, size + count);
    system.topLeftCorner(size, size) = body.self_potentials();
    system.topRightCorner(size, count) = -body.currents().transpose();
    system.bottomLeftCorner(count, size) = body.currents();
    for (std::size_t e = 0; const Element& element : body.layer().elements()) {
      const auto own = Eigen::seqN(body.layer().start(e), element.basis().size());
      system(own, own) += zeta[body.owner(e++)] * mass_of(element);
    }
    all.bottomLeftCorner(count, count) = patterns;
    if (with_potentials) all.topRightCorner(size, size).diagonal().setConstant(-1);
    all = solve_square(std::move(system), std::move(all));
  }
  from_patterns = all.leftCols(count);
  from_potentials = all.rightCols(all.cols() - count);
}

}  // namespace dtn

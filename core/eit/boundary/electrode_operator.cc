#include "core/eit/boundary/electrode_operator.h"

namespace dtn {

// The potentials are not made symmetric. Single functions can be too fine for the sources to
// follow, but the combination that solves the problem is fitted well, and testing that with each
// function is exact.
ElectrodeOperator::ElectrodeOperator(Insulation insulation)
    : insulation_(std::move(insulation)),
      groups_(layer(), model().collocation),
      images_(insulation_.images_of(groups_.kept)),
      source_potentials_(layer(), model().sources),
      potentials_(layer().potentials(layer().all_pieces(), groups_.kept)) {
  source_potentials_.add(images_.strengths, 0, potentials_.topRows(layer().size()));
}

Matrix ElectrodeOperator::potentials_of(const MatrixView& densities) const {
  const Matrix kept = groups_.condense(densities);
  const Index finer = layer().test_count() - layer().size();
  Matrix result = product(potentials_, kept);
  source_potentials_.add(product(images_.strengths, kept), layer().size(),
                         result.bottomRows(finer));
  for (const ElectrodeGroup& group : groups_.groups) {
    const Matrix own = densities(group.coefficients, Eigen::all);
    result(layer().test_rows(group.pieces), Eigen::all) +=
        product(group.quiet_potentials, own(group.skeleton.redundant, Eigen::all));
  }
  return result;
}

std::size_t ElectrodeOperator::bytes() const {
  return insulation_.bytes() + groups_.bytes() + bytes_of(images_.strengths) +
         bytes_of(images_.check_flux) + source_potentials_.bytes() + bytes_of(potentials_);
}

}  // namespace dtn

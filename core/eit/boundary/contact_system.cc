#include "core/eit/boundary/contact_system.h"

#include <numeric>
#include <set>

namespace dtn {
namespace {

Index unknown_count(const ElectrodeOperator& op) {
  return std::ssize(op.groups().kept) + op.electrode_count();
}

std::vector<Index> owners_of(const ElectrodeLayer& layer, const ElectrodeGroup& group) {
  std::set<Index> owners;
  for (const Index piece : group.pieces) owners.insert(layer.owner(piece));
  return {owners.begin(), owners.end()};
}

}  // namespace

// The quiet functions are also what tests them, which keeps their own matrix definite.
ContactSystem::ContactSystem(const ElectrodeOperator& op, ComplexVector zeta)
    : zeta_(std::move(zeta)) {
  const ElectrodeLayer& layer = op.layer();
  for (const ElectrodeGroup& group : op.groups().groups) {
    const Matrix functions = group.quiet_functions();
    const Index size = functions.rows();
    ComplexMatrix contacts = ComplexMatrix::Zero(size, size);
    add_contacts(layer, group.coefficients, group.coefficients, contacts);
    const ComplexMatrix tested =
        group.quiet_potentials.topRows(size) + complex_product(contacts, functions.cast<Complex>());
    ComplexMatrix quiet =
        solve_square(mixed_product(functions.transpose(), tested), functions.transpose());

    const std::vector<Index> owners = owners_of(layer, group);
    std::vector<Index> rows(group.skeleton.rank());
    std::iota(rows.begin(), rows.end(), group.first);
    for (const Index owner : owners) rows.push_back(std::ssize(op.groups().kept) + owner);
    ComplexMatrix effects(rows.size(), functions.cols());
    effects << tested(group.skeleton.kept, Eigen::all),
        product(layer.currents()(owners, group.coefficients), functions).cast<Complex>();
    effects = complex_product(effects, quiet);
    eliminations_.push_back({std::move(quiet), std::move(effects), std::move(rows)});
  }
}

// ζ ∫ a b ds between these functions.
void ContactSystem::add_contacts(const ElectrodeLayer& layer, std::span<const Index> rows,
                                 std::span<const Index> columns,
                                 Eigen::Ref<ComplexMatrix> out) const {
  const Matrix& mass = electrode_basis().mass;
  std::vector<std::vector<Index>> rows_on(layer.elements().size());
  for (Index i = 0; const Index row : rows) rows_on[layer.piece_of(row)].push_back(i++);
  for (Index j = 0; j < out.cols(); ++j) {
    const Index piece = layer.piece_of(columns[j]);
    const double length = layer.elements()[piece].length();
    if (length == 0) continue;
    const Complex factor = zeta_[layer.owner(piece)] * 2.0 / length;
    const Index first = layer.start(piece);
    for (const Index i : rows_on[piece])
      out(i, j) += factor * mass(rows[i] - first, columns[j] - first);
  }
}

// From the unknowns to u + ζ j - U against these functions.
void ContactSystem::set_equations(const ElectrodeOperator& op, std::span<const Index> rows,
                                  Eigen::Ref<ComplexMatrix> out) const {
  const std::vector<Index>& kept = op.groups().kept;
  out.leftCols(std::ssize(kept)) = op.kept_potentials()(rows, Eigen::all);
  add_contacts(op.layer(), rows, kept, out.leftCols(std::ssize(kept)));
  out.rightCols(op.electrode_count()) = -op.layer().currents()(Eigen::all, rows).transpose();
}

ComplexMatrix ContactSystem::equations(const ElectrodeOperator& op,
                                       const ElectrodeGroup& group) const {
  ComplexMatrix result(group.coefficients.size(), unknown_count(op));
  set_equations(op, group.coefficients, result);
  return result;
}

ComplexMatrix ContactSystem::matrix(const ElectrodeOperator& op) const {
  const std::span<const Index> kept = op.groups().kept;
  const Index count = op.electrode_count();
  ComplexMatrix system(unknown_count(op), unknown_count(op));
  set_equations(op, kept, system.topRows(std::ssize(kept)));
  system.bottomLeftCorner(count, std::ssize(kept)) = op.layer().currents()(Eigen::all, kept);
  system.bottomRightCorner(count, count).setZero();
  for (std::size_t g = 0; const auto& [quiet, effects, rows] : eliminations_)
    system(rows, Eigen::all) -= complex_product(effects, equations(op, op.groups().groups[g++]));
  return system;
}

ComplexMatrix ContactSystem::right_side(const ElectrodeOperator& op, const Matrix& added) const {
  const std::span<const Index> kept = op.groups().kept;
  ComplexMatrix side = ComplexMatrix::Zero(unknown_count(op), added.cols());
  side.topRows(std::ssize(kept)) = -added(kept, Eigen::all);
  for (std::size_t g = 0; const auto& [quiet, effects, rows] : eliminations_) {
    const std::span<const Index> own = op.groups().groups[g++].coefficients;
    side(rows, Eigen::all) += complex_product(effects, added(own, Eigen::all).cast<Complex>());
  }
  return side;
}

ComplexMatrix ContactSystem::states(const ElectrodeOperator& op, const ComplexMatrix& unknowns,
                                    const Matrix& added) const {
  const std::span<const Index> kept = op.groups().kept;
  const Index count = op.electrode_count();
  ComplexMatrix result = ComplexMatrix::Zero(op.layer().size() + count, unknowns.cols());
  result(kept, Eigen::all) = unknowns.topRows(std::ssize(kept));
  result.bottomRows(count) = unknowns.bottomRows(count);
  for (std::size_t g = 0; const ElectrodeGroup& group : op.groups().groups) {
    const std::span<const Index> own = group.coefficients;
    ComplexMatrix residuals = complex_product(equations(op, group), unknowns);
    if (added.size() > 0) residuals += added(own, Eigen::all);
    result(own, Eigen::all) -= mixed_product(group.quiet_functions(),
                                             complex_product(eliminations_[g++].quiet, residuals));
  }
  return result;
}

std::size_t ContactSystem::bytes() const {
  std::size_t total = 0;
  for (const Elimination& one : eliminations_)
    total += complex_bytes(one.quiet) + complex_bytes(one.effects);
  return total;
}

}  // namespace dtn

// The cell engine's Jacobians (docs/theory.md#sensitivities). They are the exact derivatives of its
// own voltages.

#include <cstring>

#include "core/cells/overlaps.h"
#include "core/checkpoint.h"
#include "core/eit/cells/cell_solution.h"
#include "core/eit/cells/coefficients.h"
#include "core/error.h"

namespace dtn {
namespace {

constexpr Index kTargetsAtOnce = 32;
constexpr Index kMostPairs = Index{1} << 20;

ComplexVector any_product(const Matrix& a, const ComplexView& x) { return mixed_product(a, x); }
ComplexVector any_product(const ComplexMatrix& a, const ComplexView& x) { return a.lazyProduct(x); }

ComplexVector any_transposed_product(const Matrix& a, const ComplexView& x) {
  ComplexVector result = transposed_product(a, x.real());
  if (!is_real(x)) result.imag() = transposed_product(a, x.imag());
  return result;
}

ComplexVector any_transposed_product(const ComplexMatrix& a, const ComplexView& x) {
  return a.transpose().lazyProduct(x);
}

// A reading without a value has NaN for its measure, which must not spread.
Matrix finite(const Matrix& measures) { return measures.array().isNaN().select(0, measures); }

// The drives' or the measures' fields, one cell at a time.
template <typename Scalar>
struct PatternFields {
  PatternFields(const Fields<Scalar>& fields, const Matrix& patterns, Index functions)
      : values(combined_rows(patterns, fields.values)),
        local(values.rows(), functions),
        loaded(values.rows(), functions) {}

  void gather(std::span<const int> unknowns) {
    for (Scalar* to = local.data(); const int unknown : unknowns) {
      const Scalar* from = values.data() + unknown * values.rows();
      for (Index i = 0; i < values.rows(); i += kLanes, to += kLanes)
        std::memcpy(to, from + i, kLanes * sizeof(Scalar));
    }
  }

  void load(const Dense<Scalar>& stiffness) {
    loaded.view().setZero();
    add_product(local.rows(), local.cols(), local.cols(), local.data(),
                {stiffness.data(), 1, local.cols()}, loaded.data());
  }

  Padded<Scalar> values;
  Padded<Scalar> local;   // The cell's unknowns.
  Padded<Scalar> loaded;  // Those times its stiffness.
};

// For some patterns, and each target cell: the roots of their energies there, and of their errors'.
template <typename Scalar>
class PatternEnergies {
 public:
  PatternEnergies(const Space& space, const Fields<Scalar>& fields, const Matrix& patterns,
                  Index targets)
      : space_(space),
        count_(patterns.cols()),
        strongest_(patterns.cwiseAbs().maxCoeff()),
        test_weights_(fields.test_roots.cwiseAbs2().cwiseInverse()),
        squares_(combined_rows(patterns, fields.residuals).view().cwiseAbs2()),
        sizes(Matrix::Zero(padded(count_), targets)),
        errors(sizes) {}

  // Takes up a piece of a cell. `own` are the energies of its test functions.
  void add(Index target, int cell, const PatternFields<Scalar>& field, const double* own) {
    add_row_products(sizes.rows(), field.local.cols(), field.local.data(), field.loaded.data(),
                     &sizes(0, target));
    if (const double misplaced = space_.mesh().cells[cell].misplaced; misplaced > 0) {
      Vector energies = Vector::Zero(sizes.rows());
      add_row_products(sizes.rows(), field.local.cols(), field.local.data(), field.loaded.data(),
                       energies.data());
      errors.col(target) += misplaced * misplaced * energies;
    }
    for (const int test : space_.tests(cell)) {
      const double share = *own++ * test_weights_[test];
      add_product(sizes.rows(), 1, 1, &squares_(0, test), {&share, 1, 0}, &errors(0, target));
    }
  }

  // Leaves a row for each target. Errors from afar are in proportion to the field.
  void finish(const Approximation& approximation) {
    sizes = sizes.topRows(count_).cwiseAbs().cwiseSqrt().transpose().eval();
    errors = errors.topRows(count_).cwiseSqrt().transpose().eval();
    errors = 0.75 * approximation.allowance * errors + (approximation.error() + 1e-6) * sizes;
    // A metal has no field, and what stands in for it has a faint one.
    errors += sizes.cwiseMin(1e-6 * strongest_);
  }

 private:
  const Space& space_;
  Index count_;
  double strongest_;
  Vector test_weights_;
  Matrix squares_;  // Of the residuals.

 public:
  Matrix sizes;
  Matrix errors;
};

// ∫ ∇u·∇v over each target cell, for every drive u and measure v.
template <typename Scalar>
class CellForms {
 public:
  CellForms(const CellSolution& solution, const Fields<Scalar>& fields, const ByCells& by)
      : solution_(solution),
        space_(*solution.approximation().space),
        by_(by),
        drives_(fields, by.protocol.drives, space_.polynomials().size),
        measures_(fields, finite(by.protocol.measures), space_.polynomials().size) {
    if (size() > kMostPairs) {
      throw Error(
          Fault::kLimit,
          "the protocol has {} distinct drives and {} distinct measures; their product may be {}",
          by.protocol.drives.cols(), by.protocol.measures.cols(), kMostPairs);
    }
    if (!by.with_errors) return;
    of_drives.emplace(space_, fields, by.protocol.drives, by.cells.size());
    of_measures.emplace(space_, fields, finite(by.protocol.measures), by.cells.size());
  }

  Index size() const { return drives_.local.rows() * by_.protocol.measures.cols(); }
  Index place_of(const Protocol::Reading& reading) const {
    return reading.drive + drives_.local.rows() * reading.measure;
  }

  // Calls `take` with the first of some targets, and a column for each of them.
  void run(const auto& take) {
    const auto for_each_piece = piece_finder();
    const Index n = space_.polynomials().size;
    const Index own = space_.polynomials().own_energies();
    Dense<Scalar> stiffness(n, n);
    Dense<Scalar> forms;
    for (Index first = 0; first < by_.cells.size(); first += kTargetsAtOnce) {
      checkpoint();
      forms.setZero(size(), std::min(kTargetsAtOnce, by_.cells.size() - first));
      for (Index k = 0; k < forms.cols(); ++k) {
        for_each_piece(first + k, [&](int cell, const double* entries) {
          stiffness = Matrix::Map(entries, n, n);
          drives_.gather(space_.unknowns(cell));
          measures_.gather(space_.unknowns(cell));
          measures_.load(stiffness);
          add_product(drives_.local.rows(), by_.protocol.measures.cols(), n, drives_.local.data(),
                      {measures_.loaded.data(), measures_.loaded.rows(), 1}, &forms(0, k));
          if (!by_.with_errors) return;
          drives_.load(stiffness);
          of_drives->add(first + k, cell, drives_, entries + own);
          of_measures->add(first + k, cell, measures_, entries + own);
        });
      }
      take(first, forms);
    }
    if (!by_.with_errors) return;
    of_drives->finish(solution_.approximation());
    of_measures->finish(solution_.approximation());
  }

 private:
  using Visit = std::function<void(int, const double*)>;

  std::function<void(Index, const Visit&)> piece_finder() {
    const ConductivityMap* map = solution_.medium().background.get();
    if (map == nullptr || map->covering() == nullptr || &map->covering()->partition != &by_.cells) {
      return [this, overlaps = Overlaps(space_)](Index target, const Visit& visit) {
        overlaps.for_each_under(by_.cells, target, visit);
      };
    }
    const auto hidden = static_cast<int>(by_.cells.size());
    std::vector<int> targets;
    for (const FittedMesh::Cell& cell : space_.mesh().cells)
      targets.push_back(cell.inclusion < 0 ? map->sources()[cell.owner] : hidden);
    return [this, cells = Lists::by_key(targets, hidden + 1)](Index target, const Visit& visit) {
      for (const int cell : cells[static_cast<int>(target)]) {
        space_.unit_stiffness()->write(cell, 1, column_.data());
        visit(cell, column_.data());
      }
    };
  }

  const CellSolution& solution_;
  const Space& space_;
  const ByCells& by_;
  Vector column_ = space_.unit_stiffness()->of(0);
  PatternFields<Scalar> drives_;
  PatternFields<Scalar> measures_;

 public:
  // Only with errors.
  std::optional<PatternEnergies<Scalar>> of_drives;
  std::optional<PatternEnergies<Scalar>> of_measures;
};

bool has_value(const Protocol& protocol, Index reading) {
  return !std::isnan(protocol.measures(0, protocol.readings[reading].measure));
}

template <typename Scalar>
JacobianView whole_jacobian(CellForms<Scalar> forms, const ByCells& by,
                            const JacobianView::Storage& storage) {
  const Protocol& protocol = by.protocol;
  JacobianView result(by, std::is_same_v<Scalar, double>, storage);
  const bool real = result.values_imag.size() == 0;
  forms.run([&](Index first, const Dense<Scalar>& block) {
    for (Index i = 0; i < protocol.size(); ++i) {
      const Complex factor = has_value(protocol, i) ? -by.factor : kNaN;
      const auto entries = block.row(forms.place_of(protocol.readings[i])).transpose();
      result.values.col(i).segment(first, block.cols()) = (factor * entries).real();
      if (!real) result.values_imag.col(i).segment(first, block.cols()) = (factor * entries).imag();
    }
  });
  if (!by.with_errors) return result;
  const PatternEnergies<Scalar>& u = *forms.of_drives;
  const PatternEnergies<Scalar>& v = *forms.of_measures;
  for (Index i = 0; const auto& [d, m] : protocol.readings) {
    result.errors.col(i) = (has_value(protocol, i) ? std::abs(by.factor) : kNaN) *
                           (u.errors.col(d).cwiseProduct(v.sizes.col(m)) +
                            u.sizes.col(d).cwiseProduct(v.errors.col(m)));
    ++i;
  }
  return result;
}

template <typename Scalar>
Phasors forward_product(CellForms<Scalar> forms, const Protocol& protocol,
                        const ComplexVector& change) {
  ComplexVector sum = ComplexVector::Zero(forms.size());
  forms.run([&](Index first, const Dense<Scalar>& block) {
    sum += any_product(block, change.segment(first, block.cols()));
  });
  Matrix errors = Matrix::Zero(protocol.drives.cols(), protocol.measures.cols());
  if (const auto& u = forms.of_drives) {
    const Vector sizes = change.cwiseAbs2().cwiseSqrt();
    errors = transposed_product(sizes.asDiagonal() * u->errors, forms.of_measures->sizes) +
             transposed_product(sizes.asDiagonal() * u->sizes, forms.of_measures->errors);
  }
  Phasors result{ComplexVector(protocol.size()), Vector(protocol.size())};
  for (Index i = 0; const Protocol::Reading& reading : protocol.readings) {
    result.values(i) = has_value(protocol, i) ? sum[forms.place_of(reading)] : kNaN;
    result.errors(i) = has_value(protocol, i) ? errors(reading.drive, reading.measure) : kNaN;
    ++i;
  }
  return result;
}

template <typename Scalar>
Phasors adjoint_product(CellForms<Scalar> forms, const ByCells& by, const ComplexVector& weights) {
  const Protocol& protocol = by.protocol;
  ComplexVector spread = ComplexVector::Zero(forms.size());
  Matrix sizes = Matrix::Zero(protocol.drives.cols(), protocol.measures.cols());
  for (Index i = 0; const Protocol::Reading& reading : protocol.readings) {
    spread[forms.place_of(reading)] += weights[i];
    sizes(reading.drive, reading.measure) += std::abs(weights[i++]);
  }
  ComplexVector values(by.cells.size());
  forms.run([&](Index first, const Dense<Scalar>& block) {
    values.segment(first, block.cols()) = any_transposed_product(block, spread);
  });
  if (!by.with_errors) return {values, Vector::Zero(values.size())};
  return {values, (product(forms.of_drives->errors, sizes).cwiseProduct(forms.of_measures->sizes) +
                   product(forms.of_drives->sizes, sizes).cwiseProduct(forms.of_measures->errors))
                      .rowwise()
                      .sum()};
}

}  // namespace

JacobianView CellSolution::jacobian_in(const JacobianView::Storage& storage,
                                       const ByCells& by) const {
  return std::visit(
      [&](const auto& all) { return whole_jacobian(CellForms(*this, all, by), by, storage); },
      approximation_.fields);
}

Phasors CellSolution::jacobian_times(const ByCells& by, const ComplexVector& change) const {
  const auto apply = [&](const auto& all) {
    return forward_product(CellForms(*this, all, by), by.protocol, change);
  };
  return std::visit(apply, approximation_.fields).times(-by.factor);
}

Phasors CellSolution::times_jacobian(const ByCells& by, const ComplexVector& weights) const {
  const auto apply = [&](const auto& all) {
    return adjoint_product(CellForms(*this, all, by), by, weights);
  };
  return std::visit(apply, approximation_.fields).times(-by.factor);
}

// ∫ j j' ds, for the current densities j = (U - u) / ζ. The voltages' own error changes slowly with
// the logarithm of ζ.
Phasors CellSolution::contact_jacobian(const Protocol& protocol) const {
  const Space& space = *approximation_.space;
  const Index count = space.ports();
  const Index n = space.polynomials().size;
  Phasors result{ComplexMatrix::Zero(count, protocol.size()), Matrix::Zero(count, protocol.size())};
  if (medium_.model == ElectrodeModel::kGap) return result;
  const ComplexVector conductances = contact_conductances(space, op_->geometry(), medium_.zeta);
  const Vector sizes = electrode_sizes();
  std::vector<ComplexMatrix> forms(count);
  for (int k = 0; const auto& [cell, port, mass, shapes, surplus] : space.ties()) {
    const std::span<const int> unknowns = space.unknowns(space.mesh().size() + k);
    const Complex conductance = conductances[k++];
    if (sizes[port] == 0) continue;
    const auto gathered = [&](const auto& all) -> ComplexMatrix {
      return all.values.view()(Eigen::seqN(0, count), unknowns).transpose();
    };
    const ComplexMatrix local = std::visit(gathered, approximation_.fields);
    const ComplexMatrix densities =
        conductance * (mixed_product(shapes, local.bottomRows(1)) - local.topRows(n));
    if (forms[port].size() == 0) forms[port].setZero(count, count);
    forms[port] +=
        complex_product(densities.transpose(), mixed_product(mass.topLeftCorner(n, n), densities));
  }
  const Vector errors = reading_errors(protocol);
  for (Index port = 0; port < count; ++port) {
    if (forms[port].size() == 0) continue;
    result.values.row(port) = protocol.read(forms[port]).transpose();
    result.errors.row(port) = 2 * errors.transpose() / std::abs(medium_.zeta[port]);
  }
  return result;
}

}  // namespace dtn

// The cell engine's Jacobians (docs/theory.md#sensitivities). They are the exact derivatives of its
// own voltages.

#include "core/cells/overlaps.h"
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

Matrix squared(Matrix a) { return std::move(a = a.cwiseAbs2()); }
Matrix squared(const ComplexMatrix& a) { return a.cwiseAbs2(); }

// The drives or the measures: their fields, and for each target cell the roots of their energies
// there and of their errors' energies.
template <typename Scalar>
class PatternEnergies {
 public:
  PatternEnergies(const Space& space, const Fields<Scalar>& fields, const Matrix& patterns,
                  Index targets)
      : space_(space),
        strongest_(patterns.cwiseAbs().maxCoeff()),
        test_weights_(fields.test_roots.cwiseAbs2().cwiseInverse()),
        values_(combined_rows(patterns, fields.values)),
        squares_(squared(combined_rows(patterns, fields.residuals))),
        local(values_.rows(), space.polynomials().size),
        loaded(local.rows(), local.cols()),
        sizes(Matrix::Zero(values_.rows(), targets)),
        errors(sizes) {}

  // Takes up a piece of a cell. `stiffness` has Scalar entries, and `own` those of the tests.
  void add(Index target, int cell, const Scalar* stiffness, const double* own) {
    gather(values_, space_.unknowns(cell), local.data());
    loaded.setZero();
    add_product(local.rows(), local.cols(), local.cols(), local.data(),
                {stiffness, 1, local.cols()}, loaded.data());
    add_row_products(local.rows(), local.cols(), local.data(), loaded.data(), &sizes(0, target));
    for (const int test : space_.tests(cell)) {
      const double share = *own++ * test_weights_[test];
      add_product(local.rows(), 1, 1, &squares_(0, test), {&share, 1, 0}, &errors(0, target));
    }
  }

  // Leaves a row for each target. Errors from afar are in proportion to the field.
  void finish(const Approximation& approximation, Index patterns) {
    sizes = sizes.topRows(patterns).cwiseAbs().cwiseSqrt().transpose().eval();
    errors = errors.topRows(patterns).cwiseSqrt().transpose().eval();
    errors = 0.75 * approximation.allowance * errors + (approximation.error() + 1e-6) * sizes;
    // A metal has no field, and what stands in for it has a faint one.
    errors += sizes.cwiseMin(1e-6 * strongest_);
  }

 private:
  const Space& space_;
  double strongest_;
  Vector test_weights_;
  Dense<Scalar> values_;
  Matrix squares_;  // Of the residuals.

 public:
  Dense<Scalar> local;   // The last cell's unknowns.
  Dense<Scalar> loaded;  // Those times its stiffness.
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
        drives(space_, fields, by.protocol.drives, by.cells.size()),
        measures(space_, fields, finite(by.protocol.measures), by.cells.size()) {
    if (size() > kMostPairs) {
      throw Error(
          Fault::kLimit,
          "the protocol has {} distinct drives and {} distinct measures; their product may be {}",
          by.protocol.drives.cols(), by.protocol.measures.cols(), kMostPairs);
    }
  }

  Index size() const { return drives.local.rows() * by_.protocol.measures.cols(); }
  Index place_of(const Protocol::Reading& reading) const {
    return reading.drive + drives.local.rows() * reading.measure;
  }

  // Calls `take` with the first of some targets, and a column for each of them.
  void run(const auto& take) {
    const auto for_each_piece = piece_finder();
    const Index n = space_.polynomials().size;
    const Index own = space_.polynomials().own_energies();
    Dense<Scalar> stiffness(n, n);
    Dense<Scalar> forms;
    for (Index first = 0; first < by_.cells.size(); first += kTargetsAtOnce) {
      if (by_.checkpoint) by_.checkpoint();
      forms.setZero(size(), std::min(kTargetsAtOnce, by_.cells.size() - first));
      for (Index k = 0; k < forms.cols(); ++k) {
        for_each_piece(first + k, [&](int cell, const double* entries) {
          stiffness = Matrix::Map(entries, n, n);
          drives.add(first + k, cell, stiffness.data(), entries + own);
          measures.add(first + k, cell, stiffness.data(), entries + own);
          add_product(drives.local.rows(), by_.protocol.measures.cols(), n, drives.local.data(),
                      {measures.loaded.data(), measures.loaded.rows(), 1}, &forms(0, k));
        });
      }
      take(first, forms);
    }
    drives.finish(solution_.approximation(), by_.protocol.drives.cols());
    measures.finish(solution_.approximation(), by_.protocol.measures.cols());
  }

 private:
  using Visit = std::function<void(int, const double*)>;

  std::function<void(Index, const Visit&)> piece_finder() {
    const ConductivityMap* map = solution_.medium().background.get();
    if (map == nullptr || map->covering() == nullptr || &map->covering()->partition != &by_.cells) {
      return [this, overlaps = Overlaps(space_)](Index target, const Visit& visit) {
        std::vector<Point> polygon;
        for (const Index corner : by_.cells.corners(target))
          polygon.push_back(by_.cells.vertices()[corner]);
        overlaps.for_each_under(polygon, visit);
      };
    }
    const auto hidden = static_cast<int>(by_.cells.size());
    std::vector<int> targets;
    for (const FittedMesh::Cell& cell : space_.mesh().cells)
      targets.push_back(cell.inclusion < 0 ? map->sources()[cell.owner] : hidden);
    return [this, cells = Lists::by_key(targets, hidden + 1)](Index target, const Visit& visit) {
      for (const int cell : cells[static_cast<int>(target)]) {
        space_.unit_stiffness()->add(cell, 1, column_.setZero().data());
        visit(cell, column_.data());
      }
    };
  }

  const CellSolution& solution_;
  const Space& space_;
  const ByCells& by_;
  Vector column_ = space_.unit_stiffness()->of(0);

 public:
  PatternEnergies<Scalar> drives;
  PatternEnergies<Scalar> measures;
};

bool has_value(const Protocol& protocol, Index reading) {
  return !std::isnan(protocol.measures(0, protocol.readings[reading].measure));
}

template <typename Scalar>
CellJacobian whole_jacobian(CellForms<Scalar> forms, const ByCells& by) {
  const Protocol& protocol = by.protocol;
  const Index targets = by.cells.size();
  const bool real = std::is_same_v<Scalar, double> && by.factor.imag() == 0;
  CellJacobian result{.values = Matrix(targets, protocol.size()),
                      .values_imag = Matrix(real ? 0 : targets, protocol.size()),
                      .errors = Matrix(targets, protocol.size())};
  forms.run([&](Index first, const Dense<Scalar>& block) {
    for (Index i = 0; i < protocol.size(); ++i) {
      const Complex factor = has_value(protocol, i) ? -by.factor : kNaN;
      const auto entries = block.row(forms.place_of(protocol.readings[i])).transpose();
      result.values.col(i).segment(first, block.cols()) = (factor * entries).real();
      if (!real) result.values_imag.col(i).segment(first, block.cols()) = (factor * entries).imag();
    }
  });
  const PatternEnergies<Scalar>& u = forms.drives;
  const PatternEnergies<Scalar>& v = forms.measures;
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
  const Vector sizes = change.cwiseAbs2().cwiseSqrt();
  const Matrix errors =
      transposed_product(sizes.asDiagonal() * forms.drives.errors, forms.measures.sizes) +
      transposed_product(sizes.asDiagonal() * forms.drives.sizes, forms.measures.errors);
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
  return {values, (product(forms.drives.errors, sizes).cwiseProduct(forms.measures.sizes) +
                   product(forms.drives.sizes, sizes).cwiseProduct(forms.measures.errors))
                      .rowwise()
                      .sum()};
}

}  // namespace

CellJacobian CellSolution::jacobian(const ByCells& by) const {
  return std::visit([&](const auto& all) { return whole_jacobian(CellForms(*this, all, by), by); },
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
  const ComplexVector conductances =
      contact_conductances(space, electrodes(), op_->crowding(), medium_.zeta);
  const Vector errors = reading_errors(protocol);
  for (int k = 0; const auto& [cell, port, mass, shapes] : space.ties()) {
    const std::span<const int> unknowns = space.unknowns(space.mesh().size() + k);
    const Complex conductance = conductances[k++];
    if (electrodes()[port].width() == 0) continue;
    const auto gathered = [&](const auto& all) -> ComplexMatrix {
      return all.values(Eigen::seqN(0, count), unknowns).transpose();
    };
    const ComplexMatrix local = std::visit(gathered, approximation_.fields);
    const ComplexMatrix densities =
        conductance * (mixed_product(shapes, local.bottomRows(1)) - local.topRows(n));
    result.values.row(port) +=
        protocol
            .read(complex_product(densities.transpose(),
                                  mixed_product(mass.topLeftCorner(n, n), densities)))
            .transpose();
    result.errors.row(port) = 2 * errors.transpose() / std::abs(medium_.zeta[port]);
  }
  return result;
}

}  // namespace dtn

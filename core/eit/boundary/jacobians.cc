// The Jacobians by cells' conductivities and by contact impedances (docs/theory.md#sensitivities).

#include "core/checkpoint.h"
#include "core/eit/boundary/by_parts.h"
#include "core/eit/boundary/cell_energies.h"
#include "core/eit/boundary/form_block.h"

namespace dtn {
namespace {

// A column for each cell.
auto flattened(const Matrix& forms) {
  const Index entries = forms.rows() * forms.rows();
  return Matrix::Map(forms.data(), entries, forms.size() / entries);
}

// Reads the cells' forms through a protocol, a block of cells at a time. Refers to both.
class Reader {
 public:
  using Column = FormBlock::Column;

  Reader(const CellEnergies& energies, const Protocol& protocol)
      : energies_(energies),
        protocol_(protocol),
        drives_(sparse_patterns(protocol.drives)),
        measures_(sparse_patterns(protocol.measures)),
        readings_of_(measures_.size()),
        real_(protocol.drives.rows()),
        imag_(is_real() ? 0 : protocol.drives.rows()) {
    for (Index i = 0; i < protocol.size(); ++i)
      readings_of_[protocol.readings[i].measure].push_back(i);
  }

  // Moves on to the next block, and returns false after the last.
  bool next() {
    first_ += size_;
    size_ = std::min<Index>(FormBlock::kCells, energies_.size() - first_);
    if (size_ == 0) return false;
    bounds_ = energies_.bounds(first_, size_);
    const Index count = energies_.forms.rows();
    real_.load(energies_.forms.middleCols(first_ * count, size_ * count));
    if (!is_real()) imag_.load(energies_.forms_imag.middleCols(first_ * count, size_ * count));
    return true;
  }

  // The block's part of something that has an entry for each cell.
  // A Jacobian has more columns than the processor follows by itself, so the next part is asked
  // for.
  auto own(auto&& all) const {
    const Index next = first_ + size_;
    for (Index i = next; i < std::min(next + size_, all.size()); i += 8)
      __builtin_prefetch(all.data() + i);
    return Eigen::ArrayXd::Map(all.data() + first_, size_);
  }

  void write_values(Complex factor, JacobianView& out) {
    const bool has_imag = out.values_imag.size() > 0;
    for (std::size_t k = 0; k < measures_.size(); ++k) {
      real_.set_left(measures_[k]);
      if (!is_real()) imag_.set_left(measures_[k]);
      for (const Index i : readings_of_[k]) {
        const SparsePattern& drive = drives_[protocol_.readings[i].drive];
        const Column real = real_.with_right(drive);
        if (!has_imag) {
          own(out.values.col(i)) = factor.real() * real.head(size_);
          continue;
        }
        const Column imag = is_real() ? Column::Zero() : imag_.with_right(drive);
        own(out.values.col(i)) = (factor.real() * real - factor.imag() * imag).head(size_);
        own(out.values_imag.col(i)) = (factor.imag() * real + factor.real() * imag).head(size_);
      }
    }
  }

  // Passes on each reading's number, and its errors in the block's cells.
  void visit_errors(double factor, const auto& visit) {
    const Eigen::ArrayXXd drives =
        strengths(drives_).colwise() * (factor * bounds_.errors.array()).eval();
    const Eigen::ArrayXXd measures = strengths(measures_);
    for (Index i = 0; const auto& [drive, measure] : protocol_.readings)
      visit(i++, drives.col(drive) * measures.col(measure));
  }

 private:
  bool is_real() const { return energies_.forms_imag.size() == 0; }

  // A row for each cell: the root of each pattern's energy in it, relative to its form's largest
  // entry, and the floor.
  Eigen::ArrayXXd strengths(std::span<const SparsePattern> patterns) {
    const Eigen::ArrayXd scales = bounds_.sizes.array().max(1e-300).inverse();
    Eigen::ArrayXXd result(size_, patterns.size());
    for (Index k = 0; const SparsePattern& pattern : patterns) {
      double total = 0;
      for (const PatternTerm& term : pattern) total += std::abs(term.weight);
      real_.set_left(pattern);
      const Column energies = real_.with_right(pattern);
      result.col(k++) = (energies.head(size_).abs() * scales).sqrt() + total * bounds_.floors;
    }
    return result;
  }

  const CellEnergies& energies_;
  const Protocol& protocol_;
  std::vector<SparsePattern> drives_;
  std::vector<SparsePattern> measures_;
  std::vector<std::vector<Index>> readings_of_;  // Each measure.
  FormBlock real_;
  FormBlock imag_;
  CellEnergies::Bounds bounds_;
  Index first_ = 0;
  Index size_ = 0;
};

}  // namespace

JacobianView BoundarySolution::jacobian_in(const JacobianView::Storage& storage,
                                           const ByCells& by) const {
  const CellEnergies energies(*this, by);
  JacobianView result(by, energies.forms_imag.size() == 0, storage);
  for (Reader reader(energies, by.protocol); reader.next();) {
    checkpoint();
    reader.write_values(-by.factor, result);
    if (!by.with_errors) continue;
    reader.visit_errors(std::abs(by.factor), [&](Index i, const auto& errors) {
      reader.own(result.errors.col(i)) = errors;
    });
  }
  return result;
}

// The readings of one form, the sum of the cells' own.
Phasors BoundarySolution::jacobian_times(const ByCells& by, const ComplexVector& change) const {
  const Protocol& protocol = by.protocol;
  const CellEnergies energies(*this, by);
  const Index count = energies.forms.rows();
  ComplexMatrix form = mixed_product(flattened(energies.forms), change);
  if (energies.forms_imag.size() > 0)
    form += Complex(0, 1) * mixed_product(flattened(energies.forms_imag), change);
  Phasors result{protocol.read(ComplexMatrix::Map(form.data(), count, count)),
                 Vector::Zero(protocol.size())};
  const Vector sizes = change.cwiseAbs();
  for (Reader reader(energies, protocol); by.with_errors && reader.next();) {
    checkpoint();
    reader.visit_errors(1, [&](Index i, const auto& errors) {
      result.errors(i) += (errors * reader.own(sizes)).sum();
    });
  }
  return std::move(result).times(-by.factor);
}

// Each cell's form against one matrix, Σ weight × measure driveᵀ.
Phasors BoundarySolution::times_jacobian(const ByCells& by, const ComplexVector& weights) const {
  const Protocol& protocol = by.protocol;
  const CellEnergies energies(*this, by);
  // A reading without a value has no weight.
  ComplexMatrix measured = ComplexMatrix::Zero(protocol.drives.rows(), protocol.drives.cols());
  for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
    if (const Complex weight = weights[i++]; weight != 0.0)
      measured.col(drive) += weight * protocol.measures.col(measure);
  }
  const ComplexMatrix spread =
      mixed_product(protocol.drives, measured.transpose()).transpose().reshaped();
  const auto against = [&](const Matrix& forms) {
    return by_parts(spread,
                    [&](const Matrix& part) { return transposed_product(flattened(forms), part); });
  };
  Phasors result{against(energies.forms), Vector::Zero(by.cells.size())};
  if (energies.forms_imag.size() > 0) result.values += Complex(0, 1) * against(energies.forms_imag);
  const Vector sizes = weights.cwiseAbs();
  for (Reader reader(energies, protocol); by.with_errors && reader.next();) {
    checkpoint();
    reader.visit_errors(1, [&](Index i, const auto& errors) {
      if (sizes[i] != 0) reader.own(result.errors.col(0)) += sizes[i] * errors;
    });
  }
  return std::move(result).times(-by.factor);
}

// ∫ j j' ds. The voltages' own error changes slowly with the logarithm of ζ.
Phasors BoundarySolution::contact_jacobian(const Protocol& protocol) const {
  const ElectrodeOperator& op = *op_;
  Phasors result{ComplexMatrix::Zero(op.electrode_count(), protocol.size()),
                 Matrix::Zero(op.electrode_count(), protocol.size())};
  if (medium_.model == ElectrodeModel::kGap) return result;
  const Vector errors = protocol.read_errors(errors_);
  for (std::size_t e = 0; e < op.layer().elements().size(); ++e) {
    const Element& element = op.layer().elements()[e];
    const int owner = op.layer().owner(e);
    const double zeta = std::abs(medium_.zeta[owner]);
    if (element.length() == 0) continue;
    const ComplexMatrix own = densities_.middleRows(op.layer().start(e), element.basis().size());
    result.values.row(owner) +=
        protocol
            .read(complex_product(
                own.transpose(), mixed_product(electrode_basis().mass * 2 / element.length(), own)))
            .transpose();
    result.errors.row(owner) = 2 * errors.transpose() / zeta;
  }
  return result;
}

}  // namespace dtn

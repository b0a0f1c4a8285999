// The Jacobians by cells' conductivities and by contact impedances (docs/theory.md#sensitivities).

#include "core/eit/boundary/cell_energies.h"

namespace dtn {
namespace {

// The pattern's column of `formsᵀ patterns`, with a column for each block of the forms.
auto by_cell(const Matrix& applied, Index pattern, Index electrodes) {
  return Matrix::Map(applied.col(pattern).data(), electrodes, applied.rows() / electrodes);
}

// From `formsᵀ patterns`, a row for each block of the forms: the root of each pattern's energy in
// it, relative to the block's largest entry. A little of the strongest unit pattern's is added, for
// errors that do not shrink with the field.
Matrix strengths_in(const Matrix& applied, const Matrix& patterns, const Eigen::ArrayXd& largest) {
  const Index count = patterns.rows();
  Matrix result(largest.size(), patterns.cols());
  for (Index k = 0; k < patterns.cols(); ++k) {
    const Eigen::ArrayXd energies = transposed_product(by_cell(applied, k, count), patterns.col(k));
    result.col(k) = (energies.abs() / largest).sqrt() + 0.02 * patterns.col(k).lpNorm<1>();
  }
  return result;
}

// Reads many forms at once, with one product for all the readings that share a measure.
class Reader {
 public:
  explicit Reader(const Protocol& protocol)
      : protocol_(protocol), channels_(protocol.measures.cols()) {
    for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
      channels_[measure].readings.push_back(i++);
      channels_[measure].drives.push_back(drive);
    }
  }

  // From `formsᵀ measures`, a row for each block of the forms and a column for each reading.
  Matrix operator()(const Matrix& measured) const {
    const Index count = protocol_.measures.rows();
    Matrix result(measured.rows() / count, protocol_.size());
    for (Index k = 0; const auto& [readings, drives] : channels_) {
      const Matrix table =
          transposed_product(by_cell(measured, k++, count), protocol_.drives(Eigen::all, drives));
      for (Index j = 0; const Index reading : readings) result.col(reading) = table.col(j++);
    }
    return result;
  }

 private:
  struct Channel {
    std::vector<Index> readings;
    std::vector<Index> drives;
  };

  const Protocol& protocol_;
  std::vector<Channel> channels_;
};

}  // namespace

CellJacobian BoundarySolution::jacobian(const ByCells& by) const {
  const auto& [protocol, cells, factor, checkpoint, with_errors] = by;
  constexpr Index kBlock = 128;
  const CellEnergies energies(*this, cells, checkpoint);
  const Index count = energies.forms.rows();
  const bool real = energies.forms_imag.size() == 0 && factor.imag() == 0;
  const Reader read(protocol);
  CellJacobian result{.values = Matrix(cells.size(), protocol.size()),
                      .values_imag = Matrix(real ? 0 : cells.size(), protocol.size()),
                      .errors = Matrix(cells.size(), protocol.size())};
  for (Index first = 0; first < cells.size(); first += kBlock) {
    const Index size = std::min(kBlock, cells.size() - first);
    const auto forms = energies.forms.middleCols(first * count, size * count);
    const Matrix measured = transposed_product(forms, protocol.measures);
    const Matrix readings = read(measured);
    result.values.middleRows(first, size) = -factor.real() * readings;
    if (!real) result.values_imag.middleRows(first, size) = -factor.imag() * readings;
    if (energies.forms_imag.size() > 0) {
      const Matrix imag = read(transposed_product(
          energies.forms_imag.middleCols(first * count, size * count), protocol.measures));
      result.values.middleRows(first, size) += factor.imag() * imag;
      result.values_imag.middleRows(first, size) -= factor.real() * imag;
    }
    const Eigen::ArrayXd largest =
        column_sizes(Matrix::Map(forms.data(), count * count, size)).cwiseMax(1e-300);
    const Matrix drives =
        (std::abs(factor) * energies.errors.segment(first, size)).asDiagonal() *
        strengths_in(transposed_product(forms, protocol.drives), protocol.drives, largest);
    const Matrix measures = strengths_in(measured, protocol.measures, largest);
    for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
      result.errors.col(i++).segment(first, size) =
          drives.col(drive).cwiseProduct(measures.col(measure));
    }
  }
  return result;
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

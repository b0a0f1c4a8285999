#include "core/eit/sensitivity.h"

#include "core/error.h"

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

Phasors sensitivity_at(const Response& response, const Protocol& protocol,
                       std::span<const Point> points, const Checkpoint& checkpoint) {
  const Index count = std::ssize(points);
  Phasors result{ComplexMatrix::Zero(count, protocol.size()), Matrix::Zero(count, protocol.size())};
  for (const Point axis : {Point(1, 0), Point(0, 1)}) {
    const PatternField slope = response.field({points, std::vector(count, axis)}, checkpoint);
    const ComplexMatrix drives = complex_product(slope.values, protocol.drives.cast<Complex>());
    const ComplexMatrix measures = complex_product(slope.values, protocol.measures.cast<Complex>());
    for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
      result.values.col(i) -= drives.col(drive).cwiseProduct(measures.col(measure));
      result.errors.col(i++) += slope.errors.cwiseProduct(
          protocol.drives.col(drive).lpNorm<1>() * measures.col(measure).cwiseAbs() +
          protocol.measures.col(measure).lpNorm<1>() * drives.col(drive).cwiseAbs());
    }
  }
  return result;
}

CellJacobian sensitivity_on(const CellEnergies& energies, const Protocol& protocol,
                            Complex factor) {
  constexpr Index kBlock = 128;
  const Index count = energies.forms.rows();
  const Index cells = energies.errors.size();
  const bool real = energies.forms_imag.size() == 0 && factor.imag() == 0;
  const Reader read(protocol);
  CellJacobian result{.values = Matrix(cells, protocol.size()),
                      .values_imag = Matrix(real ? 0 : cells, protocol.size()),
                      .errors = Matrix(cells, protocol.size())};
  for (Index first = 0; first < cells; first += kBlock) {
    const Index size = std::min(kBlock, cells - first);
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

// The voltages' own error changes slowly with the logarithm of ζ.
Phasors sensitivity_to_contacts(const Response& response, const Protocol& protocol) {
  const Body& body = response.body();
  Phasors result{ComplexMatrix::Zero(body.electrode_count(), protocol.size()),
                 Matrix::Zero(body.electrode_count(), protocol.size())};
  if (response.medium().model == ElectrodeModel::kGap) return result;
  const Vector errors = protocol.read_errors(response.errors());
  for (std::size_t e = 0; e < body.layer().elements().size(); ++e) {
    const Element& element = body.layer().elements()[e];
    const int owner = body.owner(e);
    const double zeta = std::abs(response.medium().zeta[owner]);
    if (element.length() == 0) continue;
    if (zeta == 0) {
      throw Error(Fault::kData,
                  "electrode {} has the contact impedance 0, where the sensitivity to it is "
                  "infinite; give a small positive one",
                  owner + 1);
    }
    const ComplexMatrix own =
        response.densities().middleRows(body.layer().start(e), element.basis().size());
    result.values.row(owner) +=
        protocol.read(complex_product(own.transpose(), mixed_product(mass_of(element), own)))
            .transpose();
    result.errors.row(owner) = 2 * errors.transpose() / zeta;
  }
  return result;
}

}  // namespace dtn

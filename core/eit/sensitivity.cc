#include "core/eit/sensitivity.h"

#include "core/error.h"

namespace dtn {
namespace {

// A row for each block of `forms`: the root of each pattern's energy in it, relative to the block's
// largest. A little of the strongest unit pattern's is added, for errors that do not shrink with
// the field.
Matrix strengths_in(const ComplexView& forms, const Matrix& patterns) {
  const Index count = forms.rows();
  const Matrix sizes = forms.real();
  const Matrix applied = transposed_product(sizes, patterns);
  const Eigen::RowVectorXd floors = 0.02 * patterns.cwiseAbs().colwise().sum();
  Matrix result(forms.cols() / count, patterns.cols());
  for (Index cell = 0; cell < result.rows(); ++cell) {
    const double largest =
        std::max(sizes.middleCols(cell * count, count).cwiseAbs().maxCoeff(), 1e-300);
    result.row(cell) =
        (applied.middleRows(cell * count, count).cwiseProduct(patterns).colwise().sum().cwiseAbs() /
         largest)
            .cwiseSqrt() +
        floors;
  }
  return result;
}

// A row for each block of `forms` and a column for each reading.
Matrix read_all(const Protocol& protocol, const MatrixView& forms) {
  const Index count = forms.rows();
  const Index cells = forms.cols() / count;
  const Matrix measured = transposed_product(protocol.measures, forms);
  Matrix result(cells, protocol.size());
  for (Index cell = 0; cell < cells; ++cell) {
    const Matrix table = product(measured.middleCols(cell * count, count), protocol.drives);
    for (Index i = 0; const auto& [drive, measure] : protocol.readings)
      result(cell, i++) = table(measure, drive);
  }
  return result;
}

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

Phasors sensitivity_on(const CellEnergies& energies, const Protocol& protocol) {
  constexpr Index kBlock = 64;
  const Index count = energies.forms.rows();
  const bool real = is_real(energies.forms);
  Phasors result{ComplexMatrix(energies.errors.size(), protocol.size()),
                 Matrix(energies.errors.size(), protocol.size())};
  for (Index first = 0; first < result.values.rows(); first += kBlock) {
    auto rows = result.values.middleRows(first, std::min(kBlock, result.values.rows() - first));
    const auto forms = energies.forms.middleCols(first * count, rows.rows() * count);
    rows = -read_all(protocol, forms.real());
    if (!real) rows.imag() = -read_all(protocol, forms.imag());
    const Matrix drives = energies.errors.segment(first, rows.rows()).asDiagonal() *
                          strengths_in(forms, protocol.drives);
    const Matrix measures = strengths_in(forms, protocol.measures);
    for (Index i = 0; const auto& [drive, measure] : protocol.readings) {
      result.errors.col(i++).segment(first, rows.rows()) =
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

#include "core/imaging/scattering.h"

#include "core/error.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

// Nearer to the boundary than this many electrode spacings, a field shows its single electrodes.
constexpr double kLeastDepth = 0.6;
constexpr double kWeakestPattern = 1e-4;
constexpr Index kPowers = 24;
constexpr Complex kI(0, 1);

ComplexVector frequency_grid(double radius) {
  const auto half = static_cast<int>(radius / Scattering::kSpacing) + 1;
  std::vector<Complex> grid;
  for (int row = -half; row < half; ++row) {
    for (int column = -half; column < half; ++column) {
      const Complex k = Scattering::kSpacing * Complex(column + 0.5, row + 0.5);
      if (std::abs(k) < radius) grid.push_back(k);
    }
  }
  std::ranges::sort(grid, {}, [](Complex k) { return std::norm(k); });
  return ComplexVector::Map(grid.data(), std::ssize(grid));
}

// From the values of a harmonic function at the points to the currents that come nearest to it.
Matrix current_fit(const ForwardSolution& solution, std::span<const Point> points) {
  Matrix fields =
      solution.field(unit_patterns(solution.transfer().rows()), to_positions(points), {})
          .values.real();
  fields.rowwise() -= fields.colwise().mean().eval();
  const auto [left, values, right] = decompose(fields);
  const Index rank = (values.array() > kWeakestPattern * values[0]).count();
  return outer_product(right.leftCols(rank) * values.head(rank).cwiseInverse().asDiagonal(),
                       left.leftCols(rank));
}

// An electrode's own current adds a drop to its voltage. That is whatever keeps the voltages for
// the function z from being z.
Matrix without_drops(const Matrix& transfer, const ComplexVector& currents,
                     const ComplexVector& centers) {
  const ComplexVector excess =
      mixed_product(transfer, currents) - (centers.array() - centers.mean()).matrix();
  const Vector drops = excess.cwiseQuotient(currents).real();
  const Matrix patterns = unit_patterns(transfer.rows());
  return transfer - product(patterns, drops.asDiagonal() * patterns);
}

// -1/2π Re Σ (i k z)ᵐ (-i k w)ⁿ / (m! n! (m + n)), from the currents for the powers of z.
Matrix faddeev_part(Complex k, const ComplexMatrix& powers) {
  ComplexVector terms(kPowers);
  Complex term = 1;
  for (Index n = 0; n < kPowers; ++n) terms[n] = term *= kI * k / static_cast<double>(n + 1);
  const ComplexMatrix series = ComplexMatrix::NullaryExpr(kPowers, kPowers, [&](Index m, Index n) {
    return terms[m] * terms[n] *
           ((n % 2 == 0 ? 1 : -1) / (2 * kPi * static_cast<double>(m + n + 2)));
  });
  return complex_product(complex_product(powers, series), powers.transpose()).real();
}

}  // namespace

Scattering::Scattering(const ForwardSolution& homogeneous, const Lattice& lattice, double radius)
    : middle_(to_point(lattice.middle())), frequencies_(frequency_grid(radius)) {
  const Loop& outline = homogeneous.domain().loops().front();
  const Index count = homogeneous.transfer().rows();
  std::vector<Point> deep;
  for (std::size_t i = 0; const Point point : to_points(lattice.points)) {
    reach_ = std::max(reach_, length(point - middle_) + lattice.depths[i]);
    if (lattice.depths[i++] > kLeastDepth * outline.length() / static_cast<double>(count))
      deep.push_back(point);
  }
  if (std::ssize(deep) < 2 * count) {
    throw Error(Fault::kOptions,
                "the body is too thin for D-bar with {} electrodes; use the absolute algorithm",
                count);
  }
  const ComplexVector z =
      ComplexVector::NullaryExpr(std::ssize(deep), [&](Index i) { return scaled(deep[i]); });
  const ComplexVector centers = ComplexVector::NullaryExpr(count, [&](Index l) {
    const Footprint& electrode = homogeneous.electrodes()[l];
    return scaled(outline.at((electrode.begin + electrode.end) / 2).point);
  });

  const Matrix fit = current_fit(homogeneous, deep);
  ComplexMatrix powers = z.replicate(1, kPowers);
  for (Index n = 1; n < kPowers; ++n) powers.col(n) = powers.col(n - 1).cwiseProduct(z);
  powers = mixed_product(fit, powers);
  neumann_to_dirichlet_ = without_drops(homogeneous.transfer().real(), powers.col(0), centers);
  single_layer_ = product(fit, Matrix::NullaryExpr(z.size(), count, [&](Index i, Index l) {
                            return -std::log(length(z[i] - centers[l])) / (2 * kPi);
                          }));
  for (const Complex k : frequencies_) faddeev_.push_back(faddeev_part(k, powers));
  const ComplexMatrix waves = (kI * z.lazyProduct(frequencies_.transpose())).array().exp();
  incoming_ = mixed_product(fit, waves);
  outgoing_ = mixed_product(fit, waves.cwiseInverse().conjugate());
}

ComplexVector Scattering::transform(const Matrix& transfer_change) const {
  const Index count = transfer_change.rows();
  const Matrix identity = Matrix::Identity(count, count);
  const auto solve = [](const Matrix& a, const Matrix& b) -> Matrix {
    return solve_square(a, b).real();
  };
  // The constant takes the place of the pattern that no currents have.
  const Matrix plain = neumann_to_dirichlet_.array() + 1.0 / static_cast<double>(count);
  // Λ - Λ₁, between the potentials of two sets of currents.
  const Matrix change =
      -product(transfer_change, solve(plain + transfer_change, neumann_to_dirichlet_));
  const Matrix in_free_space =
      product(change, solve(identity + product(single_layer_, solve(plain, change)), identity));
  return ComplexVector::NullaryExpr(frequencies_.size(), [&](Index j) {
    const ComplexMatrix trace =
        solve_square(identity + product(faddeev_[j], in_free_space), incoming_.col(j));
    return outgoing_.col(j).cwiseProduct(mixed_product(in_free_space, trace)).sum();
  });
}

std::size_t Scattering::bytes() const {
  return (faddeev_.size() + 2) * bytes_of(single_layer_) + 2 * complex_bytes(incoming_);
}

}  // namespace dtn

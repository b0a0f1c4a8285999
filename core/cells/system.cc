#include "core/cells/system.h"

#include <Eigen/LU>

namespace dtn {
namespace {

constexpr Index kColumnsAtOnce = 128;

// |rᵀ patterns|, up to signs, with a column for each pattern.
Matrix sizes_of(const MatrixView& residuals, const Matrix& patterns) {
  return transposed_product(residuals, patterns);
}

Matrix sizes_of(const ComplexView& residuals, const Matrix& patterns) {
  return (transposed_product(residuals.real(), patterns).cwiseAbs2() +
          transposed_product(residuals.imag(), patterns).cwiseAbs2())
      .cwiseSqrt();
}

}  // namespace

bool Coefficients::is_real() const {
  return std::ranges::all_of(terms, [](const Term& term) { return dtn::is_real(term.scales); }) &&
         (!conductances || dtn::is_real(*conductances));
}

template <typename Scalar>
Vector Fields<Scalar>::errors(const Matrix& left, const Matrix& right,
                              std::span<const std::array<Index, 2>> pairs) const {
  Vector sums = Vector::Zero(std::ssize(pairs));
  for (Index first = 0; first < residuals.cols(); first += kColumnsAtOnce) {
    const Index count = std::min(kColumnsAtOnce, residuals.cols() - first);
    const Eigen::Ref<const Dense<Scalar>> block = residuals.block(0, first, left.rows(), count);
    const Matrix a = sizes_of(block, left);
    const Matrix b = &left == &right ? a : sizes_of(block, right);
    for (Index k = 0; const auto [i, j] : pairs)
      sums[k++] += absolute_dot(&a(0, i), &b(0, j), count);
  }
  return sums;
}

template <typename Scalar>
Vector Fields<Scalar>::by_cell(const Space& space, const Vector& by_column) const {
  Vector sums(space.mesh().size());
  for (int cell = 0; cell < sums.size(); ++cell)
    sums[cell] = by_column(space.tests(cell)).sum() / 2;
  for (Index column = space.test_count(); const int cell : uncertain)
    sums[cell] += by_column[column++];
  return sums;
}

template <typename Scalar>
System<Scalar>::System(const Space& space, const Coefficients& coefficients,
                       const Checkpoint& checkpoint)
    : space_(space),
      coefficients_(coefficients),
      scratch_(space.polynomials().stiffness_size()),
      factors_(space.plan(), [this](int element) { return element_matrix(element); }, checkpoint) {}

template <typename Scalar>
const Scalar* System<Scalar>::stiffness(int cell, Index count) const {
  auto sum = Eigen::VectorX<Scalar>::Map(scratch_.data(), count);
  for (bool first = true; const auto& [table, scales] : coefficients_.terms) {
    const auto term = narrowed_to<Scalar>(scales[cell]) * table->col(cell).head(count);
    if (std::exchange(first, false)) {
      sum = term;
    } else {
      sum += term;
    }
  }
  return scratch_.data();
}

template <typename Scalar>
Dense<Scalar> System<Scalar>::tie_matrix(int number) const {
  const auto& [cell, first_port, mass, shapes] = space_.ties()[number];
  const Index n = space_.polynomials().size;
  const Index tests = space_.polynomials().tests();
  const Index ports = shapes.cols();
  const Matrix loads = mass.leftCols(n).lazyProduct(shapes);
  Matrix form = Matrix::Zero(n + ports, n + ports + tests);
  form.block(0, n, n, ports) = -loads.topRows(n);
  form.block(n, 0, ports, n) = -loads.topRows(n).transpose();
  form.bottomRightCorner(ports, tests) = -loads.bottomRows(tests).transpose();
  if (!coefficients_.conductances) {
    // No net current flows, so a wire to the ground only fixes the constant.
    if (number == 0) form(0, 0) = coefficients_.sizes[cell];
    return form;
  }
  form.topLeftCorner(n, n) = mass.topLeftCorner(n, n);
  form.topRightCorner(n, tests) = mass.topRightCorner(n, tests);
  form.block(n, n, ports, ports) = shapes.transpose().lazyProduct(loads.topRows(n));
  return narrowed_to<Scalar>((*coefficients_.conductances)[number]) * form;
}

template <typename Scalar>
const Scalar* System<Scalar>::element_matrix(int element) const {
  const Index n = space_.polynomials().size;
  if (element < space_.mesh().size()) return stiffness(element, n * n);
  const Dense<Scalar> matrix = tie_matrix(element - space_.mesh().size());
  scratch_.resize(std::max<std::size_t>(scratch_.size(), matrix.size()));
  std::copy_n(matrix.data(), matrix.size(), scratch_.data());
  return scratch_.data();
}

template <typename Scalar>
Fields<Scalar> System<Scalar>::fields(const Dense<Scalar>& port_values) const {
  const FittedMesh& mesh = space_.mesh();
  const Index n = space_.polynomials().size;
  const Index tests = space_.polynomials().tests();
  Fields<Scalar> result{.values = factors_.extend(port_values)};
  for (int cell = 0; cell < mesh.size(); ++cell) {
    if (coefficients_.uncertain[cell] > 0)
      result.uncertain.resize(result.uncertain.size() + mesh.dimension, cell);
  }
  const Index rows = result.values.rows();
  result.residuals.setZero(rows, space_.test_count() + std::ssize(result.uncertain));
  Eigen::VectorX<Scalar> energies = Eigen::VectorX<Scalar>::Zero(space_.test_count());
  Dense<Scalar> local(rows, n + space_.ports());
  const auto test = [&](int element, int cell, const Scalar* columns, const auto& own_energies) {
    const std::span<const int> unknowns = space_.unknowns(element);
    const Index depth = std::ssize(unknowns);
    gather(result.values, unknowns, local.data());
    for (Index t = 0; const int function : space_.tests(cell)) {
      add_product(rows, 1, depth, local.data(), {columns + t * depth, 1, 0},
                  &result.residuals(0, function));
      energies[function] += own_energies(t++);
    }
  };
  for (int cell = 0; cell < mesh.size(); ++cell) {
    const Scalar* entries = stiffness(cell, space_.polynomials().stiffness_size());
    test(cell, cell, entries + n * n, [&](Index t) { return entries[n * (n + tests) + t]; });
  }
  for (int number = 0; const Tie& tie : space_.ties()) {
    const Dense<Scalar> matrix = tie_matrix(number);
    const auto conductance =
        narrowed_to<Scalar>(coefficients_.conductances ? (*coefficients_.conductances)[number] : 0);
    test(mesh.size() + number++, tie.cell, &matrix(0, matrix.rows()),
         [&](Index t) { return conductance * tie.mass(n + t, n + t); });
  }
  result.test_roots = energies.cwiseAbs2().cwiseSqrt().cwiseSqrt();
  for (Index t = 0; t < energies.size(); ++t) result.residuals.col(t) *= 1 / result.test_roots[t];
  add_uncertain(result);
  return result;
}

// Their columns are the gradient, times the root of the conductivity and of the measure in doubt.
template <typename Scalar>
void System<Scalar>::add_uncertain(Fields<Scalar>& fields) const {
  const FittedMesh& mesh = space_.mesh();
  const Polynomials& polynomials = space_.polynomials();
  const Barycentric center = mesh.shape(0).center();
  const Matrix slopes = polynomials.slopes(center).topRows(polynomials.size);
  Dense<Scalar> local(fields.values.rows(), polynomials.size);
  Dense<Scalar> gradients;
  for (std::size_t k = 0; k < fields.uncertain.size(); k += mesh.dimension) {
    const int cell = fields.uncertain[k];
    const CellShape shape = mesh.shape(cell);
    const Eigen::Matrix3d inverse = shape.jacobian(center).inverse() *
                                    std::sqrt(coefficients_.uncertain[cell] *
                                              coefficients_.sizes[cell] * shape.measure(center));
    gradients = slopes.lazyProduct(inverse.topLeftCorner(mesh.dimension, mesh.dimension));
    gather(fields.values, space_.unknowns(cell), local.data());
    add_product(local.rows(), mesh.dimension, local.cols(), local.data(),
                {gradients.data(), 1, gradients.rows()},
                &fields.residuals(0, space_.test_count() + k));
  }
}

template struct Fields<double>;
template struct Fields<Complex>;
template class System<double>;
template class System<Complex>;

}  // namespace dtn

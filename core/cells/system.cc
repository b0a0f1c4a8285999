#include "core/cells/system.h"

#include <Eigen/LU>
#include <Eigen/SparseCore>
#include <numeric>

#include "core/cells/pinches.h"

namespace dtn {
namespace {

constexpr Index kColumnsAtOnce = 256;

// Patterns that combine solutions. Most involve only two.
template <typename Scalar>
class Combinations {
 public:
  explicit Combinations(const Matrix& patterns)
      : patterns_(patterns.sparseView()),
        sum_(kColumnsAtOnce),
        sizes_(kColumnsAtOnce * patterns.cols()) {}

  // `block` has a column of kColumnsAtOnce entries for each solution.
  void combine(const Scalar* block) {
    for (Index j = 0; j < patterns_.cols(); ++j) {
      std::fill_n(sum_.data(), kColumnsAtOnce, 0.0);
      for (Eigen::SparseMatrix<double>::InnerIterator entry(patterns_, j); entry; ++entry) {
        const Scalar weight = entry.value();
        add_product(kColumnsAtOnce, 1, 1, block + entry.row() * kColumnsAtOnce, {&weight, 1, 0},
                    sum_.data());
      }
      take_sizes(sum_.data(), kColumnsAtOnce, sizes(j));
    }
  }
  double* sizes(Index pattern) { return sizes_.data() + pattern * kColumnsAtOnce; }

 private:
  Eigen::SparseMatrix<double> patterns_;
  Buffer<Scalar> sum_;
  Buffer<double> sizes_;
};

}  // namespace

Coefficients Coefficients::uniform(const Space& space) {
  const std::vector<FittedMesh::Cell>& cells = space.mesh().cells;
  const Index count = std::ssize(cells);
  return {
      .terms = {{space.unit_stiffness(), ComplexVector::Ones(count)}},
      .sizes = Vector::Ones(count),
      .uncertain = Vector::NullaryExpr(count, [&](Index cell) { return cells[cell].misplaced; })};
}

bool Coefficients::is_real() const {
  return std::ranges::all_of(terms, [](const Term& term) { return dtn::is_real(term.scales); }) &&
         (!conductances || dtn::is_real(*conductances));
}

template <typename Scalar>
Vector Fields<Scalar>::errors(const Matrix& left, const Matrix& right,
                              std::span<const std::array<Index, 2>> pairs) const {
  Vector sums = Vector::Zero(std::ssize(pairs));
  Combinations<Scalar> lefts(left);
  Combinations<Scalar> others(right);
  Combinations<Scalar>& rights = &left == &right ? lefts : others;
  Buffer<Scalar> buffer(kColumnsAtOnce * left.rows());
  auto block = Dense<Scalar>::Map(buffer.data(), kColumnsAtOnce, left.rows());
  for (Index first = 0; first < residuals.cols(); first += kColumnsAtOnce) {
    const Index count = std::min(kColumnsAtOnce, residuals.cols() - first);
    for (Index j = 0; j < count; j += kLanes) {
      const Index some = std::min(kLanes, count - j);
      block.middleRows(j, some) =
          residuals.view().block(0, first + j, left.rows(), some).transpose();
    }
    block.bottomRows(kColumnsAtOnce - count).setZero();
    lefts.combine(block.data());
    if (&rights != &lefts) rights.combine(block.data());
    for (Index k = 0; const auto [i, j] : pairs)
      sums[k++] += long_dot(lefts.sizes(i), rights.sizes(j), kColumnsAtOnce);
  }
  return sums;
}

template <typename Scalar>
ComplexMatrix Fields<Scalar>::products(Index count) const {
  const auto rows = residuals.view().topRows(count);
  if constexpr (std::is_same_v<Scalar, double>) {
    return outer_product(rows, rows);
  } else {
    return complex_product(rows, rows.adjoint());
  }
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
System<Scalar>::System(const Space& space, const Coefficients& coefficients)
    : space_(space),
      coefficients_(coefficients),
      term_(space.polynomials().stiffness_size(), 1),
      factors_(space.plan(), [this](int element) { return element_matrix(element); }) {}

template <typename Scalar>
const Scalar* System<Scalar>::stiffness(int cell) const {
  const auto& terms = coefficients_.terms;
  if constexpr (std::is_same_v<Scalar, double>) {
    if (terms.size() == 1) {
      terms[0].stiffness->write(cell, terms[0].scales[cell].real(), term_.data());
      return term_.data();
    }
  }
  scratch_.setZero(term_.rows(), 1);
  for (const auto& [stiffness, scales] : terms) {
    if (scales[cell] == 0.0) continue;
    stiffness->write(cell, 1, term_.data());
    scratch_ += narrowed_to<Scalar>(scales[cell]) * term_.view();
  }
  return scratch_.data();
}

template <typename Scalar>
Dense<Scalar> System<Scalar>::tie_matrix(int number) const {
  const auto& [cell, first_port, mass, shapes, surplus] = space_.ties()[number];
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
  if (element < space_.mesh().size()) return stiffness(element);
  scratch_ = tie_matrix(element - space_.mesh().size());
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
  result.residuals = {result.values.rows(), space_.test_count() + std::ssize(result.uncertain)};
  result.residuals.view().setZero();
  Eigen::VectorX<Scalar> energies = Eigen::VectorX<Scalar>::Zero(space_.test_count());
  const auto test = [&](int element, int cell, const Scalar* columns, const auto& own_energies) {
    add_product({result.values, space_.unknowns(element)}, columns,
                {result.residuals, space_.tests(cell)});
    for (Index t = 0; const int function : space_.tests(cell))
      energies[function] += own_energies(t++);
  };
  for (int cell = 0; cell < mesh.size(); ++cell) {
    const Scalar* entries = stiffness(cell);
    test(cell, cell, entries + n * n, [&](Index t) { return entries[n * (n + tests) + t]; });
  }
  for (int number = 0; const Tie& tie : space_.ties()) {
    if (tie.surplus.size() > 0) {
      hold(tie, port_values, energies, result);
      ++number;
      continue;
    }
    const Dense<Scalar> matrix = tie_matrix(number);
    const auto conductance =
        narrowed_to<Scalar>(coefficients_.conductances ? (*coefficients_.conductances)[number] : 0);
    test(mesh.size() + number++, tie.cell, &matrix(0, matrix.rows()),
         [&](Index t) { return conductance * tie.mass(n + t, n + t); });
  }
  result.test_roots = energies.cwiseAbs2().cwiseSqrt().cwiseSqrt();
  Vector gains = Vector::Ones(energies.size());
  for (const auto& [cell, understatement] : find_pinches(mesh, coefficients_.sizes))
    gains(space_.tests(cell)) = gains(space_.tests(cell)).cwiseMax(std::sqrt(understatement));
  for (Index t = 0; t < gains.size(); ++t)
    result.residuals.view().col(t) *= gains[t] / result.test_roots[t];
  add_uncertain(result);
  return result;
}

// The error along a test function of a held side is known.
template <typename Scalar>
void System<Scalar>::hold(const Tie& tie, const Dense<Scalar>& port_values,
                          const Eigen::VectorX<Scalar>& energies, Fields<Scalar>& fields) const {
  const Index n = space_.polynomials().size;
  const auto own = port_values.middleCols(tie.first_port, tie.surplus.cols());
  for (Index t = 0; const int function : space_.tests(tie.cell)) {
    if (tie.mass(n + t, n + t) > 0) {
      fields.residuals.view().col(function).head(own.rows()) =
          energies[function] * own.lazyProduct(tie.surplus.row(t).transpose());
    }
    ++t;
  }
}

// Their columns are the gradient, times the root of the conductivity and of the measure in doubt.
template <typename Scalar>
void System<Scalar>::add_uncertain(Fields<Scalar>& fields) const {
  const FittedMesh& mesh = space_.mesh();
  const Polynomials& polynomials = space_.polynomials();
  const Barycentric center = mesh.shape(0).center();
  const Matrix slopes = polynomials.slopes(center).topRows(polynomials.size);
  std::vector<int> columns(mesh.dimension);
  Dense<Scalar> gradients;
  for (std::size_t k = 0; k < fields.uncertain.size(); k += mesh.dimension) {
    const int cell = fields.uncertain[k];
    const CellShape shape = mesh.shape(cell);
    const Eigen::Matrix3d inverse = shape.jacobian(center).inverse() *
                                    std::sqrt(coefficients_.uncertain[cell] *
                                              coefficients_.sizes[cell] * shape.measure(center));
    gradients = slopes.lazyProduct(inverse.topLeftCorner(mesh.dimension, mesh.dimension));
    std::iota(columns.begin(), columns.end(), space_.test_count() + k);
    add_product({fields.values, space_.unknowns(cell)}, gradients.data(),
                {fields.residuals, columns});
  }
}

template struct Fields<double>;
template struct Fields<Complex>;
template class System<double>;
template class System<Complex>;

}  // namespace dtn

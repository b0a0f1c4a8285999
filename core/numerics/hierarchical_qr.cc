#include "core/numerics/hierarchical_qr.h"

#include <algorithm>
#include <utility>

namespace dtn {
namespace {

// With xₖ + T xᵣ in place of the kept unknowns xₖ, the redundant ones xᵣ act on the block alone.
// The ridge on xₖ is then no longer diagonal, and joins the equations.
LeastSquares eliminate(const Skeleton& columns, const Matrix& equations, const Vector& ridge,
                       const std::function<void(double)>& progress) {
  const Index rank = columns.rank();
  const Index local = columns.size() - rank;
  const Index outside = equations.cols() - columns.size();
  const Index count = equations.rows();
  const Vector on_kept = ridge(columns.kept);
  Matrix system = Matrix::Zero(count + (on_kept.isZero(0) ? 0 : rank), equations.cols());
  system.topRows(count) << equations(Eigen::all, columns.redundant),
      equations(Eigen::all, columns.kept), equations.rightCols(outside);
  if (system.rows() > count) system.block(count, local, rank, rank).diagonal() = on_kept;
  system.leftCols(local) -= product(system.middleCols(local, rank), columns.weights);
  Vector diagonal = Vector::Zero(system.cols());
  diagonal.head(local) = ridge(columns.redundant);
  return LeastSquares::factorise(std::move(system), diagonal, progress);
}

}  // namespace

HierarchicalQr::HierarchicalQr(Hierarchy matrix, Vector weights, const Vector& ridge,
                               const std::function<void(double)>& progress)
    : matrix_(std::move(matrix)), weights_(std::move(weights)) {
  std::vector<Matrix> left;  // The equations that each block leaves to its parent.
  Index start = 0;
  for (const Hierarchy::Block& block : matrix_.blocks) {
    const auto done = static_cast<double>(fronts_.size());
    Front& front = fronts_.emplace_back(Front{.start = start});
    front.fitted.assign(block.own_rows.begin(),
                        std::ranges::lower_bound(block.own_rows, weights_.size()));
    Vector on_columns = Vector::Zero(block.columns.size());
    on_columns.tail(block.own_columns.size()) = ridge(block.own_columns);
    front.factors =
        eliminate(block.columns, equations(left.size(), left), on_columns, [&](double share) {
          if (progress) progress((done + share) / static_cast<double>(matrix_.blocks.size()));
        });
    Matrix& triangle = front.factors.triangle;
    const Index local = std::ssize(block.columns.redundant);
    left.emplace_back(triangle.bottomRightCorner(triangle.rows() - local, triangle.rows() - local)
                          .triangularView<Eigen::Upper>());
    triangle.conservativeResize(local, Eigen::NoChange);
    start += local;
  }
}

// In the block's columns, and then the outside's values at the rows that it keeps.
Matrix HierarchicalQr::equations(std::size_t index, std::vector<Matrix>& left) const {
  const Hierarchy::Block& block = matrix_.blocks[index];
  const std::vector<Index>& fitted = fronts_[index].fitted;
  const Index rank = block.rows.rank();
  const Matrix from_outside = block.rows.expand(Matrix::Identity(rank, rank));
  Index count = std::ssize(fitted);
  for (const int child : block.children) count += left[child].rows();
  Matrix result(count, block.columns.size() + rank);
  if (block.children.empty()) {
    result << weights_(fitted).asDiagonal() * block.entries.topRows(count),
        weights_(fitted).asDiagonal() * from_outside.topRows(count);
  }
  for (Index row = 0, column = 0; const int child : block.children) {
    const Matrix own = std::exchange(left[child], {});
    const Index rows = matrix_.blocks[child].rows.rank();
    const Index columns = own.cols() - rows;
    auto part = result.middleRows(row + column, own.rows());
    part << product(own.rightCols(rows), block.entries.middleRows(row, rows)),
        product(own.rightCols(rows), from_outside.middleRows(row, rows));
    part.middleCols(column, columns) += own.leftCols(columns);
    row += rows;
    column += columns;
  }
  return result;
}

Matrix HierarchicalQr::project(const MatrixView& b) const {
  Matrix result(matrix_.column_count, b.cols());
  std::vector<Matrix> left;
  for (const auto& [factors, fitted, start] : fronts_) {
    Matrix side = Matrix::Zero(factors.reflectors.rows(), b.cols());
    side.topRows(fitted.size()) = weights_(fitted).asDiagonal() * b(fitted, Eigen::all);
    for (Index first = 0; const int child : matrix_.blocks[left.size()].children) {
      const Matrix own = std::exchange(left[child], {});
      side.middleRows(first, own.rows()) = own;
      first += own.rows();
    }
    const Matrix projected = factors.project(std::move(side));
    const Index local = factors.triangle.rows();
    result.middleRows(start, local) = projected.topRows(local);
    left.emplace_back(projected.bottomRows(projected.rows() - local));
  }
  return result;
}

Matrix HierarchicalQr::lift(const MatrixView& y) const {
  Matrix result(weights_.size(), y.cols());
  std::vector<Matrix> left(fronts_.size(), Matrix(0, y.cols()));
  for (std::size_t index = fronts_.size(); index-- > 0;) {
    const auto& [factors, fitted, start] = fronts_[index];
    Matrix projected(factors.triangle.cols(), y.cols());
    projected << y.middleRows(start, factors.triangle.rows()), std::exchange(left[index], {});
    const Matrix side = factors.lift(std::move(projected));
    result(fitted, Eigen::all) = weights_(fitted).asDiagonal() * side.topRows(fitted.size());
    for (Index first = 0; const int child : matrix_.blocks[index].children) {
      const Matrix& triangle = fronts_[child].factors.triangle;
      left[child] = side.middleRows(first, triangle.cols() - triangle.rows());
      first += left[child].rows();
    }
  }
  return result;
}

Matrix HierarchicalQr::solve(const MatrixView& b) const {
  const Matrix projected = project(b);
  Matrix x(matrix_.column_count, b.cols());
  std::vector<Matrix> known(fronts_.size(), Matrix(0, b.cols()));
  for (std::size_t index = fronts_.size(); index-- > 0;) {
    const Hierarchy::Block& block = matrix_.blocks[index];
    const Matrix& triangle = fronts_[index].factors.triangle;
    const Matrix given = std::exchange(known[index], {});
    const Matrix local =
        solve_triangle(triangle.leftCols(triangle.rows()),
                       projected.middleRows(fronts_[index].start, triangle.rows()) -
                           product(triangle.rightCols(given.rows()), given));
    Matrix values(block.columns.size(), b.cols());
    values(block.columns.redundant, Eigen::all) = local;
    values(block.columns.kept, Eigen::all) =
        given.topRows(block.columns.rank()) - product(block.columns.weights, local);
    x(block.own_columns, Eigen::all) = values.bottomRows(block.own_columns.size());
    if (block.children.empty()) continue;

    const Matrix outside =
        product(block.entries, values) + block.rows.expand(given.bottomRows(block.rows.rank()));
    for (Index row = 0, column = 0; const int child : block.children) {
      const Index rows = matrix_.blocks[child].rows.rank();
      const Index columns = matrix_.blocks[child].columns.rank();
      known[child].resize(columns + rows, b.cols());
      known[child] << values.middleRows(column, columns), outside.middleRows(row, rows);
      row += rows;
      column += columns;
    }
  }
  return x;
}

// The steps of `solve`, transposed and in reverse.
Matrix HierarchicalQr::divided(const MatrixView& rows) const {
  Matrix result(rows.rows(), rows.cols());
  std::vector<Matrix> known;
  for (const Hierarchy::Block& block : matrix_.blocks) {
    const Front& front = fronts_[known.size()];
    Matrix values(rows.rows(), block.columns.size());
    Matrix outside(rows.rows(), block.children.empty() ? 0 : block.rows.size());
    for (Index row = 0, column = 0; const int child : block.children) {
      const Matrix own = std::exchange(known[child], {});
      const Index columns = matrix_.blocks[child].columns.rank();
      values.middleCols(column, columns) = own.leftCols(columns);
      outside.middleCols(row, own.cols() - columns) = own.rightCols(own.cols() - columns);
      row += own.cols() - columns;
      column += columns;
    }
    values.rightCols(block.own_columns.size()) = rows(Eigen::all, block.own_columns);
    Matrix given = Matrix::Zero(rows.rows(), block.columns.rank() + block.rows.rank());
    if (!block.children.empty()) {
      values += product(outside, block.entries);
      given.rightCols(block.rows.rank()) = block.rows.condense(outside.transpose()).transpose();
    }
    auto kept = given.leftCols(block.columns.rank());
    kept = values(Eigen::all, block.columns.kept);
    const Matrix& triangle = front.factors.triangle;
    auto local = result.middleCols(front.start, triangle.rows());
    local = divided_by_triangle(
        values(Eigen::all, block.columns.redundant) - product(kept, block.columns.weights),
        triangle.leftCols(triangle.rows()));
    known.emplace_back(given - product(local, triangle.rightCols(given.cols())));
  }
  return result;
}

std::size_t HierarchicalQr::bytes() const {
  std::size_t total = matrix_.bytes() + 2 * weights_.size() * sizeof(double);
  for (const Front& front : fronts_) total += front.factors.bytes();
  return total;
}

}  // namespace dtn

#include "core/cells/stiffness.h"

#include <numeric>

#include "core/numerics/parallel.h"
#include "core/numerics/tiles.h"

namespace dtn {
namespace {

constexpr Index kCellsAtOnce = 128;

// From the Jacobian's cofactors, which are the rows of its inverse times its determinant.
void write_metric(const Eigen::Matrix3d& jacobian, int dimension, double* entries) {
  const std::array<Position, 3> rows{jacobian.col(1).cross(jacobian.col(2)),
                                     jacobian.col(2).cross(jacobian.col(0)),
                                     jacobian.col(0).cross(jacobian.col(1))};
  const double factor = 1 / (std::abs(rows[0].dot(jacobian.col(0))) * (dimension == 2 ? 2 : 6));
  for (int a = 0; a < dimension; ++a) {
    for (int b = 0; b <= a; ++b) *entries++ = factor * rows[a].dot(rows[b]);
  }
}

// A column for each of the rule's points in one cell after another.
Matrix metrics_at(const FittedMesh& mesh, std::span<const int> cells, const SimplexRule& rule) {
  Matrix metrics(mesh.dimension * (mesh.dimension + 1) / 2, cells.size() * rule.points.size());
  for (Index column = 0; const int cell : cells) {
    const CellShape shape = mesh.shape(cell);
    Eigen::Matrix<double, 9, 4> corners = Eigen::Matrix<double, 9, 4>::Zero();
    for (int k = 0; k <= mesh.dimension; ++k)
      corners.col(k) = shape.jacobian(Barycentric::Unit(k)).reshaped();
    for (const Barycentric& at : rule.points) {
      const Eigen::Vector<double, 9> jacobian = corners * at;
      write_metric(Eigen::Matrix3d::Map(jacobian.data()), mesh.dimension, &metrics(0, column++));
    }
  }
  return metrics;
}

// `fill` gets some of the cells at a time, and their columns.
Matrix table_of(Index rows, std::span<const int> cells,
                const std::function<void(std::span<const int>, Eigen::Ref<Matrix>)>& fill) {
  Matrix table(rows, cells.size());
  prefer_huge_pages(table.data(), bytes_of(table));
  share_within_job(static_cast<int>((table.cols() + kCellsAtOnce - 1) / kCellsAtOnce),
                   [&](int block) {
                     const Index first = block * kCellsAtOnce;
                     const Index count = std::min(kCellsAtOnce, table.cols() - first);
                     fill(cells.subspan(first, count), table.middleCols(first, count));
                   });
  return table;
}

Matrix integrated(const Polynomials::Quadrature& quadrature, Matrix metrics) {
  metrics.resize(quadrature.integrands.cols(), metrics.size() / quadrature.integrands.cols());
  return product(quadrature.integrands, metrics);
}

}  // namespace

Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 6> metric(const CellShape& shape,
                                                      const Barycentric& at) {
  Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 6> entries(shape.dimension * (shape.dimension + 1) /
                                                         2);
  write_metric(shape.jacobian(at), shape.dimension, entries.data());
  return entries;
}

Stiffness::Stiffness(const FittedMesh& mesh, const Polynomials& polynomials)
    : polynomials_(polynomials),
      metrics_(polynomials.mean_integrand.cols(), mesh.size()),
      places_(mesh.size(), -1) {
  std::vector<int> curved;
  for (int cell = 0; cell < mesh.size(); ++cell) {
    const CellShape shape = mesh.shape(cell);
    metrics_.col(cell) = metric(shape, shape.center());
    if (!shape.curved) continue;
    places_[cell] = static_cast<int>(curved.size());
    curved.push_back(cell);
  }
  table_ = table_of(polynomials.mean_integrand.rows(), curved,
                    [&](std::span<const int> cells, Eigen::Ref<Matrix> columns) {
                      columns = integrated(polynomials.fine,
                                           metrics_at(mesh, cells, polynomials.fine.rule));
                    });
}

Stiffness::Stiffness(const FittedMesh& mesh, const Stiffness& unit, const Weights& weights)
    : polynomials_(unit.polynomials_), places_(mesh.size()) {
  std::iota(places_.begin(), places_.end(), 0);
  const SimplexRule& rule = polynomials_.for_weights.rule;
  table_ = table_of(
      unit.table_.rows(), places_, [&](std::span<const int> cells, Eigen::Ref<Matrix> columns) {
        std::vector<Position> points;
        points.reserve(cells.size() * rule.points.size());
        for (const int cell : cells) {
          const CellShape shape = mesh.shape(cell);
          for (const Barycentric& at : rule.points) points.push_back(shape.at(at));
        }
        Matrix rest = weights(points);
        rest.resize(std::ssize(rule.points), columns.cols());
        const Eigen::RowVectorXd least = rest.colwise().minCoeff();
        rest.rowwise() -= least;
        for (Index k = 0; k < columns.cols(); ++k) unit.write(cells[k], least[k], &columns(0, k));
        columns += integrated(
            polynomials_.for_weights,
            metrics_at(mesh, cells, rule) * Vector::Map(rest.data(), rest.size()).asDiagonal());
      });
}

std::size_t Stiffness::bytes_for(const FittedMesh& mesh, const Polynomials& polynomials) {
  const Matrix& mean = polynomials.mean_integrand;
  return sizeof(double) *
         (mesh.cells.size() * (mean.cols() + 1) + mesh.bulges.size() * mean.rows());
}

void Stiffness::write(int cell, double scale, double* column) const {
  constexpr double kOne = 1;
  if (places_[cell] >= 0)
    return set_product(table_.rows(), 1, &table_(0, places_[cell]), &kOne, scale, column);
  set_product(table_.rows(), metrics_.rows(), polynomials_.mean_integrand.data(),
              &metrics_(0, cell), scale, column);
}

Vector Stiffness::of(int cell) const {
  Vector column(table_.rows());
  write(cell, 1, column.data());
  return column;
}

}  // namespace dtn

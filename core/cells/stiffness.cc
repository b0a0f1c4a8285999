#include "core/cells/stiffness.h"

#include <Eigen/LU>

#include "core/numerics/parallel.h"
#include "core/numerics/tiles.h"

namespace dtn {
namespace {

constexpr Index kCellsAtOnce = 128;

Matrix integrate(const FittedMesh& mesh, const Polynomials& polynomials, std::span<const int> cells,
                 const Weights& weights) {
  const std::vector<Barycentric>& rule = polynomials.rule.points;
  const Index entries = polynomials.mean_integrand.cols();
  Matrix result(polynomials.mean_integrand.rows(), cells.size());
  prefer_huge_pages(result.data(), bytes_of(result));
  share_within_job(
      static_cast<int>((result.cols() + kCellsAtOnce - 1) / kCellsAtOnce), [&](int block) {
        const Index first = block * kCellsAtOnce;
        const Index count = std::min(kCellsAtOnce, result.cols() - first);
        Matrix metrics(entries, count * std::ssize(rule));
        std::vector<Position> points;
        for (const int cell : cells.subspan(first, count)) {
          const CellShape shape = mesh.shape(cell);
          auto here = metric(shape, rule.front());
          for (const Barycentric& at : rule) {
            if (shape.curved) here = metric(shape, at);
            metrics.col(std::ssize(points)) = here;
            points.push_back(shape.at(at));
          }
        }
        if (weights) metrics *= weights(points).asDiagonal();
        metrics.resize(metrics.size() / count, count);
        result.middleCols(first, count) = product(polynomials.weighted_integrands, metrics);
      });
  return result;
}

}  // namespace

Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 6> metric(const CellShape& shape,
                                                      const Barycentric& at) {
  const Eigen::Matrix3d inverse = shape.jacobian(at).inverse();
  const double measure = shape.measure(at);
  Eigen::Matrix<double, Eigen::Dynamic, 1, 0, 6> entries(shape.dimension * (shape.dimension + 1) /
                                                         2);
  for (int next = 0, a = 0; a < shape.dimension; ++a) {
    for (int b = 0; b <= a; ++b) entries[next++] = measure * inverse.row(a).dot(inverse.row(b));
  }
  return entries;
}

Stiffness::Stiffness(const FittedMesh& mesh, const Polynomials& polynomials, const Weights& weights)
    : polynomials_(polynomials),
      metrics_(polynomials.mean_integrand.cols(), mesh.size()),
      places_(mesh.size(), -1) {
  std::vector<int> tabled;
  for (int cell = 0; cell < mesh.size(); ++cell) {
    const CellShape shape = mesh.shape(cell);
    metrics_.col(cell) = metric(shape, shape.center());
    if (!shape.curved && !weights) continue;
    places_[cell] = static_cast<int>(tabled.size());
    tabled.push_back(cell);
  }
  table_ = integrate(mesh, polynomials, tabled, weights);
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

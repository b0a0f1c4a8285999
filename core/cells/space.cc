#include "core/cells/space.h"

#include <Eigen/LU>
#include <bit>
#include <numeric>
#include <unordered_map>

namespace dtn {
namespace {

constexpr Index kCellsAtOnce = 128;

// Numbers some of each cell's functions, so that those which cells share get one number.
class Numbering {
 public:
  Numbering(const FittedMesh& mesh, std::span<const Polynomials::Function> functions, int first)
      : mesh_(mesh), functions_(functions), count_(first) {
    for (const auto& function : functions) ordinals_.push_back(counts_.at(function.corners)++);
    shared_.reserve(2 * mesh.cells.size());
  }

  int count() const { return count_; }

  void add(int cell, Lists& lists) {
    std::array<int, 16> firsts{};
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      const unsigned corners = functions_[i].corners;
      if (ordinals_[i] == 0) firsts.at(corners) = first_number(cell, corners);
      lists.push(firsts.at(corners) + ordinals_[i]);
    }
    lists.close();
  }

 private:
  int first_number(int cell, unsigned corners) {
    const std::span<const int> vertices = mesh_.corners(cell);
    if (std::has_single_bit(corners)) return vertices[std::countr_zero(corners)];
    if (std::popcount(corners) <= mesh_.dimension) {
      std::uint64_t key = 0;
      for (unsigned left = corners; left != 0; left &= left - 1)
        key = key << 21 | static_cast<unsigned>(vertices[std::countr_zero(left)] + 1);
      const auto [entry, added] = shared_.try_emplace(key, count_);
      if (!added) return entry->second;
    }
    return std::exchange(count_, count_ + counts_.at(corners));
  }

  const FittedMesh& mesh_;
  std::span<const Polynomials::Function> functions_;
  int count_;
  std::array<int, 16> counts_{};
  std::vector<int> ordinals_;
  std::unordered_map<std::uint64_t, int> shared_;
};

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

Space::Space(FittedMesh mesh, const Polynomials& polynomials, std::vector<Tie> ties, int ports)
    : mesh_(std::move(mesh)), polynomials_(polynomials), ties_(std::move(ties)), ports_(ports) {
  const std::vector<int> groups = number_functions();
  for (const Tie& tie : ties_) {
    elements_.push(std::vector(unknowns(tie.cell).begin(), unknowns(tie.cell).end()));
    for (int k = 0; k < tie.shapes.cols(); ++k) elements_.push(size_ + tie.first_port + k);
    elements_.close();
  }
  plan_.emplace(elements_, groups, ports);
  unit_stiffness_ = std::make_shared<Matrix>(integrate_unit());
}

// A function goes with the first of its vertices to be eliminated, which adds no fill.
std::vector<int> Space::number_functions() {
  const auto vertices = static_cast<int>(mesh_.vertices.size());
  const std::span functions(polynomials_.functions);
  Numbering unknowns(mesh_, functions.first(polynomials_.size), vertices);
  Numbering tests(mesh_, functions.subspan(polynomials_.size), 0);
  Lists cliques;
  for (int cell = 0; cell < mesh_.size(); ++cell) {
    unknowns.add(cell, elements_);
    tests.add(cell, tests_);
    cliques.push(mesh_.corners(cell));
    cliques.close();
  }
  size_ = unknowns.count();
  test_count_ = tests.count();

  const std::vector<int> ranks = elimination_ranks(cliques, vertices);
  std::vector<int> groups(size_, vertices);
  for (int cell = 0; cell < mesh_.size(); ++cell) {
    for (Index i = 0; const int unknown : elements_[cell]) {
      for (unsigned left = functions[i++].corners; left != 0; left &= left - 1)
        groups[unknown] = std::min(groups[unknown], ranks[cliques[cell][std::countr_zero(left)]]);
    }
  }
  return groups;
}

Matrix Space::integrate(std::span<const int> cells, const Weights& weights) const {
  const std::vector<Barycentric>& rule = polynomials_.rule.points;
  const Index entries = polynomials_.mean_integrand.cols();
  Matrix result(polynomials_.stiffness_size(), cells.size());
  for (Index first = 0; first < result.cols(); first += kCellsAtOnce) {
    const Index count = std::min(kCellsAtOnce, result.cols() - first);
    Matrix metrics(entries, count * std::ssize(rule));
    std::vector<Position> points;
    for (const int cell : cells.subspan(first, count)) {
      const CellShape shape = mesh_.shape(cell);
      auto here = metric(shape, rule.front());
      for (const Barycentric& at : rule) {
        if (shape.curved) here = metric(shape, at);
        metrics.col(std::ssize(points)) = here;
        points.push_back(shape.at(at));
      }
    }
    if (weights) metrics *= weights(points).asDiagonal();
    metrics.resize(metrics.size() / count, count);
    result.middleCols(first, count) = product(polynomials_.weighted_integrands, metrics);
  }
  return result;
}

Matrix Space::integrate_unit() const {
  Matrix metrics(polynomials_.mean_integrand.cols(), mesh_.size());
  std::vector<int> curved;
  for (int cell = 0; cell < mesh_.size(); ++cell) {
    const CellShape shape = mesh_.shape(cell);
    metrics.col(cell) = metric(shape, shape.center());
    if (shape.curved) curved.push_back(cell);
  }
  Matrix result = product(polynomials_.mean_integrand, metrics);
  result(Eigen::all, curved) = integrate(curved, {});
  return result;
}

Matrix Space::stiffness(const Weights& weights) const {
  std::vector<int> cells(mesh_.size());
  std::iota(cells.begin(), cells.end(), 0);
  return integrate(cells, weights);
}

std::size_t Space::bytes() const {
  std::size_t total = mesh_.bytes() + elements_.bytes() + tests_.bytes() + plan_->bytes() +
                      bytes_of(*unit_stiffness_);
  for (const Tie& tie : ties_) total += bytes_of(tie.mass) + bytes_of(tie.shapes);
  return total;
}

}  // namespace dtn

#include "core/eit/boundary/electrode_layer.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"
#include "core/geometry/clusters.h"
#include "core/geometry/locate.h"
#include "core/shared_work.h"

namespace dtn {
namespace {

// The pieces of one electrode are all near each other, so their cost is cubic.
constexpr std::size_t kMaxCuts = 333;

SingleLayer make_layer(const Domain& domain, std::span<const Footprint> electrodes,
                       std::span<const ElectrodePiece> pieces, const DensityBasis& basis) {
  std::vector<Element> elements;
  for (const auto& [electrode, begin, end] : pieces) {
    elements.emplace_back(domain.loops()[electrodes[electrode].loop], begin, end,
                          begin == end ? panel_basis(1) : basis);
  }
  return {std::move(elements), domain.diameter()};
}

// A point current at a corner spreads over the corner's own angle, rather than over π.
double gain_of(const Domain& domain, const Element& element) {
  const Joint* corner =
      element.length() == 0 ? corner_at(domain, element.nodes().front()) : nullptr;
  return 2 * kPi / (kPi - (corner != nullptr ? corner->turn : 0));
}

// The kernel of a straight element is integrated once for all. What curvature adds to it is smooth.
Matrix own_block(const Element& element, double scale) {
  if (element.length() == 0) return Matrix::Zero(1, 1);  // It is infinite, and never reported.
  const std::span<const Place> nodes = element.nodes();
  const std::vector<double>& t = element.basis().far_nodes;
  const Matrix stretch =
      Matrix::NullaryExpr(std::ssize(nodes), std::ssize(nodes), [&](Index i, Index j) {
        return -std::log((i == j
                              ? element.length() / 2
                              : length(nodes[i].point - nodes[j].point) / std::abs(t[i] - t[j])) /
                         scale);
      });
  const Matrix& weights = element.basis().far_weights;
  return (enriched_basis().log_energy + transposed_product(weights, product(stretch, weights))) /
         (2 * kPi);
}

// Whether the far nodes of `test` cannot follow the potential of `trial`.
bool is_too_close(const Element& test, const Element& trial) {
  const double axis = 1.2 * test.basis().far_axis;
  return length(test.middle() - trial.middle()) < axis * test.length() + trial.length() &&
         std::ranges::any_of(
             trial.nodes(),
             [&](const Place& node) { return test.axis_through(node.point) < axis; });
}

// Integrates against the enriched basis, whatever is singular at a piece's ends.
const Matrix& graded_weights() {
  static const GaussRule rule = graded_rule();
  static const Matrix weights =
      Vector::Map(rule.weights.data(), std::ssize(rule.weights)).asDiagonal() *
      uninterrupted([] { return enriched_basis().values(rule.nodes); });
  return weights;
}

}  // namespace

ElectrodeLayer::ElectrodeLayer(std::shared_ptr<const Domain> domain,
                               std::vector<Footprint> electrodes,
                               std::vector<ElectrodePiece> pieces)
    : SingleLayer(make_layer(*domain, electrodes, pieces, electrode_basis())),
      domain_(std::move(domain)),
      electrodes_(std::move(electrodes)),
      pieces_(std::move(pieces)),
      tests_(make_layer(*domain_, electrodes_, pieces_, enriched_basis())),
      gains_(size()),
      close_(pieces_.size()) {
  if (pieces_.size() > electrodes_.size() + kMaxCuts) {
    throw Error(Fault::kLimit,
                "vertices and bends cut the electrodes into {} pieces, and the limit is {}; give "
                "the outline as a spline (--smooth)",
                pieces_.size(), electrodes_.size() + kMaxCuts);
  }
  const Vector all = charges();
  currents_.setZero(std::ssize(electrodes_), size());
  for (Index piece = 0; const Element& element : elements()) {
    const auto own = Eigen::seqN(start(piece), element.basis().size());
    gains_(own).setConstant(gain_of(*domain_, element));
    currents_(owner(piece), own) = all(own).transpose();
    rules_.emplace_back(element);
    pieces_of_.insert(pieces_of_.end(), own.size(), piece++);
  }
  integrate_close_pairs();
}

ElectrodeLayer::Rules::Rules(const Element& piece)
    : graded(piece.length() == 0 ? points_of(piece.nodes())
                                 : points_of(piece.at(graded_rule().nodes))),
      ring{piece.middle(), piece.length() / 2},
      from_ring(
          transposed_product(piece.length() == 0 ? piece.basis().far_weights : graded_weights(),
                             ring.interpolation(graded))) {}

void ElectrodeLayer::integrate_close_pairs() {
  const std::span<const Element> all = tests_.elements();
  for (Index one = 0; one < std::ssize(all); ++one) {
    close_[one][one] = own_block(all[one], domain_->diameter());
    for (Index other = 0; other < one; ++other) {
      const bool needs_grading = is_too_close(all[one], all[other]);
      if (!needs_grading && !is_too_close(all[other], all[one])) continue;
      const std::vector<Point> points =
          needs_grading ? rules_[one].graded : points_of(all[one].nodes());
      close_[other][one] =
          transposed_product(needs_grading ? graded_weights() : all[one].basis().far_weights,
                             tests_.rows_of(other, {.points = points}));
      close_[one][other] = close_[other][one].transpose();
    }
  }
}

Matrix ElectrodeLayer::even_densities() const {
  Matrix densities = Matrix::Zero(size(), std::ssize(electrodes_));
  for (std::size_t e = 0; const Element& element : elements()) {
    const Index first = start(e);
    const int electrode = owner(e++);
    const double share =
        element.length() == 0 ? 1 : element.length() / electrodes_[electrode].width();
    densities(first, electrode) = share / currents_(electrode, first);
  }
  return densities;
}

std::vector<Index> ElectrodeLayer::coefficients_of(std::span<const Index> pieces) const {
  std::vector<Index> all;
  for (const Index piece : pieces) {
    for (Index k = start(piece); k < start(piece + 1); ++k) all.push_back(k);
  }
  return all;
}

std::vector<Index> ElectrodeLayer::test_rows(std::span<const Index> pieces) const {
  std::vector<Index> rows = coefficients_of(pieces);
  const auto first_finer = [&](Index piece) { return size() + tests_.start(piece) - start(piece); };
  for (const Index piece : pieces) {
    for (Index row = first_finer(piece); row < first_finer(piece + 1); ++row) rows.push_back(row);
  }
  return rows;
}

std::vector<std::vector<Index>> ElectrodeLayer::neighbours(Index most) const {
  std::vector<Point> middles;
  for (const Element& element : elements()) middles.push_back(element.middle());
  std::vector<std::vector<Index>> all;
  for (Cluster& cluster : groups_of(middles, most, /*compact=*/true))
    all.push_back(std::move(cluster.members));
  return all;
}

Ring ElectrodeLayer::ring_around(std::span<const Index> pieces) const {
  Box box;
  for (const Index piece : pieces) box.include(elements()[piece].middle());
  Ring ring{box.center(), 1e-6 * domain_->diameter()};
  for (const Index piece : pieces) {
    const Ring& own = rules_[piece].ring;
    ring.radius = std::max(ring.radius, length(own.center - ring.center) + own.radius);
  }
  return ring;
}

// `block_of(piece)` gives one piece's rows, in the order of enriched_basis().
Matrix ElectrodeLayer::by_tests(std::span<const Index> pieces, Index columns,
                                const auto& block_of) const {
  Matrix result(test_rows(pieces).size(), columns);
  Index own_row = 0;
  Index finer_row = std::ssize(coefficients_of(pieces));
  for (const Index piece : pieces) {
    const Matrix block = block_of(piece);
    const Index own = elements()[piece].basis().size();
    result.middleRows(own_row, own) = block.topRows(own);
    result.middleRows(finer_row, block.rows() - own) = block.bottomRows(block.rows() - own);
    own_row += own;
    finer_row += block.rows() - own;
  }
  return result;
}

std::vector<Index> ElectrodeLayer::all_pieces() const {
  std::vector<Index> pieces(pieces_.size());
  std::iota(pieces.begin(), pieces.end(), 0);
  return pieces;
}

Matrix ElectrodeLayer::charge_potentials(std::span<const Point> points) const {
  return by_tests(all_pieces(), std::ssize(points), [&](Index piece) -> Matrix {
    return tests_.rows_of(piece, {.points = points}).transpose();
  });
}

Matrix ElectrodeLayer::ring_potentials(std::span<const Index> pieces, const Ring& ring) const {
  return by_tests(pieces, std::ssize(ring.points()), [&](Index piece) {
    return product(rules_[piece].from_ring, ring.interpolation(rules_[piece].ring.points()));
  });
}

Matrix ElectrodeLayer::source_potentials(std::span<const Index> pieces,
                                         const SourceColumns& sources,
                                         std::span<const Index> columns) const {
  return by_tests(pieces, std::ssize(columns), [&](Index piece) {
    const Rules& rules = rules_[piece];
    Matrix block = product(rules.from_ring, sources.rows({.points = rules.ring.points()}, columns));
    std::vector<Index> near;
    std::vector<Index> places;
    for (Index j = 0; j < block.cols(); ++j) {
      if (columns[j] == 0 || !rules.ring.is_near(sources.support(columns[j]))) continue;
      near.push_back(columns[j]);
      places.push_back(j);
    }
    if (!near.empty())
      block(Eigen::all, places) =
          transposed_product(graded_weights(), sources.rows({.points = rules.graded}, near));
    return block;
  });
}

// `columns_of(piece, functions)` gives the columns of some of one piece's functions.
Matrix ElectrodeLayer::by_pieces(Index rows, std::span<const Index> coefficients,
                                 const auto& columns_of) const {
  std::map<Index, std::pair<std::vector<Index>, std::vector<Index>>> wanted;
  for (Index column = 0; const Index coefficient : coefficients) {
    auto& [functions, columns] = wanted[piece_of(coefficient)];
    functions.push_back(coefficient - start(piece_of(coefficient)));
    columns.push_back(column++);
  }
  Matrix result(rows, coefficients.size());
  for (const auto& [piece, lists] : wanted) {
    const Matrix own = columns_of(piece, std::span<const Index>(lists.first));
    for (Index k = 0; const Index column : lists.second)
      result.col(column) = gains_[start(piece)] * own.col(k++);
  }
  return result;
}

Matrix ElectrodeLayer::columns(const Targets& targets, std::span<const Index> coefficients) const {
  return by_pieces(targets.size(), coefficients, [&](Index piece, auto functions) -> Matrix {
    return rows_of(piece, targets, functions);
  });
}

Matrix ElectrodeLayer::flux_columns(std::span<const Place> places,
                                    std::span<const Index> coefficients) const {
  return by_pieces(std::ssize(places), coefficients, [&](Index piece, auto functions) -> Matrix {
    return flux_rows_of(piece, places, functions);
  });
}

Matrix ElectrodeLayer::potentials(std::span<const Index> pieces,
                                  std::span<const Index> coefficients) const {
  const Index count = std::ssize(test_rows(pieces));
  return by_pieces(count, coefficients, [&](Index trial, std::span<const Index> functions) {
    const std::map<Index, Matrix>& close = close_[trial];
    std::vector<Point> points;
    for (const Index test : pieces) {
      if (close.contains(test)) continue;
      for (const Place& node : elements()[test].nodes()) points.push_back(node.point);
    }
    const Matrix at_nodes = rows_of(trial, {.points = points}, functions);
    Index next = 0;
    return by_tests(pieces, std::ssize(functions), [&](Index test) -> Matrix {
      if (close.contains(test)) return close.at(test)(Eigen::all, functions);
      const Matrix& weights = tests_.elements()[test].basis().far_weights;
      next += weights.rows();
      return transposed_product(weights,
                                at_nodes.middleRows(next - weights.rows(), weights.rows()));
    });
  });
}

std::size_t ElectrodeLayer::bytes() const {
  std::size_t total = domain_->bytes() + bytes_of(currents_);
  for (const Rules& one : rules_)
    total += one.graded.size() * sizeof(Point) + bytes_of(one.from_ring);
  for (const std::map<Index, Matrix>& blocks : close_) {
    for (const auto& [piece, block] : blocks) total += bytes_of(block);
  }
  return total;
}

}  // namespace dtn

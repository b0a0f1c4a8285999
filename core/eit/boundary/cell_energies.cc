#include "core/eit/boundary/cell_energies.h"

#include <algorithm>
#include <array>

#include "core/checkpoint.h"
#include "core/eit/boundary/bisection.h"
#include "core/eit/boundary/field_features.h"
#include "core/eit/boundary/field_tree.h"
#include "core/geometry/crossings.h"
#include "core/geometry/locate.h"
#include "core/numerics/simd.h"

namespace dtn {
namespace {

constexpr double kQuadratureError = 1e-6;
constexpr int kMostNodes = 6;
// Of the field's series, relative to a unit pattern's change across the smallest cell.
constexpr double kSeriesError = 3e-8;
constexpr std::size_t kBordersAtOnce = 32;
constexpr std::size_t kNodesAtOnce = 4000;

// Sides often run along the boundary or end on an electrode. Moving all of them outwards by a hair,
// and askew, leaves no such ties to break.
constexpr Point kSpread(1 + 1e-8, 1.3e-11);

struct CellSide {
  Point from;
  Point to;
  Index left = -1;
  Index right = -1;
};

double series_accuracy(const Partition& cells, const Domain& domain) {
  double shortest = domain.diameter();
  for (const Partition::Border& border : cells.borders())
    shortest = std::min(shortest, length(cells.point(border.to) - cells.point(border.from)));
  return std::max(kSeriesError * shortest / domain.diameter(), kEpsilon);
}

// Some rows of a form += sign Σ (u - level) fluxᵀ, over the columns of u and the flux.
template <int Rows>
[[gnu::always_inline]] inline void add_rows(const MatrixView& u, const double* level,
                                            const MatrixView& flux, double sign, Index first,
                                            double* form) {
  const Index count = u.rows();
  for (Index node = 0; node < u.cols(); ++node) {
    const double* values = u.data() + node * u.outerStride() + first;
    const double* fluxes = flux.data() + node * flux.outerStride();
    std::array<double, Rows> change{};
#pragma omp simd
    for (int i = 0; i < Rows; ++i) change[i] = sign * (values[i] - level[first + i]);
    for (Index j = 0; j < count; ++j) {
      double* column = form + j * count + first;
      const double factor = fluxes[j];
#pragma omp simd
      for (int i = 0; i < Rows; ++i) column[i] += factor * change[i];
    }
  }
}

// Most sides have two or three nodes, too few to pay for a call of BLAS.
DTN_FMA_KERNEL void add_form(const MatrixView& u, const double* level, const MatrixView& flux,
                             double sign, double* form) {
  Index first = 0;
  for (; first + 8 <= u.rows(); first += 8) add_rows<8>(u, level, flux, sign, first, form);
  for (; first < u.rows(); ++first) add_rows<1>(u, level, flux, sign, first, form);
}

// Values have a column for each node, and a row for each unit pattern. In a complex medium the
// imaginary parts follow in as many rows again.
class Integrator {
 public:
  Integrator(const BoundarySolution& solution, const ByCells& by, CellEnergies& out)
      : solution_(solution),
        cells_(by.cells),
        with_errors_(by.with_errors),
        out_(out),
        count_(solution.op().electrode_count()),
        sieve_(solution.op().domain()),
        accuracy_(series_accuracy(by.cells, solution.op().domain())),
        field_(solution.op().model().sources, in_rows(solution.strengths()), accuracy_),
        levels_(real() ? count_ : 2 * count_, by.cells.size()),
        has_level_(by.cells.size()) {
    const ElectrodeLayer& electrodes = solution.op().layer();
    field_.add(electrodes, in_rows(solution.densities()) * electrodes.gains().asDiagonal());
    for (const Loop& loop : solution.op().domain().loops()) loops_.push_back({&loop});
    if (solution.interfaces() != nullptr) {
      field_.add(solution.interfaces()->layer(), in_rows(solution.charges()));
      for (const Loop& loop : solution.interfaces()->inclusions().loops())
        loops_.push_back({&loop});
    }
    // n nodes leave an error of ρ⁻²ⁿ, where ρ is about twice the distance to a singularity in half
    // lengths.
    for (int nodes = 1; nodes <= kMostNodes; ++nodes) {
      rules_.push_back({gauss_legendre(nodes),
                        std::pow(std::cosh(-std::log(kQuadratureError) / (2 * nodes)), 2)});
    }
  }

  void run() {
    std::vector<CellSide> borders;
    for (const auto& [from, to, left, right] : cells_.borders()) {
      borders.push_back(
          {spread(cells_.point(from), kSpread), spread(cells_.point(to), kSpread), left, right});
    }
    add_borders(borders, features_of(solution_));
    flush_borders();
    const ElectrodeOperator& op = solution_.op();
    for (std::size_t e = 0; e < op.layer().elements().size(); ++e)
      add_element(op.layer(), e, op.layer().owner(e));
    for (std::size_t e = 0;
         solution_.interfaces() != nullptr && e < solution_.interfaces()->layer().elements().size();
         ++e) {
      add_element(solution_.interfaces()->layer(), e, -1);
    }
    flush_parts();
  }

 private:
  struct CutLoop {
    const Loop* loop = nullptr;
    std::vector<double> cuts;
  };
  struct Rule {
    GaussRule gauss;
    double room = 0;  // The square of the distance that it needs, in half lengths.
  };
  // Of a border, with one rule.
  struct Piece {
    const CellSide* border = nullptr;
    const GaussRule* rule = nullptr;
    double half = 0;
  };
  // Of an element, within one cell or on the side between two.
  struct Portion {
    std::vector<Index> cells;
    Matrix weighted_density;
  };

  // What flows out of one cell flows into the next.
  struct Share {
    Index cell = -1;
    double sign = 1;
  };
  struct Tally {
    double current = 0;
    double error = 0;
  };

  Point spread(Point point, Point factor) const {
    const Domain& domain = solution_.domain();
    const Point center = domain.bounds().center() + domain.diameter() * Point(0.00173, 0.00291);
    return center + factor * (point - center);
  }
  bool real() const { return out_.forms_imag.size() == 0; }
  // From a column for each unit pattern.
  Matrix in_rows(const ComplexView& columns) const {
    Matrix rows(real() ? count_ : 2 * count_, columns.rows());
    rows.topRows(count_) = columns.real().transpose();
    if (!real()) rows.bottomRows(count_) = columns.imag().transpose();
    return rows;
  }
  // The largest magnitude in each column.
  Vector sizes_of(const Matrix& values) const {
    if (real()) return column_sizes(values);
    return column_sizes(values.topRows(count_).cwiseAbs2() + values.bottomRows(count_).cwiseAbs2())
        .cwiseSqrt();
  }

  // The field is cheapest at points that lie close together.
  void add_borders(std::span<CellSide> borders, std::span<const Feature> features) {
    Box box;
    for (const CellSide& border : borders) {
      box.include(border.from);
      box.include(border.to);
    }
    const std::vector<Feature> near = features_near(features, box);
    if (borders.size() <= kBordersAtOnce) {
      for (const CellSide& border : borders) add_border(border, near);
      if (points_.size() >= kNodesAtOnce) flush_borders();
      return;
    }
    const Index half =
        bisect(borders, box, [](const CellSide& one) { return (one.from + one.to) / 2.0; });
    add_borders(borders.first(half), near);
    add_borders(borders.subspan(half), near);
  }

  void add_border(const CellSide& border, std::span<const Feature> features) {
    std::vector<double> cuts{0, 1};
    for (CutLoop& one : loops_) {
      for (const auto [along, s] : find_crossings(*one.loop, border.from, border.to)) {
        cuts.push_back(along);
        one.cuts.push_back(s);
      }
    }
    std::ranges::sort(cuts);
    const Point span = border.to - border.from;
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      const Point from = border.from + cuts[i - 1] * span;
      const Point to = border.from + cuts[i] * span;
      // The sieve moves a point that is a hair outside.
      if (sieve_((from + to) / 2.0) == (from + to) / 2.0) add_nodes(border, from, to, features, 0);
    }
    normals_.resize(points_.size(), turned_right(unit(span)));
  }

  void add_nodes(const CellSide& border, Point from, Point to, std::span<const Feature> features,
                 int depth) {
    const Point middle = (from + to) / 2.0;
    const double half = length(to - from) / 2;
    double room = kInfinity;
    for (const auto& [point, radius] : features)
      room = std::min(room, std::norm(point - middle) + radius * radius);
    const auto serves = [&](const Rule& rule) { return room >= rule.room * half * half; };
    if (!serves(rules_.back()) && depth < 36) {
      add_nodes(border, from, middle, features, depth + 1);
      add_nodes(border, middle, to, features, depth + 1);
      return;
    }
    // One node would not see u change.
    const GaussRule& rule = std::find_if(rules_.begin() + 1, rules_.end() - 1, serves)->gauss;
    for (const double node : rule.nodes) points_.push_back(middle + node * (to - middle));
    pieces_.push_back({&border, &rule, half});
    middles_.push_back(middle);
  }

  // One search serves a piece. The mean of 1 / depth along it is a little more than at its middle.
  FieldErrors errors_on_pieces() const {
    Vector steepness = Vector::Zero(std::ssize(points_));
    if (!with_errors_) return {steepness, steepness};
    const Vector at_middles = solution_.error_steepness(middles_);
    for (Index k = 0, first = 0; const auto& [border, rule, half] : pieces_) {
      const double own = at_middles[k++];
      steepness.segment(first, std::ssize(rule->nodes))
          .setConstant(own * (1 + std::min(own * half, 1.0) / 3));
      first += std::ssize(rule->nodes);
    }
    return solution_.field_errors(points_, steepness);
  }

  void flush_borders() {
    checkpoint();
    auto [u, flux] = field_.at({points_, normals_});
    const FieldErrors errors = errors_on_pieces();
    const Vector sizes = sizes_of(flux);
    for (Index node = 0; const auto& [border, rule, half] : pieces_) {
      // Errors vary slowly too, so they count through their slopes across the cell.
      const double reach =
          std::min(length(border->to - border->from), solution_.op().domain().diameter());
      const Index first = node;
      Tally tally;
      for (const double weight : rule->weights) {
        const double current = weight * half * sizes[node];
        tally.current += current;
        tally.error +=
            current * (std::min(reach * errors.slopes[node], 4 * errors.values[node]) + accuracy_);
        flux.col(node++) *= weight * half;
      }
      for (const Share share : {Share{border->left, 1}, Share{border->right, -1}})
        accumulate(share, u.middleCols(first, node - first), flux.middleCols(first, node - first),
                   tally);
    }
    pieces_.clear();
    middles_.clear();
    points_.clear();
    normals_.clear();
  }

  // No net current leaves a cell, so u may be measured from any level. One near its own cancels
  // less.
  void accumulate(Share share, const MatrixView& u, const MatrixView& weighted_flux, Tally tally) {
    const auto [cell, sign] = share;
    if (cell < 0) return;
    if (!has_level_[cell]) levels_.col(cell) = u.col(0);
    has_level_[cell] = true;
    out_.field_errors[cell] += tally.error;
    out_.currents[cell] += tally.current;
    // 0 picks the real part of u or of the flux, and 1 the imaginary part.
    const auto add = [&](Index of_u, Index of_flux, double factor, Matrix& forms) {
      add_form(u.middleRows(of_u * count_, count_), &levels_(of_u * count_, share.cell),
               weighted_flux.middleRows(of_flux * count_, count_), factor,
               &forms(0, share.cell * count_));
    };
    add(0, 0, sign, out_.forms);
    if (real()) return;
    add(1, 1, -sign, out_.forms);
    add(0, 1, sign, out_.forms_imag);
    add(1, 0, sign, out_.forms_imag);
  }

  // `owner` is the element's electrode, or -1 for a panel.
  void add_element(const SingleLayer& layer, std::size_t index, int owner) {
    const Element& element = layer.elements()[index];
    const ComplexMatrix coefficients = (owner < 0 ? solution_.charges() : solution_.densities())
                                           .middleRows(layer.start(index), element.basis().size());
    std::vector<double> cuts{-1, 1};
    for (const double s : std::ranges::find(loops_, &element.loop(), &CutLoop::loop)->cuts) {
      const double along = element.loop().wrapped(s - element.begin());
      if (along < element.length()) cuts.push_back(2 * along / element.length() - 1);
    }
    std::ranges::sort(cuts);
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      const std::vector<Index> around = cells_.containing(
          to_position(spread(element.at((cuts[i - 1] + cuts[i]) / 2).point, 1.0 / kSpread)));
      if (!around.empty() && cuts[i] > cuts[i - 1])
        add_part(element, coefficients, owner, cuts[i - 1], cuts[i], around);
      if (points_.size() >= kNodesAtOnce) flush_parts();
    }
  }

  void add_part(const Element& element, const ComplexMatrix& coefficients, int owner, double from,
                double to, const std::vector<Index>& around) {
    const bool complete =
        owner >= 0 && element.length() > 0 && solution_.medium().model == ElectrodeModel::kComplete;
    GaussRule rule = complete ? graded_rule(from, to) : GaussRule();
    if (!complete)
      append(owner < 0 && !feels_corner(element) ? rules_.back().gauss : near_rule(), from, to,
             rule);
    const Matrix functions = element.basis().values(rule.nodes);
    Portion portion{around, outer_product(in_rows(coefficients), functions) *
                                Vector::Map(rule.weights.data(), functions.rows()).asDiagonal()};
    if (!complete && element.length() > 0) {
      for (const double t : rule.nodes) points_.push_back(element.at(t).point);
      return portions_.push_back(std::move(portion));
    }
    const Complex drop = complete ? solution_.medium().zeta[owner] * (2 / element.length()) : 0;
    Matrix u = outer_product(in_rows(-drop * coefficients), functions);
    u.colwise() += in_rows(solution_.transfer().row(owner)).col(0);
    accumulate(portion, u, complete ? 0 : 1e-5);
  }

  void flush_parts() {
    checkpoint();
    const Matrix u = field_.at({points_}).values;
    for (Index first = 0; const Portion& portion : portions_) {
      accumulate(portion, u.middleCols(first, portion.weighted_density.cols()), 1e-5);
      first += portion.weighted_density.cols();
    }
    portions_.clear();
    points_.clear();
  }

  // `margin` is what u may err by, beyond the voltages' own error.
  void accumulate(const Portion& portion, const MatrixView& u, double margin) {
    const Matrix& density = portion.weighted_density;
    Vector totals = Vector::Zero(density.rows());
    for (const auto& column : density.colwise()) totals += column.cwiseAbs();
    const double current = sizes_of(totals)[0];
    const Tally tally{current, current * (out_.leak + margin)};
    for (const Index cell : portion.cells) accumulate(Share{cell}, u, density, tally);
  }

  const BoundarySolution& solution_;
  const Partition& cells_;
  bool with_errors_;
  CellEnergies& out_;
  Index count_;
  Sieve sieve_;
  double accuracy_;
  FieldTree field_;
  std::vector<CutLoop> loops_;
  std::vector<Rule> rules_;
  Matrix levels_;
  std::vector<bool> has_level_;
  // Nodes that wait to be evaluated together: first on pieces, and then on portions.
  std::vector<Point> points_;
  std::vector<Point> normals_;
  std::vector<Piece> pieces_;
  std::vector<Point> middles_;
  std::vector<Portion> portions_;
};

}  // namespace

CellEnergies::CellEnergies(const BoundarySolution& solution, const ByCells& by)
    : forms(Matrix::Zero(solution.transfer().rows(), solution.transfer().rows() * by.cells.size())),
      field_errors(Vector::Zero(by.cells.size())),
      currents(Vector::Zero(by.cells.size())),
      leak(solution.largest_error()) {
  if (!is_real(solution.densities()) || !is_real(solution.charges()) ||
      !is_real(solution.transfer()))
    forms_imag = forms;
  Integrator(solution, by, *this).run();
}

CellEnergies::Bounds CellEnergies::bounds(Index first, Index count) const {
  const Index entries = forms.rows() * forms.rows();
  const auto largest = [&](const Matrix& part) {
    return column_sizes(Matrix::Map(part.data() + first * entries, entries, count));
  };
  // What flows through a sliver beside the wall is only the fit's leak, so all of it is error.
  const auto if_leak = [&](double then, double otherwise) -> Vector {
    return (currents.segment(first, count).array() < leak)
        .select(then, Vector::Constant(count, otherwise));
  };
  Bounds result{.sizes = largest(forms),
                .errors = field_errors.segment(first, count),
                .floors = if_leak(1, 0.02)};
  const Vector doubt = if_leak(1, 10 * kQuadratureError);
  result.errors += doubt.cwiseProduct(result.sizes);
  if (forms_imag.size() > 0) result.errors += doubt.cwiseProduct(largest(forms_imag));
  return result;
}

}  // namespace dtn

#include "core/eit/boundary/cell_energies.h"

#include <algorithm>
#include <array>

#include "core/geometry/crossings.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr double kQuadratureError = 1e-6;
constexpr int kMostNodes = 6;
constexpr std::size_t kBordersAtOnce = 100;

// Sides often run along the boundary or end on an electrode. Moving all of them outwards by a hair,
// and askew, leaves no such ties to break.
constexpr Point kSpread(1 + 1e-8, 1.3e-11);

struct CellSide {
  Point from;
  Point to;
  Index left = -1;
  Index right = -1;
};

// The field is analytic within `radius` of the point, and further from it.
struct Feature {
  Point point;
  double radius = 0;
};

std::vector<Feature> features_of(const BoundarySolution& solution) {
  const ElectrodeOperator& op = solution.op();
  std::vector<Feature> features;
  for (const auto& [loop, begin, end] : op.electrodes()) {
    for (const double s : {begin, end})
      features.push_back({op.domain().loops()[loop].at(s).point, 1e-7 * (end - begin)});
  }
  for (const SharpPoint& sharp : op.model().collocation.sharp_points)
    features.push_back({sharp.point, sharp.blind_spot});
  const std::vector<Patch>& patches = op.model().collocation.patches;
  for (std::size_t i = 0; i < patches.size(); i += 4)
    features.push_back({patches[i].middle.point, 4 * patches[i].length()});
  if (solution.interfaces() == nullptr) return features;
  for (const Element& panel : solution.interfaces()->layer().elements()) {
    features.push_back({panel.middle(), panel.length() / 2});
    if (!feels_corner(panel)) continue;
    for (const Point end : panel.ends())
      features.push_back({end, panel.length() / static_cast<double>(panel.basis().size() * 4)});
  }
  return features;
}

class Integrator {
 public:
  Integrator(const BoundarySolution& solution, const Partition& cells, const Checkpoint& checkpoint,
             CellEnergies& out)
      : solution_(solution),
        cells_(cells),
        checkpoint_(checkpoint),
        out_(out),
        count_(solution.op().electrode_count()),
        sieve_(solution.op().domain()),
        features_(features_of(solution)),
        fluxes_(ComplexMatrix::Zero(count_, cells.size())),
        levels_(fluxes_) {
    for (const Loop& loop : solution.op().domain().loops()) loops_.push_back({&loop});
    if (solution.interfaces() != nullptr) {
      for (const Loop& loop : solution.interfaces()->inclusions().loops())
        loops_.push_back({&loop});
    }
    for (int nodes = 1; nodes <= kMostNodes; ++nodes) rules_.push_back(gauss_legendre(nodes));
  }

  void run() {
    std::vector<CellSide> borders;
    for (const auto& [from, to, left, right] : cells_.borders()) {
      borders.push_back(
          {spread(cells_.point(from), kSpread), spread(cells_.point(to), kSpread), left, right});
    }
    add_borders(borders);
    const ElectrodeOperator& op = solution_.op();
    for (std::size_t e = 0; e < op.layer().elements().size(); ++e)
      add_element(op.layer(), e, op.layer().owner(e));
    for (std::size_t e = 0;
         solution_.interfaces() != nullptr && e < solution_.interfaces()->layer().elements().size();
         ++e) {
      add_element(solution_.interfaces()->layer(), e, -1);
    }
    // No net current leaves a cell, so u may be measured from any level. One near its own cancels
    // less.
    for (Index cell = 0; cell < cells_.size(); ++cell) {
      const auto level = levels_.col(cell);
      const auto flux = fluxes_.col(cell).transpose();
      auto form = block(out_.forms, cell);
      form.noalias() -= level.real() * flux.real();
      double size = 0;
      if (!real()) {
        auto imag = block(out_.forms_imag, cell);
        form.noalias() += level.imag() * flux.imag();
        imag -= (level * flux).imag();
        size = column_sizes(imag).maxCoeff();
      }
      out_.errors[cell] += 10 * kQuadratureError * (size + column_sizes(form).maxCoeff());
    }
  }

 private:
  struct CutLoop {
    const Loop* loop = nullptr;
    std::vector<double> cuts;
  };
  struct Run {
    const CellSide* border = nullptr;
    Index first = 0;
    Index count = 0;
  };

  // What flows out of one cell flows into the next.
  struct Share {
    Index cell = -1;
    double sign = 1;
  };

  Point spread(Point point, Point factor) const {
    const Domain& domain = solution_.domain();
    const Point center = domain.bounds().center() + domain.diameter() * Point(0.00173, 0.00291);
    return center + factor * (point - center);
  }
  bool real() const { return out_.forms_imag.size() == 0; }
  Matrix::ColsBlockXpr block(Matrix& forms, Index cell) const {
    return forms.middleCols(cell * count_, count_);
  }

  // The field is cheapest at points that lie close together.
  void add_borders(std::span<CellSide> borders) {
    if (borders.size() <= kBordersAtOnce) {
      for (const CellSide& border : borders) add_border(border);
      return flush();
    }
    Box box;
    for (const CellSide& border : borders) box.include(border.from);
    const Point extent = box.high - box.low;
    const Point axis = extent.real() > extent.imag() ? Point(1, 0) : Point(0, 1);
    const Index half = std::ssize(borders) / 2;
    std::ranges::nth_element(borders, borders.begin() + half, {},
                             [&](const CellSide& one) { return dot(one.from + one.to, axis); });
    add_borders(borders.first(half));
    add_borders(borders.subspan(half));
  }

  void add_border(const CellSide& border) {
    std::vector<double> cuts{0, 1};
    for (CutLoop& one : loops_) {
      for (const auto [along, s] : find_crossings(*one.loop, border.from, border.to)) {
        cuts.push_back(along);
        one.cuts.push_back(s);
      }
    }
    std::ranges::sort(cuts);
    const Index first = std::ssize(points_);
    const Point span = border.to - border.from;
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      const Point from = border.from + cuts[i - 1] * span;
      const Point to = border.from + cuts[i] * span;
      // The sieve moves a point that is a hair outside.
      if (sieve_((from + to) / 2.0) == (from + to) / 2.0) add_nodes(from, to, 0);
    }
    normals_.resize(points_.size(), turned_right(unit(span)));
    if (std::ssize(points_) > first) runs_.push_back({&border, first, std::ssize(points_) - first});
  }

  // n nodes leave an error of ρ⁻²ⁿ, where ρ is about twice the distance to a singularity in half
  // lengths.
  void add_nodes(Point from, Point to, int depth) {
    const Point middle = (from + to) / 2.0;
    const double half = length(to - from) / 2;
    double room = kInfinity;
    for (const auto& [point, radius] : features_)
      room = std::min(room, std::norm(point - middle) + radius * radius);
    const double wanted =
        -std::log(kQuadratureError) / (2 * std::acosh(std::max(std::sqrt(room) / half, 1.01)));
    if (wanted > kMostNodes && depth < 36) {
      add_nodes(from, middle, depth + 1);
      add_nodes(middle, to, depth + 1);
      return;
    }
    const GaussRule& rule =
        rules_[static_cast<std::size_t>(std::clamp<double>(wanted, 1, kMostNodes - 1))];
    for (std::size_t i = 0; i < rule.nodes.size(); ++i) {
      points_.push_back(middle + rule.nodes[i] * (to - middle));
      weights_.push_back(rule.weights[i] * half);
    }
  }

  void flush() {
    if (points_.empty()) return;
    const PatternField u = solution_.unit_field(points_, {}, checkpoint_);
    PatternField flux = solution_.unit_field(points_, normals_, checkpoint_);
    const auto weights = Vector::Map(weights_.data(), std::ssize(weights_));
    flux.values.array().colwise() *= weights.array().cast<Complex>();
    const Vector sizes = flux.values.cwiseAbs2().rowwise().maxCoeff().cwiseSqrt();
    for (const auto& [border, first, count] : runs_) {
      // Errors vary slowly too, so they count through their slopes across the cell.
      const double reach =
          std::min(length(border->to - border->from), solution_.op().domain().diameter());
      const double error = sizes.segment(first, count)
                               .dot((reach * flux.errors.segment(first, count))
                                        .cwiseMin(4 * u.errors.segment(first, count)));
      accumulate(std::array{Share{border->left, 1}, Share{border->right, -1}},
                 u.values.middleRows(first, count), flux.values.middleRows(first, count), error);
    }
    runs_.clear();
    points_.clear();
    normals_.clear();
    weights_.clear();
  }

  void accumulate(std::span<const Share> shares, const ComplexView& u,
                  const ComplexView& weighted_flux, double error) {
    Matrix form = transposed_product(u.real(), weighted_flux.real());
    Matrix imag;
    if (!real()) {
      form -= transposed_product(u.imag(), weighted_flux.imag());
      imag = transposed_product(u.real(), weighted_flux.imag()) +
             transposed_product(u.imag(), weighted_flux.real());
    }
    for (const auto [cell, sign] : shares) {
      if (cell < 0) continue;
      block(out_.forms, cell) += sign * form;
      if (!real()) block(out_.forms_imag, cell) += sign * imag;
      fluxes_.col(cell) += sign * weighted_flux.colwise().sum().transpose();
      levels_.col(cell) = u.row(0).transpose();
      out_.errors[cell] += error;
    }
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
    }
  }

  void add_part(const Element& element, const ComplexMatrix& coefficients, int owner, double from,
                double to, const std::vector<Index>& around) {
    const bool complete =
        owner >= 0 && element.length() > 0 && solution_.medium().model == ElectrodeModel::kComplete;
    GaussRule rule = complete ? graded_rule(from, to) : GaussRule();
    if (!complete)
      append(owner < 0 && !feels_corner(element) ? rules_.back() : near_rule(), from, to, rule);
    const ComplexMatrix density = mixed_product(element.basis().values(rule.nodes), coefficients);
    ComplexMatrix u;
    if (complete || element.length() == 0) {
      u = solution_.transfer().row(owner).replicate(density.rows(), 1);
      if (complete) u -= solution_.medium().zeta[owner] * (2 / element.length()) * density;
    } else {
      u = solution_.unit_field(points_of(element.at(rule.nodes)), {}, checkpoint_).values;
    }
    const ComplexMatrix weighted =
        Vector::Map(rule.weights.data(), density.rows()).asDiagonal() * density;
    const double error = weighted.cwiseAbs().colwise().sum().maxCoeff() *
                         (solution_.largest_error() + (complete ? 0 : 1e-5));
    for (const Index cell : around) accumulate(std::array{Share{cell}}, u, weighted, error);
  }

  const BoundarySolution& solution_;
  const Partition& cells_;
  const Checkpoint& checkpoint_;
  CellEnergies& out_;
  Index count_;
  Sieve sieve_;
  std::vector<Feature> features_;
  std::vector<CutLoop> loops_;
  std::vector<GaussRule> rules_;
  ComplexMatrix fluxes_;
  ComplexMatrix levels_;
  // Nodes on borders that wait to be evaluated together.
  std::vector<Run> runs_;
  std::vector<Point> points_;
  std::vector<Point> normals_;
  std::vector<double> weights_;
};

}  // namespace

CellEnergies::CellEnergies(const BoundarySolution& solution, const Partition& cells,
                           const Checkpoint& checkpoint)
    : forms(Matrix::Zero(solution.transfer().rows(), solution.transfer().rows() * cells.size())),
      errors(Vector::Zero(cells.size())) {
  if (!is_real(solution.densities()) || !is_real(solution.charges()) ||
      !is_real(solution.transfer()))
    forms_imag = forms;
  Integrator(solution, cells, checkpoint, *this).run();
}

}  // namespace dtn

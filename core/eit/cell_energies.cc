// By Green's identity, ∫ ∇u·∇v over a cell is ∫ u ∂v/∂n along the parts of its sides that are in
// the body, plus ∫ u times v's density on the electrodes and inclusions within it. Those are
// integrals along lines, so cells are clipped exactly, and singularities cost only a few halvings.

#include <algorithm>

#include "core/eit/sensitivity.h"
#include "core/geometry/crossings.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr double kQuadratureError = 1e-6;
constexpr int kMostNodes = 6;
constexpr std::size_t kPointsAtOnce = 2048;

// The field is analytic within `radius` of the point, and further from it.
struct Feature {
  Point point;
  double radius = 0;
};

std::vector<Feature> features_of(const Response& response) {
  const Body& body = response.body();
  std::vector<Feature> features;
  for (const auto& [loop, begin, end] : body.electrodes()) {
    for (const double s : {begin, end})
      features.push_back({body.domain().loops()[loop].at(s).point, 1e-7 * (end - begin)});
  }
  for (const SharpPoint& sharp : body.model().collocation.sharp_points)
    features.push_back({sharp.point, sharp.blind_spot});
  const std::vector<Patch>& patches = body.model().collocation.patches;
  for (std::size_t i = 0; i < patches.size(); i += 4)
    features.push_back({patches[i].middle.point, 4 * patches[i].length()});
  if (response.interfaces() == nullptr) return features;
  for (const Element& panel : response.interfaces()->layer().elements())
    features.push_back({panel.middle(), panel.length() / 2});
  return features;
}

class Integrator {
 public:
  Integrator(const Response& response, const Cells& cells, const Checkpoint& checkpoint,
             CellEnergies& out)
      : response_(response),
        cells_(cells),
        checkpoint_(checkpoint),
        out_(out),
        count_(response.body().electrode_count()),
        real_(is_real(response.densities()) && is_real(response.charges()) &&
              is_real(response.transfer())),
        features_(features_of(response)),
        fluxes_(ComplexMatrix::Zero(count_, cells.size())),
        levels_(fluxes_) {
    for (const Loop& loop : response.body().domain().loops()) loops_.push_back({&loop});
    if (response.interfaces() != nullptr) {
      for (const Loop& loop : response.interfaces()->inclusions().loops())
        loops_.push_back({&loop});
    }
    for (int nodes = 1; nodes <= kMostNodes; ++nodes) rules_.push_back(gauss_legendre(nodes));
  }

  void run() {
    for (const Cells::Border& border : cells_.borders()) add_border(border);
    flush();
    const Body& body = response_.body();
    for (std::size_t e = 0; e < body.layer().elements().size(); ++e)
      add_element(body.layer(), e, body.owner(e));
    for (std::size_t e = 0;
         response_.interfaces() != nullptr && e < response_.interfaces()->layer().elements().size();
         ++e) {
      add_element(response_.interfaces()->layer(), e, -1);
    }
    // No net current leaves a cell, so u may be measured from any level. One near its own cancels
    // less.
    for (Index cell = 0; cell < cells_.size(); ++cell) {
      auto form = out_.forms.middleCols(cell * count_, count_);
      form.noalias() -= levels_.col(cell) * fluxes_.col(cell).transpose();
      out_.errors[cell] += 10 * kQuadratureError *
                           (form.real().cwiseAbs().maxCoeff() + form.imag().cwiseAbs().maxCoeff());
    }
  }

 private:
  struct CutLoop {
    const Loop* loop = nullptr;
    std::vector<double> cuts;
  };
  struct Run {
    const Cells::Border* border = nullptr;
    Index first = 0;
    Index count = 0;
  };

  void add_border(const Cells::Border& border) {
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
      if (response_.body().domain().nearest((from + to) / 2.0).height < 0) add_nodes(from, to, 0);
    }
    normals_.resize(points_.size(), turned_right(unit(span)));
    if (std::ssize(points_) > first) runs_.push_back({&border, first, std::ssize(points_) - first});
    if (points_.size() >= kPointsAtOnce) flush();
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
    const PatternField u = response_.field({.points = points_}, checkpoint_);
    PatternField flux = response_.field({points_, normals_}, checkpoint_);
    const auto weights = Vector::Map(weights_.data(), std::ssize(weights_));
    flux.values.array().colwise() *= weights.array().cast<Complex>();
    const Vector sizes = flux.values.cwiseAbs2().rowwise().maxCoeff().cwiseSqrt();
    for (const auto& [border, first, count] : runs_) {
      // Errors vary slowly too, so they count through their slopes across the cell.
      const double reach =
          std::min(length(border->to - border->from), response_.body().domain().diameter());
      const double error = sizes.segment(first, count)
                               .dot((reach * flux.errors.segment(first, count))
                                        .cwiseMin(4 * u.errors.segment(first, count)));
      for (const auto& [cell, sign] :
           {std::pair(border->left, 1.0), std::pair(border->right, -1.0)}) {
        if (cell >= 0)
          accumulate(cell, u.values.middleRows(first, count),
                     sign * flux.values.middleRows(first, count), error);
      }
    }
    runs_.clear();
    points_.clear();
    normals_.clear();
    weights_.clear();
  }

  void accumulate(Index cell, const ComplexView& u, const ComplexView& weighted_flux,
                  double error) {
    auto form = out_.forms.middleCols(cell * count_, count_);
    if (real_) {
      form.real() += transposed_product(u.real(), weighted_flux.real());
    } else {
      form += complex_product(u.transpose(), weighted_flux);
    }
    fluxes_.col(cell) += weighted_flux.colwise().sum().transpose();
    levels_.col(cell) = u.row(0).transpose();
    out_.errors[cell] += error;
  }

  // `owner` is the element's electrode, or -1 for a panel.
  void add_element(const SingleLayer& layer, std::size_t index, int owner) {
    const Element& element = layer.elements()[index];
    const ComplexMatrix coefficients = (owner < 0 ? response_.charges() : response_.densities())
                                           .middleRows(layer.start(index), element.basis().size());
    std::vector<double> cuts{-1, 1};
    for (const double s : std::ranges::find(loops_, &element.loop(), &CutLoop::loop)->cuts) {
      const double along = element.loop().wrapped(s - element.begin());
      if (along < element.length()) cuts.push_back(2 * along / element.length() - 1);
    }
    std::ranges::sort(cuts);
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      const std::vector<Index> around =
          cells_.containing(element.at((cuts[i - 1] + cuts[i]) / 2).point);
      if (!around.empty() && cuts[i] > cuts[i - 1])
        add_part(element, coefficients, owner, cuts[i - 1], cuts[i], around);
    }
  }

  void add_part(const Element& element, const ComplexMatrix& coefficients, int owner, double from,
                double to, const std::vector<Index>& around) {
    const bool complete =
        owner >= 0 && element.length() > 0 && response_.medium().model == ElectrodeModel::kComplete;
    GaussRule rule = complete ? graded_rule(from, to) : GaussRule();
    if (!complete) append(owner < 0 ? rules_.back() : near_rule(), from, to, rule);
    const ComplexMatrix density = mixed_product(element.basis().values(rule.nodes), coefficients);
    ComplexMatrix u;
    if (complete || element.length() == 0) {
      u = response_.transfer().row(owner).replicate(density.rows(), 1);
      if (complete) u -= response_.medium().zeta[owner] * (2 / element.length()) * density;
    } else {
      u = response_.field({.points = points_of(element.at(rule.nodes))}, checkpoint_).values;
    }
    const ComplexMatrix weighted =
        Vector::Map(rule.weights.data(), density.rows()).asDiagonal() * density;
    const double error = weighted.cwiseAbs().colwise().sum().maxCoeff() *
                         (response_.errors().maxCoeff() + (complete ? 0 : 1e-5));
    for (const Index cell : around) accumulate(cell, u, weighted, error);
  }

  const Response& response_;
  const Cells& cells_;
  const Checkpoint& checkpoint_;
  CellEnergies& out_;
  Index count_;
  bool real_;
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

CellEnergies::CellEnergies(const Response& response, const Cells& cells,
                           const Checkpoint& checkpoint)
    : forms(ComplexMatrix::Zero(response.transfer().rows(),
                                response.transfer().rows() * cells.size())),
      errors(Vector::Zero(cells.size())) {
  Integrator(response, cells, checkpoint, *this).run();
}

}  // namespace dtn

#include "core/eit/interfaces.h"

#include <algorithm>

#include "core/error.h"

namespace dtn {
namespace {

constexpr Index kMaxNodes = 4000;
constexpr int kSmoothOrder = 12;
constexpr int kEdgeOrder = 8;
constexpr int kCornerOrder = 5;
constexpr std::size_t kMostKnotsToFollow = 150;
// Coefficients of a power law fall slowly, so its last two understate what is missed.
constexpr double kCornerAllowance = 3;

Index count_nodes(std::span<const Panel> panels) {
  Index total = 0;
  for (const Panel& panel : panels) total += panel.order;
  return total;
}

bool is_corner(const Loop& loop, double s) {
  const std::span<const Joint> joints = loop.joints();
  const auto joint = std::ranges::lower_bound(joints, loop.wrapped(s), {},
                                              [](const Joint& one) { return one.place.s; });
  return joint != joints.end() && joint->place.s == loop.wrapped(s) &&
         joint->kind == Joint::Kind::kCorner;
}

void add_resolved(const Loop& loop, const Panel& panel, std::span<const Point> hot_spots,
                  std::vector<Panel>& panels) {
  const Element element(loop, panel.begin, panel.end, panel_basis(panel.order));
  Matrix normals(panel.order, 2);
  for (Index i = 0; const Place& node : element.nodes())
    normals.row(i++) << node.normal.real(), node.normal.imag();
  const bool resolved =
      product(element.basis().tail, normals).norm() < 3e-5 &&
      length(loop.at(panel.end).point - loop.at(panel.begin).point) > 0.85 * element.length() &&
      std::ranges::all_of(hot_spots, [&](Point spot) { return element.axis_through(spot) > 1.15; });
  if (resolved || element.length() < 1e-4 * loop.length()) {
    panels.push_back(panel);
    return;
  }
  const double middle = (panel.begin + panel.end) / 2;
  add_resolved(loop, {panel.begin, middle, panel.inclusion, panel.order}, hot_spots, panels);
  add_resolved(loop, {middle, panel.end, panel.inclusion, panel.order}, hot_spots, panels);
}

// Shrinks towards `corner`, which is one of the panel's ends.
void add_graded(Panel panel, double corner, int levels, std::vector<Panel>& panels) {
  double outer = corner == panel.begin ? panel.end : panel.begin;
  for (int level = 0; level <= levels; ++level) {
    const double inner = level == levels ? corner : std::lerp(corner, outer, 0.25);
    panels.push_back({std::min(inner, outer), std::max(inner, outer), panel.inclusion,
                      level == 0 ? panel.order : kCornerOrder});
    outer = inner;
  }
}

void add_split(const Loop& loop, const Panel& panel, double excess, std::vector<Panel>& panels) {
  const bool at_begin = is_corner(loop, panel.begin);
  const bool at_end = is_corner(loop, panel.end);
  // The energy within h of a corner falls like h^1.3 or faster.
  const int levels = std::clamp(static_cast<int>(std::ceil(std::log(excess) / std::log(12))), 1, 6);
  const double middle = (panel.begin + panel.end) / 2;
  if (at_begin != at_end)
    return add_graded(panel, at_begin ? panel.begin : panel.end, levels, panels);
  if (!at_begin && panel.order < kEdgeOrder)
    return panels.push_back({panel.begin, panel.end, panel.inclusion, kEdgeOrder});
  const int order = at_begin ? kCornerOrder + 1 : panel.order;
  add_graded({panel.begin, middle, panel.inclusion, order}, panel.begin, at_begin ? levels - 1 : 0,
             panels);
  add_graded({middle, panel.end, panel.inclusion, order}, panel.end, at_end ? levels - 1 : 0,
             panels);
}

std::vector<Element> elements_of(const Inclusions& inclusions, std::span<const Panel> panels) {
  std::vector<Element> elements;
  for (const Panel& panel : panels) {
    elements.emplace_back(inclusions.loops()[panel.inclusion], panel.begin, panel.end,
                          panel_basis(panel.order));
  }
  return elements;
}

}  // namespace

std::vector<Panel> first_panels(const Inclusions& inclusions, std::span<const Point> hot_spots) {
  std::vector<Panel> panels;
  for (int index = 0; const Loop& loop : inclusions.loops()) {
    std::vector<double> cuts;
    for (const Joint& joint : loop.joints()) {
      if (joint.kind != Joint::Kind::kKnot || loop.joints().size() <= kMostKnotsToFollow)
        cuts.push_back(joint.place.s);
    }
    const int order = cuts.empty() ? kSmoothOrder : kEdgeOrder;
    if (cuts.empty()) cuts = {0};
    cuts.push_back(loop.length());
    for (std::size_t i = 1; i < cuts.size(); ++i)
      add_resolved(loop, {cuts[i - 1], cuts[i], index, order}, hot_spots, panels);
    ++index;
    if (count_nodes(panels) > kMaxNodes) {
      throw Error(Fault::kLimit,
                  "the inclusions up to number {} need more than the limit of {} nodes; use fewer "
                  "vertices, or smoother outlines",
                  index, kMaxNodes);
    }
  }
  return panels;
}

Interfaces::Interfaces(std::shared_ptr<const Inclusions> inclusions, std::vector<Panel> panels,
                       double scale)
    : inclusions_(std::move(inclusions)),
      panels_(std::move(panels)),
      layer_(elements_of(*inclusions_, panels_), scale) {
  for (const Element& element : layer_.elements())
    nodes_.insert(nodes_.end(), element.nodes().begin(), element.nodes().end());
}

// The charge on each outline sums to zero. Saying so keeps the system regular for a perfect
// conductor.
ComplexMatrix Interfaces::solve(const ComplexVector& contrasts, ComplexMatrix feedback,
                                ComplexMatrix incident) const {
  const Vector charges = layer_.charges();
  ComplexVector gains(layer_.size());
  Matrix shares = Matrix::Zero(layer_.size(), contrasts.size());
  for (std::size_t e = 0; const Panel& panel : panels_) {
    const auto own = Eigen::seqN(layer_.start(e++), panel.order);
    gains(own).setConstant(contrasts[panel.inclusion] * (panel.end - panel.begin));
    shares(own, panel.inclusion)
        .setConstant((panel.end - panel.begin) / 2 /
                     inclusions_->loops()[panel.inclusion].length());
  }
  feedback.array().colwise() *= -gains.array();
  feedback.diagonal().array() += 1;
  for (Index j = 0; j < feedback.cols(); ++j)
    feedback.col(j).real() += charges[j] * shares.col(nodes_[j].loop - Inclusions::kFirstLoop);
  incident.array().colwise() *= gains.array();
  return solve_square(std::move(feedback), std::move(incident));
}

Matrix Interfaces::tails(const ComplexMatrix& coefficients) const {
  Matrix result = layer_.tails(coefficients.real());
  if (!is_real(coefficients)) result += layer_.tails(coefficients.imag());
  for (Index e = 0; const Panel& panel : panels_) {
    const Loop& loop = inclusions_->loops()[panel.inclusion];
    result.row(e++) *=
        is_corner(loop, panel.begin) || is_corner(loop, panel.end) ? kCornerAllowance : 1;
  }
  return result;
}

std::vector<Panel> Interfaces::refined(const Matrix& tails, double allowed) const {
  const Matrix energies = tails.cwiseAbs2();
  const Vector totals = energies.colwise().sum();
  if (totals.maxCoeff() <= allowed) return {};
  // Each case has its own few panels that matter most.
  const Vector worst = energies.rowwise().maxCoeff();
  const double sharing =
      totals.cwiseQuotient(column_sizes(energies).cwiseMax(allowed / 100)).maxCoeff();
  const double least = std::min(allowed / (4 * sharing), worst.maxCoeff() / 2);
  for (double bar = least; bar == least || bar < worst.maxCoeff() / 4; bar *= 2) {
    std::vector<Panel> finer;
    for (Index e = 0; const Panel& panel : panels_) {
      const Loop& loop = inclusions_->loops()[panel.inclusion];
      const double excess = worst[e++] / bar;
      if (excess > 1 && panel.end - panel.begin > 1e-8 * loop.length()) {
        add_split(loop, panel, excess, finer);
      } else {
        finer.push_back(panel);
      }
    }
    if (count_nodes(finer) == layer_.size()) break;
    if (count_nodes(finer) <= kMaxNodes) return finer;
  }
  return {};
}

}  // namespace dtn

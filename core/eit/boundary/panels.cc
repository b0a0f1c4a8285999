#include "core/eit/boundary/panels.h"

#include <algorithm>

#include "core/eit/boundary/layer.h"
#include "core/error.h"

namespace dtn {
namespace {

constexpr Index kMaxNodes = 4000;
constexpr int kSmoothOrder = 12;
constexpr int kEdgeOrder = 8;
constexpr int kLowestOrder = 4;
constexpr double kShortest = 1e-8;  // Relative to the outline's length.
constexpr std::size_t kMostKnotsToFollow = 150;
// Each panel that is graded towards a corner is this much shorter than the last.
constexpr double kGrading = 6;
constexpr double kCornerReach = 100;  // The most that the last of them needs.

Index count_nodes(std::span<const Panel> panels) {
  Index total = 0;
  for (const Panel& panel : panels) total += panel.order;
  return total;
}

// Null if there is none.
const Joint* joint_at(const Loop& loop, double s) {
  const std::span<const Joint> joints = loop.joints();
  const auto joint = std::ranges::lower_bound(joints, loop.wrapped(s), {},
                                              [](const Joint& one) { return one.place.s; });
  return joint != joints.end() && joint->place.s == loop.wrapped(s) ? &*joint : nullptr;
}

// 0 where there is no corner.
double turn_at(const Loop& loop, double s) {
  const Joint* joint = joint_at(loop, s);
  return joint != nullptr && joint->kind == Joint::Kind::kCorner ? std::abs(joint->turn) : 0;
}

// The many short sides of a traced polygon need few nodes each.
int first_order(const Loop& loop, double begin, double end) {
  const Joint* joint = joint_at(loop, begin);
  if (joint == nullptr || end - begin == loop.length()) return kSmoothOrder;
  if (joint->curved) return kEdgeOrder;
  return std::min(kEdgeOrder, kLowestOrder + static_cast<int>(100 * (end - begin) / loop.length()));
}

void add_resolved(const Loop& loop, const Panel& panel, std::span<const Point> hot_spots,
                  std::vector<Panel>& panels) {
  const Element element(loop, panel.begin, panel.end, panel_basis(panel.order));
  Matrix normals(panel.order, 2);
  for (Index i = 0; const Place& node : element.nodes())
    normals.row(i++) << node.normal.real(), node.normal.imag();
  const bool resolved =
      product(to_legendre(panel.order).bottomRows(2), normals).norm() < 3e-5 * panel.order &&
      length(loop.at(panel.end).point - loop.at(panel.begin).point) > 0.85 * element.length() &&
      std::ranges::all_of(hot_spots, [&](Point spot) { return element.axis_through(spot) > 1.15; });
  if (resolved || element.length() < kShortest * loop.length()) {
    panels.push_back(panel);
    return;
  }
  const double middle = (panel.begin + panel.end) / 2;
  add_resolved(loop, {panel.begin, middle, panel.inclusion, panel.order}, hot_spots, panels);
  add_resolved(loop, {middle, panel.end, panel.inclusion, panel.order}, hot_spots, panels);
}

// n nodes resolve 1 / n² of a panel at its ends: call n² their reach. The error within r of a
// corner is like r^2λ, where λ is at least π / (π + turn), and grows with the square of the turn.
// Each end answers for half of the excess.
double reach_needed(const Panel& panel, double turn, double sharpest, double excess) {
  return panel.order * panel.order *
         std::pow(excess / 2 * std::pow(turn / sharpest, 2), (kPi + turn) / (2 * kPi));
}

int order_for(double reach) {
  return static_cast<int>(std::clamp<double>(std::ceil(std::sqrt(reach)), kLowestOrder, kMaxOrder));
}

// On a panel that is graded towards a corner, but does not touch it.
int order_beside(double reach) {
  return static_cast<int>(
      std::clamp<double>(std::ceil(std::log(reach)), kLowestOrder, kSmoothOrder));
}

// Takes panels off `rest` at one of its ends until that has the reach, and returns them from the
// outermost to the corner's.
std::vector<Panel> graded_towards(double corner, double span, double reach, Panel& rest) {
  std::vector<Panel> graded;
  if (reach <= kSmoothOrder * kSmoothOrder) {
    rest.order = std::max(rest.order, order_for(reach));
    return graded;
  }
  rest.order = std::max(rest.order, order_beside(reach));
  (span > 0 ? rest.begin : rest.end) = corner + span / kGrading;
  for (bool last = false; !last;) {
    span /= kGrading;
    reach /= kGrading;
    last = reach <= kCornerReach;
    const double inner = last ? corner : corner + span / kGrading;
    graded.push_back({std::min(inner, corner + span), std::max(inner, corner + span),
                      rest.inclusion, last ? order_for(reach) : order_beside(reach)});
  }
  return graded;
}

void add_split(const Loop& loop, Panel panel, double excess, std::vector<Panel>& panels) {
  const auto [begin, end, inclusion, order] = panel;
  const double sharpest = std::max(turn_at(loop, begin), turn_at(loop, end));
  if (sharpest == 0) {
    if (order < kEdgeOrder) return panels.push_back({begin, end, inclusion, kEdgeOrder});
    panels.push_back({begin, (begin + end) / 2, inclusion, order});
    return panels.push_back({(begin + end) / 2, end, inclusion, order});
  }
  const double most = kCornerReach * (end - begin) / (kShortest * loop.length());
  const double at_begin =
      std::min(most, reach_needed(panel, turn_at(loop, begin), sharpest, excess));
  const double at_end = std::min(most, reach_needed(panel, turn_at(loop, end), sharpest, excess));
  if (const double reach = std::max(at_begin, at_end);
      order < kMaxOrder && reach <= kMaxOrder * kMaxOrder)
    return panels.push_back({begin, end, inclusion, std::max(order + 1, order_for(reach))});
  panel.order = std::min(order, kSmoothOrder);
  const std::vector<Panel> before = graded_towards(begin, end - begin, at_begin, panel);
  const std::vector<Panel> after = graded_towards(end, begin - end, at_end, panel);
  panels.insert(panels.end(), before.rbegin(), before.rend());
  panels.push_back(panel);
  panels.insert(panels.end(), after.begin(), after.end());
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
    if (cuts.empty()) cuts = {0};
    cuts.push_back(loop.length());
    for (std::size_t i = 1; i < cuts.size(); ++i) {
      add_resolved(loop, {cuts[i - 1], cuts[i], index, first_order(loop, cuts[i - 1], cuts[i])},
                   hot_spots, panels);
    }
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

std::vector<Panel> refined_panels(const Inclusions& inclusions, std::span<const Panel> panels,
                                  const Matrix& shares, double allowed) {
  const Vector totals = shares.colwise().sum();
  if (totals.maxCoeff() <= allowed) return {};
  // Each case has its own few panels that matter most.
  const Vector worst = shares.rowwise().maxCoeff();
  const double sharing =
      totals.cwiseQuotient(column_sizes(shares).cwiseMax(allowed / 100)).maxCoeff();
  const double least = std::min(allowed / (4 * sharing), worst.maxCoeff() / 2);
  for (double bar = least; bar == least || bar < worst.maxCoeff() / 4; bar *= 2) {
    std::vector<Panel> finer;
    for (Index e = 0; const Panel& panel : panels) {
      const Loop& loop = inclusions.loops()[panel.inclusion];
      const double excess = worst[e++] / bar;
      if (excess > 1 && panel.end - panel.begin > kShortest * loop.length()) {
        add_split(loop, panel, excess, finer);
      } else {
        finer.push_back(panel);
      }
    }
    if (std::ranges::equal(finer, panels)) break;
    if (count_nodes(finer) <= kMaxNodes) return finer;
  }
  return {};
}

bool ends_on_corner(const Inclusions& inclusions, const Panel& panel) {
  const Loop& loop = inclusions.loops()[panel.inclusion];
  return turn_at(loop, panel.begin) > 0 || turn_at(loop, panel.end) > 0;
}

}  // namespace dtn

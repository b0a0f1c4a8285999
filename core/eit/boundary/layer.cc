#include "core/eit/boundary/layer.h"

#include <algorithm>
#include <utility>

#include "core/geometry/locate.h"
#include "core/laplace/far_field.h"
#include "core/laplace/kernels.h"

namespace dtn {
namespace {

constexpr double kNearAxis = 1.75;
constexpr double kBeside = 2e-4;  // Relative to the stretch that a rule spans.
// Where a chord is shorter than this share of its arc, the curve may double back past a target.
constexpr double kStraightness = 0.8;
// A logarithm on the element itself needs fewer halvings, since what is left shrinks with them.
constexpr int kMaxValueDepth = 20;

double axis_of(Point from, Point to, double span, Point point) {
  return (length(point - from) + length(point - to)) / span;
}

// Beyond this distance from its middle, an element acts as charges at its far nodes.
double reach_of(const Element& element) { return element.basis().far_axis * element.length() / 2; }

bool has_joint_between(const Loop& loop, double begin, double end) {
  const std::span<const Joint> joints = loop.joints();
  if (joints.empty()) return false;
  const double margin = 1e-13 * loop.length();
  const double from = loop.wrapped(begin + margin);
  const auto next =
      std::ranges::upper_bound(joints, from, {}, [](const Joint& joint) { return joint.place.s; });
  return (next == joints.end() ? loop.length() : next->place.s) - from < end - begin - 2 * margin;
}

bool is_straight_panel(const Element& element) {
  const std::span<const Place> nodes = element.nodes();
  return element.basis().size() == std::ssize(nodes) &&
         std::ranges::all_of(nodes,
                             [&](const Place& node) { return node.normal == nodes[0].normal; });
}

// A stretch of an element: the values of t at its ends, and the points there.
struct Part {
  double from = -1;
  double to = 1;
  Point first;
  Point last;
};

// One element's potential at some targets. Those that are too near for a rule go on to its halves.
class Integration {
 public:
  Integration(const Element& element, double scale, const Targets& targets,
              std::span<const Place> places)
      : element_(element),
        whole_{.first = element.ends()[0], .last = element.ends()[1]},
        is_straight_panel_(is_straight_panel(element)),
        scale_(scale),
        targets_(targets),
        places_(places) {}

  // The kernel at the far nodes. Returns the targets that are too near for those, whose rows are 0.
  std::vector<Index> fill_kernel(Eigen::Ref<Matrix> kernel) const {
    fill_kernel(targets_, element_.nodes(), kernel);
    std::vector<Index> near;
    const double around_point = element_.length() == 0 ? span_around_point() : 0;
    for (Index i = 0; i < targets_.size(); ++i) {
      if (around_point > 0) mend(i, element_.nodes(), around_point, kernel.row(i));
      if (!element_.is_near(targets_.points[i])) continue;
      if (!smooth(i, whole_)) {
        kernel.row(i).setZero();
        near.push_back(i);
      } else if (is_straight_panel_) {
        kernel.row(i).setZero();
      } else {
        mend(i, element_.nodes(), element_.length(), kernel.row(i));
      }
    }
    return near;
  }

  // A row for each of those targets, and a column for each coefficient.
  Matrix near_rows(const std::vector<Index>& near) const {
    if (!places_.empty() && is_straight_panel_) return exact_flux_rows(near);
    Matrix rows = Matrix::Zero(targets_.size(), element_.basis().size());
    add_near(whole_, 0, near, rows);
    return rows(near, Eigen::all);
  }

  void fill(Eigen::Ref<Matrix> rows) const {
    const Matrix& weights = element_.basis().far_weights;
    Matrix kernel(targets_.size(), weights.rows());
    const std::vector<Index> near = fill_kernel(kernel);
    if (weights.isDiagonal(0)) {
      rows = kernel * (weights.diagonal() / (2 * kPi)).asDiagonal();
    } else {
      rows = product(kernel, weights / (2 * kPi));
    }
    if (!near.empty()) rows(near, Eigen::all) = near_rows(near);
  }

  // For these functions, or for all if there are none.
  Matrix rows(std::span<const Index> functions) const {
    const Matrix& weights = element_.basis().far_weights;
    if (functions.empty()) {
      Matrix all(targets_.size(), weights.cols());
      fill(all);
      return all;
    }
    Matrix kernel(targets_.size(), weights.rows());
    const std::vector<Index> near = fill_kernel(kernel);
    Matrix some = product(kernel, weights(Eigen::all, functions) / (2 * kPi));
    if (!near.empty()) some(near, Eigen::all) = near_rows(near)(Eigen::all, functions);
    return some;
  }

 private:
  void fill_kernel(const Targets& targets, std::span<const Place> nodes,
                   Eigen::Ref<Matrix> kernel) const {
    for (Index j = 0; j < kernel.cols(); ++j) {
      if (targets.derivative()) {
        kernels::potential_slope(targets.points, targets.directions.data(), nodes[j].point,
                                 kernel.col(j).data());
      } else {
        kernels::potential(targets.points, nodes[j].point, scale_, kernel.col(j).data());
      }
    }
  }

  // qₖ = ∫ Pₖ(t) / (z - t) dt obeys Legendre's recurrence, which loses five digits at the far axis.
  Matrix exact_flux_rows(const std::vector<Index>& near) const {
    const int order = static_cast<int>(element_.basis().size());
    const auto [first, last] = element_.ends();
    const Point half = (last - first) / 2.0;
    Matrix moments(near.size(), order);
    for (Index row = 0; const Index i : near) {
      const Point point = targets_.points[i];
      const Point z = (point - element_.middle()) / half;
      const Point factor = targets_.directions[i] / (-2 * kPi * half);
      const Point ratio = (point - first) / (point - last);
      Point q(std::log(std::norm(ratio)) / 2, std::arg(ratio));
      Point before = 2;  // k qₖ₋₁
      for (int k = 0; k < order; ++k) {
        moments(row, k) = (factor * q).real();
        const Point next = ((2.0 * k + 1) * z * q - before) / (k + 1.0);
        before = (k + 1.0) * std::exchange(q, next);
      }
      ++row;
    }
    return product(moments, to_legendre(order));
  }

  // A point charge has no length of its own by which to judge what is beside it. 0 where nothing
  // needs mending.
  double span_around_point() const {
    const double span = element_.loop().length() / 20;
    const bool at_joint = has_joint_between(element_.loop(), element_.begin() - kBeside * span,
                                            element_.end() + kBeside * span);
    return places_.empty() ||
                   (at_joint && element_.loop().joints().front().kind != Joint::Kind::kKnot)
               ? 0
               : span;
  }

  // Along an analytic curve that bends little, the normal derivative's kernel has no singularity.
  bool smooth(Index i, const Part& part) const {
    if (places_.empty() || places_[i].loop != element_.nodes().front().loop) return false;
    const double begin = std::lerp(element_.begin(), element_.end(), (1 + part.from) / 2);
    const double end = std::lerp(element_.begin(), element_.end(), (1 + part.to) / 2);
    const double offset =
        std::remainder(places_[i].s - (begin + end) / 2, element_.loop().length());
    const double s = (begin + end) / 2 + offset;
    const double slack = 1e-6 * (end - begin);
    return length(places_[i].point - part.first) + slack >= kStraightness * std::abs(s - begin) &&
           length(places_[i].point - part.last) + slack >= kStraightness * std::abs(s - end) &&
           !has_joint_between(element_.loop(), std::min(s, begin), std::max(s, end));
  }

  // Beside a node, rounding swamps that kernel. Its limit is minus half the curvature.
  void mend(Index i, std::span<const Place> nodes, double span,
            Eigen::Ref<Eigen::RowVectorXd, 0, Eigen::InnerStride<>> row) const {
    const double step = kBeside * span;
    for (Index j = 0; j < row.size(); ++j) {
      if (std::norm(nodes[j].point - places_[i].point) > step * step) continue;
      row[j] = -angle(element_.loop().at(nodes[j].s - step).normal,
                      element_.loop().at(nodes[j].s + step).normal) /
               (4 * step);
    }
  }

  void add_near(const Part& part, int depth, const std::vector<Index>& chosen, Matrix& rows) const {
    const auto& [from, to, first, last] = part;
    const double span = element_.length() * (to - from) / 2;
    const bool deepest = depth == (targets_.derivative() ? kMaxHalvings : kMaxValueDepth);
    std::vector<Index> near;
    std::vector<Index> served;
    for (const Index i : chosen) {
      const bool far = axis_of(first, last, span, targets_.points[i]) >= kNearAxis;
      (far || deepest || smooth(i, part) ? served : near).push_back(i);
    }
    if (!served.empty()) add_part(part, served, rows);
    if (near.empty()) return;
    const double half = (from + to) / 2;
    const Point middle = element_.at(half).point;
    add_near({from, half, first, middle}, depth + 1, near, rows);
    add_near({half, to, middle, last}, depth + 1, near, rows);
  }

  void add_part(const Part& part, const std::vector<Index>& chosen, Matrix& rows) const {
    const auto& [from, to, first, last] = part;
    std::vector<double> t = near_rule().nodes;
    for (double& node : t) node = std::lerp(from, to, (1 + node) / 2);
    const std::vector<Place> nodes = element_.at(t);
    std::vector<Point> points;
    std::vector<Point> directions;
    for (const Index i : chosen) {
      points.push_back(targets_.points[i]);
      if (targets_.derivative()) directions.push_back(targets_.directions[i]);
    }
    Matrix kernel(points.size(), nodes.size());
    fill_kernel({.points = points, .directions = directions}, nodes, kernel);
    // A node can round to its target only on a part so short that its potential is nothing.
    if (!targets_.derivative()) kernel = kernel.array().isFinite().select(kernel, 0);
    for (Index k = 0; !places_.empty() && k < kernel.rows(); ++k) {
      if (smooth(chosen[k], part))
        mend(chosen[k], nodes, element_.length() * (to - from) / 2, kernel.row(k));
    }
    rows(chosen, Eigen::all) += product(kernel, element_.basis().weights(from, to)) / (2 * kPi);
  }

  const Element& element_;
  Part whole_;
  bool is_straight_panel_;
  double scale_;
  const Targets& targets_;
  std::span<const Place> places_;
};

}  // namespace

Element::Element(const Loop& loop, double begin, double end, const DensityBasis& basis)
    : loop_(&loop),
      basis_(&basis),
      begin_(begin),
      end_(end),
      ends_{loop.at(begin).point, loop.at(end).point},
      nodes_(at(basis.far_nodes)) {}

std::vector<Place> Element::at(std::span<const double> t) const {
  std::vector<Place> places(t.size());
  std::ranges::transform(t, places.begin(), [this](double one) { return at(one); });
  return places;
}

double Element::axis_through(Point point) const {
  return length() == 0 ? kInfinity : axis_of(ends_[0], ends_[1], length(), point);
}

bool Element::is_near(Point point) const {
  const double reach = reach_of(*this);
  return std::norm(point - middle()) < reach * reach && axis_through(point) < basis_->far_axis;
}

bool feels_corner(const Element& element) {
  return std::ranges::any_of(element.loop().joints(), [&](const Joint& joint) {
    return joint.kind == Joint::Kind::kCorner && element.is_near(joint.place.point);
  });
}

SingleLayer::SingleLayer(std::vector<Element> elements, double scale)
    : elements_(std::move(elements)), scale_(scale) {
  for (const Element& element : elements_)
    starts_.push_back(starts_.back() + element.basis().size());
}

Vector SingleLayer::charges() const {
  Vector result(size());
  for (std::size_t e = 0; e < elements_.size(); ++e) {
    const Matrix& weights = elements_[e].basis().far_weights;
    result.segment(starts_[e], weights.cols()) = weights.colwise().sum();
  }
  return result;
}

Matrix SingleLayer::all_rows(const Targets& targets, std::span<const Place> places) const {
  Matrix result(targets.size(), size());
  for (std::size_t e = 0; e < elements_.size(); ++e) {
    Integration(elements_[e], scale_, targets, places)
        .fill(result.middleCols(starts_[e], starts_[e + 1] - starts_[e]));
  }
  return result;
}

Matrix SingleLayer::rows(const Targets& targets) const { return all_rows(targets, {}); }

Matrix SingleLayer::field(const Targets& targets, const MatrixView& coefficients) const {
  const Box box = box_around(targets.points);
  Matrix result = Matrix::Zero(targets.size(), coefficients.cols());
  std::vector<Point> far_points;
  Matrix far_charges(std::ssize(near_rule().nodes) * std::ssize(elements_), coefficients.cols());
  for (Index e = 0; const Element& element : elements_) {
    const Matrix& weights = element.basis().far_weights;
    const auto own = coefficients.middleRows(starts_[e++], weights.cols());
    const Matrix charges = product(weights, own) / (2 * kPi);
    if (box.distance(element.middle()) >= reach_of(element)) {
      far_charges.middleRows(std::ssize(far_points), charges.rows()) = charges;
      for (const Place& node : element.nodes()) far_points.push_back(node.point);
      continue;
    }
    const Integration integration(element, scale_, targets, {});
    Matrix kernel(targets.size(), weights.rows());
    const std::vector<Index> near = integration.fill_kernel(kernel);
    result += product(kernel, charges);
    if (!near.empty()) result(near, Eigen::all) += product(integration.near_rows(near), own);
  }
  return result +
         field_of_charges(far_points, scale_, far_charges.topRows(std::ssize(far_points)), targets);
}

Matrix SingleLayer::flux_rows(std::span<const Place> places) const {
  return all_rows({.points = points_of(places), .directions = normals_of(places)}, places);
}

Matrix SingleLayer::rows_of(std::size_t element, const Targets& targets,
                            std::span<const Index> functions) const {
  return Integration(elements_[element], scale_, targets, {}).rows(functions);
}

Matrix SingleLayer::flux_rows_of(std::size_t element, std::span<const Place> places,
                                 std::span<const Index> functions) const {
  return Integration(elements_[element], scale_, {points_of(places), normals_of(places)}, places)
      .rows(functions);
}

}  // namespace dtn

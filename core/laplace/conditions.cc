#include "core/laplace/conditions.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"

namespace dtn {
namespace {

EdgeCondition edge_named(const Domain& domain, std::span<const std::vector<Side>> sides,
                         const Condition& condition) {
  const Place place =
      locate_on_boundary(domain, {&condition.on_edge, 1}, "the point of a condition,").front();
  const Side& side = std::ranges::upper_bound(sides[place.loop], place.s, {}, &Side::begin)[-1];
  if (side.start != nullptr &&
      std::min(place.s - side.begin, side.end - place.s) < 1e-9 * domain.diameter()) {
    throw Error(Fault::kPoint,
                "the condition at {} is on a vertex; name its edge by a point between the ends",
                to_string(condition.on_edge));
  }
  return {place.loop, side.begin, side.end, condition.robin};
}

}  // namespace

Conditions::Conditions(const Domain& domain, std::span<const Condition> list) : domain_(&domain) {
  if (list.empty()) return;
  std::vector<std::vector<Side>> sides;
  Index count = 0;
  for (const Loop& loop : domain.loops()) count += std::ssize(sides.emplace_back(sides_of(loop)));
  std::map<std::pair<int, double>, std::pair<EdgeCondition, std::string>> named;
  for (const Condition& condition : list) {
    const EdgeCondition edge = edge_named(domain, sides, condition);
    if (!named.try_emplace({edge.loop, edge.begin}, edge, condition.formula).second) {
      throw Error(Fault::kOptions, "the edge through {} has two conditions",
                  to_string(condition.on_edge));
    }
  }
  for (const auto& [start, both] : named) {
    left_side_.edges.push_back(both.first);
    formulas_.push_back(both.second.empty() ? std::nullopt
                                            : std::optional(Expression(both.second)));
  }
  left_side_.floating = std::ranges::count(list, 0, &Condition::robin) == count;
}

Place Conditions::middle_of(const EdgeCondition& edge) const {
  return domain_->loops()[edge.loop].at((edge.begin + edge.end) / 2);
}

std::vector<Condition> Conditions::list() const {
  std::vector<Condition> all;
  for (const EdgeCondition& edge : left_side_.edges) {
    const std::optional<Expression>& formula = formulas_[all.size()];
    all.push_back(
        {domain_->to_user(middle_of(edge).point), edge.robin, formula ? formula->text() : ""});
  }
  return all;
}

const Expression* Conditions::formula_at(const Place& place) const {
  const Index edge = left_side_.edge_at(place);
  if (edge < 0) return nullptr;
  const std::optional<Expression>& formula = formulas_[edge];
  return formula ? &*formula : nullptr;
}

void Conditions::require_complete() const {
  for (int loop = 0; loop < std::ssize(domain_->loops()); ++loop) {
    for (const Side& side : sides_of(domain_->loops()[loop])) {
      const Place middle = middle_of({loop, side.begin, side.end});
      if (formula_at(middle) != nullptr) continue;
      throw Error(Fault::kOptions, "the edge through {} has no condition; name it, or give g",
                  domain_->describe(middle.point));
    }
  }
}

bool Conditions::homogeneous() const {
  return std::ranges::all_of(formulas_, [](const auto& one) { return !one || one->text() == "0"; });
}

// A formula need be finite only on its own edge.
Matrix Conditions::right_side(std::span<const Expression> data,
                              std::span<const Place> places) const {
  const std::vector<Point> points = points_of(places);
  const Index count = std::ssize(places);
  Matrix values(count, data.size());
  if (data.empty()) return values;
  for (Index first = 0, end = 0; first < count; first = end) {
    const Expression* formula = formula_at(places[first]);
    while (end < count && formula_at(places[end]) == formula) ++end;
    const auto run = std::span(points).subspan(first, end - first);
    values.middleRows(first, end - first) =
        formula != nullptr ? tabulate({formula, 1}, *domain_, run).replicate(1, values.cols())
                           : tabulate(data, *domain_, run);
  }
  return values;
}

Survey Conditions::survey(const Expression& data) const {
  std::map<std::string_view, const Expression*> distinct;
  for (const std::optional<Expression>& formula : formulas_) {
    if (formula) distinct.emplace(formula->text(), &*formula);
  }
  Survey all =
      dtn::survey(*domain_, data, [&](const Place& place) { return formula_at(place) == nullptr; });
  for (const auto& [text, formula] : distinct) {
    all.add(dtn::survey(*domain_, *formula, [&, own = text](const Place& place) {
      const Expression* there = formula_at(place);
      return there != nullptr && there->text() == own;
    }));
  }
  return all;
}

Interpolation::Kinds Conditions::kinds() const {
  return [all = *this](const Place& place) -> std::optional<double> {
    if (all.formula_at(place) != nullptr) return std::nullopt;
    return all.left_side_.robin_at(place);
  };
}

}  // namespace dtn

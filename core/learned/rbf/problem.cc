#include "core/learned/rbf/problem.h"

#include <algorithm>

#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/numerics/quadrature.h"
#include "core/poisson/formula_source.h"

namespace dtn {
namespace {

// The integrals of the given flux and of the lifting's, which is ∫ f, and of their magnitudes.
Eigen::Array3d balance(const MixedProblem& problem, const Domain& domain, const Lifting& lifting,
                       double panels) {
  Eigen::Array3d sums = Eigen::Array3d::Zero();
  for (const MixedProblem::Stretch& stretch : problem.stretches()) {
    const double span = stretch.side.end - stretch.side.begin;
    const int count = 1 + static_cast<int>(panels * span / domain.perimeter());
    std::vector<Place> places;
    std::vector<double> weights;
    for (int k = 0; k < count; ++k) {
      for_each_gauss_node(span * k / count, span * (k + 1) / count, [&](double s, double weight) {
        places.push_back(domain.loops()[stretch.loop].at(stretch.side.begin + s));
        weights.push_back(weight);
      });
    }
    const Vector lifted =
        lifting.evaluate({.points = points_of(places), .directions = normals_of(places)});
    for (Index i = 0; i < lifted.size(); ++i) {
      const double given = problem.value_at(places[i]);
      sums += weights[i] * Eigen::Array3d(given, lifted[i], std::abs(given) + std::abs(lifted[i]));
    }
  }
  return sums;
}

}  // namespace

MixedProblem::MixedProblem(const Domain& domain, const std::string& source,
                           const std::string& elsewhere, const Conditions& conditions)
    : domain_(domain), source_(source) {
  if (elsewhere.empty()) conditions.require_complete();
  for (int loop = 0; loop < std::ssize(domain.loops()); ++loop) {
    for (const Side& side : sides_of(domain.loops()[loop])) {
      const Place middle = domain.loops()[loop].at((side.begin + side.end) / 2);
      const double robin = conditions.left_side().robin_at(middle);
      const Expression* formula = conditions.formula_at(middle);
      stretches_.push_back({.loop = loop,
                            .side = side,
                            .alpha = robin == kHeld ? 1 : robin,
                            .beta = robin == kHeld ? 0.0 : 1.0,
                            .data = formula != nullptr ? *formula : Expression(elsewhere)});
    }
  }
}

const MixedProblem::Stretch& MixedProblem::stretch_at(const Place& place) const {
  return *(std::ranges::upper_bound(
               stretches_, std::pair(place.loop, place.s), {},
               [](const Stretch& one) { return std::pair(one.loop, one.side.begin); }) -
           1);
}

double MixedProblem::value_at(const Place& place) const {
  return tabulate({&stretch_at(place).data, 1}, domain_, {&place.point, 1})(0);
}

bool MixedProblem::pure_neumann() const {
  return std::ranges::all_of(stretches_, [](const Stretch& stretch) { return stretch.alpha == 0; });
}

void MixedProblem::require_solvable(const Region& region) const {
  const Fitter fitter = formula_fitter(region, source_);
  if (!pure_neumann()) return;
  const Lifting lifting(region, fitter, 1e-6);
  const Eigen::Array3d sums = balance(*this, domain_, lifting, 500);
  const Point center = domain_.bounds().center();
  const double uncertainty = (sums - balance(*this, domain_, lifting, 313)).head(2).abs().sum() +
                             1e-6 * sums[2] + 2 * kPi * lifting.errors({.points = {&center, 1}})[0];
  if (std::abs(sums[0] - sums[1]) <= 4 * uncertainty) return;
  const auto shown = [&](double total) { return std::abs(total) < uncertainty ? 0 : total; };
  throw Error(Fault::kData,
              "this pure Neumann problem has no solution: the flux integrates to {:.6g} over the "
              "boundary, but the source "
              "to {:.6g} over the domain; make them equal, or fix u on an edge",
              shown(sums[0]), shown(sums[1]));
}

}  // namespace dtn

#include "core/learned/rbf/audit.h"

#include <map>

#include "core/data/survey.h"
#include "core/geometry/locate.h"
#include "core/laplace/influence.h"
#include "core/poisson/search.h"

namespace dtn {
namespace {

constexpr std::size_t kInteriorPoints = 2000;

struct Effect {
  double value = 0;
  double slope = 0;
  Point worst;
  double total = 0;  // The integral of the residual's magnitude, where it is a source or a flux.
};

Vector source_residuals(const RbfNetwork& network, const MixedProblem& problem,
                        const Region& region, std::span<const Point> points) {
  std::vector<Probe> probes;
  for (const Point point : points) probes.push_back({.point = point, .laplacian = 1});
  return (network.apply(probes) - tabulate({&problem.source(), 1}, region.domain(), points))
      .cwiseAbs();
}

// With u fixed on the boundary, Green's function is about ln(1 + 4 d(x) d(y) / |x - y|²) / 4π,
// where d is the distance to the boundary.
Effect interior_effect(const RbfNetwork& network, const MixedProblem& problem,
                       const Region& region) {
  const std::vector<Point>& lattice = region.lattice().points;
  const std::size_t count = std::min(kInteriorPoints, lattice.size());
  std::vector<Point> points;
  for (std::size_t i = 0; i < count; ++i) {
    // Steps of the golden ratio spread evenly whatever the lengths of the lattice's rows.
    const double share = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    const double position = (static_cast<double>(i) + share) / static_cast<double>(count);
    points.push_back(
        lattice[static_cast<std::size_t>(position * static_cast<double>(lattice.size()))]);
  }
  const double cell = region.area() / static_cast<double>(count);
  Vector charges = cell * source_residuals(network, problem, region, points);

  // Each of the narrow features between those points counts as a ridge across its cell.
  const double spacing = std::sqrt(cell);
  std::vector<double> areas;
  for (const Sighting& sighting :
       search_source(region.domain(), problem.source(), region.bounds(),
                     {.spacing = spacing, .height = charges.mean() / cell, .reach = spacing})) {
    points.push_back(sighting.point);
    areas.push_back(sighting.width * spacing / 4);
  }
  charges.conservativeResize(std::ssize(points));
  if (!areas.empty()) {
    charges.tail(areas.size()) =
        source_residuals(network, problem, region, std::span(points).subspan(count))
            .cwiseProduct(Vector::Map(areas.data(), std::ssize(areas)));
  }

  std::vector<double> depths;
  depths.reserve(points.size());
  for (const Point point : points) depths.push_back(-region.domain().nearest(point).height);
  Effect effect{.total = charges.sum()};
  for (std::size_t i = 0; i < count; i += 3) {
    double value = 0;
    double slope = 0;
    for (Index j = 0; j < charges.size(); ++j) {
      const double squared = std::norm(points[i] - points[j]) + cell / 4;
      value += charges[j] * std::log1p(4 * depths[i] * depths[j] / squared) / (4 * kPi);
      slope += charges[j] / (kPi * std::sqrt(squared));
    }
    if (value > effect.value) effect.worst = points[i];
    effect.value = std::max(effect.value, value);
    effect.slope = std::max(effect.slope, slope);
  }
  return effect;
}

// The rise in u for each unit of total source, where some edges let none of it out.
double resistance(const MixedProblem& problem, const Region& region) {
  const Domain& domain = region.domain();
  double conductance = 0;
  bool all_fixed = true;
  for (const MixedProblem::Stretch& stretch : problem.stretches()) {
    const double span = stretch.side.end - stretch.side.begin;
    all_fixed &= stretch.beta == 0;
    if (stretch.alpha == 0) continue;
    conductance +=
        1 / (std::log1p(domain.perimeter() / span) / kPi + stretch.beta / (stretch.alpha * span));
  }
  if (all_fixed) return 0;
  return domain.diameter() * domain.diameter() / (2 * region.area()) +
         (conductance > 0 ? 1 / conductance : 0);
}

// An even scan of the stretch with the survey's witnesses on it, in the order of travel.
std::vector<Place> check_places(const Domain& domain, const MixedProblem& problem,
                                const MixedProblem::Stretch& stretch, const Survey& survey) {
  const double span = stretch.side.end - stretch.side.begin;
  const int count = 4 + static_cast<int>(Survey::kScanPoints * span / domain.perimeter());
  std::vector<Place> places(count);
  for (int k = 0; k < count; ++k)
    places[k] = domain.loops()[stretch.loop].at(stretch.side.begin + (k + 0.5) * span / count);
  for (const Survey::Witness& witness : survey.witnesses) {
    if (&problem.stretch_at(witness.place) == &stretch) places.push_back(witness.place);
  }
  std::ranges::sort(places, {}, &Place::s);
  return places;
}

}  // namespace

Audit audit(const RbfNetwork& network, const MixedProblem& problem, const Region& region) {
  const Domain& domain = region.domain();
  Audit result;
  Effect boundary;
  double leak = 0;
  std::map<const Expression*, Survey> surveys;
  for (const MixedProblem::Stretch& stretch : problem.stretches()) {
    const Expression& data = stretch.data;
    if (!surveys.contains(&data)) surveys[&data] = survey(domain, data);
    const std::vector<Place> places = check_places(domain, problem, stretch, surveys[&data]);
    const Index count = std::ssize(places);
    Vector ends(count + 1);  // Of the part of the stretch that each place stands for.
    ends[0] = stretch.side.begin;
    for (Index k = 1; k < count; ++k) ends[k] = (places[k - 1].s + places[k].s) / 2;
    ends[count] = stretch.side.end;
    const Vector lengths = ends.tail(count) - ends.head(count);
    const std::vector<Point> points = points_of(places);
    const Vector values = network.evaluate({.points = points}).values;
    const Vector flux =
        network.evaluate({.points = points, .directions = normals_of(places)}).values;
    Vector residual = stretch.alpha * values + stretch.beta * flux;
    for (Index k = 0; k < count; ++k) residual[k] -= problem.value_at(places[k]);

    result.value_size = std::max(result.value_size, values.cwiseAbs().maxCoeff());
    result.slope_size = std::max(result.slope_size, flux.cwiseAbs().maxCoeff());
    result.boundary_mean += lengths.dot(values) / domain.perimeter();
    Index worst = 0;
    const double largest = residual.cwiseAbs().maxCoeff(&worst) + surveys[&data].unresolved;
    if (stretch.beta != 0) {
      leak += lengths.dot(residual.cwiseAbs()) + lengths.sum() * surveys[&data].unresolved;
      boundary.slope = std::max(boundary.slope, largest);
      continue;
    }
    if (largest > boundary.value) boundary.worst = points[worst];
    boundary.value = std::max(boundary.value, largest);
    const double tangential =
        (residual.tail(count - 1) - residual.head(count - 1))
            .cwiseQuotient(lengths.head(count - 1).cwiseMax(domain.resolution()))
            .lpNorm<Eigen::Infinity>();
    boundary.slope = std::max(boundary.slope, tangential + largest / region.inradius());
  }
  const Effect interior = interior_effect(network, problem, region);
  const double drift = (interior.total + leak) * resistance(problem, region);
  result.value_error = boundary.value + kPeakAllowance * interior.value + drift;
  result.slope_error =
      kPeakAllowance * (boundary.slope + interior.slope) + drift / region.inradius();
  result.worst_point = boundary.value > interior.value ? boundary.worst : interior.worst;
  result.value_size =
      std::max(result.value_size,
               column_sizes(network.evaluate({.points = region.lattice().points}).values)[0]);
  return result;
}

}  // namespace dtn

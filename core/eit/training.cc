#include "core/eit/training.h"

#include "core/eit/contacts.h"
#include "core/geometry/locate.h"
#include "core/stopwatch.h"

namespace dtn {
namespace {

// The rest of the tolerance is left for the electrodes' own functions and for inclusions.
constexpr double kLeakShare = 0.2;
// Each round costs a whole body, and the late ones gain little.
constexpr int kMaxRounds = 5;

// At a vertex under an electrode, the rest has to cancel the logarithm's own terms rⁿ ln r. Where
// an electrode ends on a corner, the mixed conditions halve the exponents.
std::vector<Singularity> singularities_of(const Domain& domain,
                                          std::span<const Footprint> electrodes) {
  std::vector<Singularity> all = find_singularities(domain, {});
  for (Singularity& one : all) {
    one.may_jump = false;
    const double length = domain.loops()[one.place.loop].length();
    for (const auto& [loop, begin, end] : electrodes) {
      const double beyond =
          std::abs(std::remainder(one.place.s - (begin + end) / 2, length)) - (end - begin) / 2;
      if (!one.sharp || loop != one.place.loop || begin == end || beyond > 1e-11 * length) continue;
      one.extra_exponents = {1};
      if (beyond > -1e-11 * length) one.extra_exponents = {1, one.alpha() / 2, 3 * one.alpha() / 2};
    }
  }
  return all;
}

// Each row is weighted by the length that it stands for, which makes it a current.
Operator::Model factorise(Refinement& refinement, const Plan& plan, const Domain& domain) {
  Operator::Model model{.sources = plan.sources, .collocation = plan.collocation};
  const std::vector<Place>& points = model.collocation.points;
  const std::vector<Point> where = points_of(points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double before = length(where[i] - where[(i + points.size() - 1) % points.size()]);
    const double after = length(where[(i + 1) % points.size()] - where[i]);
    model.collocation.weights[static_cast<Index>(i)] = std::min({before, after, domain.diameter()});
  }
  Matrix system = model.collocation.weights.asDiagonal() *
                  plan.sources.rows({.points = where, .directions = normals_of(points)});
  Vector sizes = system.colwise().norm();
  sizes[0] = 1;  // The constant has no flux.
  model.factors = refinement.factorise(std::move(system), sizes);
  return model;
}

// The densities range from that of an ideal contact to an even one.
Grade grade_of(const Body& body) {
  const Collocation& collocation = body.model().collocation;
  Grade grade{.blame = Vector::Zero(std::ssize(collocation.patches))};
  ComplexVector widths(body.electrode_count());
  for (Index l = 0; const Footprint& electrode : body.electrodes()) widths[l++] = electrode.width();
  for (const auto& [model, share] : {std::pair(ElectrodeModel::kComplete, 0.0),
                                     {ElectrodeModel::kComplete, 0.1},
                                     {ElectrodeModel::kGap, 0.0}}) {
    const Matrix densities = Contacts(body, model, share * widths, false)
                                 .from_patterns.topRows(body.layer().size())
                                 .real();
    const Matrix leaks = product(body.leaks(), densities).cwiseAbs();
    grade.accuracy = std::max(grade.accuracy, leaks.colwise().sum().maxCoeff());
    // Some dozens of points share each leak, so each takes more than its own part of the blame.
    grade.blame = grade.blame.cwiseMax(50 * collocation.patch_maxima(leaks).rowwise().maxCoeff());
  }
  grade.blame *= std::max(1.0, grade.accuracy / grade.blame.maxCoeff());
  return grade;
}

}  // namespace

TrainedBody train_body(const std::shared_ptr<const Domain>& domain,
                       const std::vector<Footprint>& electrodes, int parts,
                       std::span<const Place> nodes, double tolerance,
                       const ProgressCallback& progress) {
  const Stopwatch stopwatch;
  Refinement refinement(*domain, kLeakShare * tolerance, kMaxSources, kMaxRounds, progress);
  TrainedBody best;
  best.report.stop =
      refinement.run(singularities_of(*domain, electrodes), nodes, [&](const Plan& plan) {
        const Body body(domain, electrodes, parts, factorise(refinement, plan, *domain));
        Grade grade = grade_of(body);

        if (refinement.improves(grade.accuracy)) {
          Index worst = 0;
          grade.blame.maxCoeff(&worst);
          best.model = body.model();
          best.report.value_error = best.report.flux_error = grade.accuracy;
          best.report.worst_point = domain->to_user(plan.collocation.patches[worst].middle.point);
        }
        return grade;
      });
  best.report.rounds = refinement.rounds();
  best.report.seconds = stopwatch.seconds();
  return best;
}

}  // namespace dtn

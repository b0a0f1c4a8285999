#include "core/eit/boundary/training.h"

#include "core/eit/boundary/contacts.h"
#include "core/eit/boundary/resolution.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/stopwatch.h"

namespace dtn {
namespace {

// The rest of the tolerance is left for the electrodes' own functions and for inclusions.
constexpr double kResidualShare = 0.2;
// Each round costs a whole body, and the late ones gain little.
constexpr int kTrainingRounds = 5;
// Single functions of an electrode can be too fine for the sources. Their strengths must still be
// small enough to cancel each other in a smooth density without losing its digits.
constexpr double kRidge = 1e-9;
// Relative to a piece's length: well inside its finest pole.
constexpr double kInnermost = 1.5e-9;
// Under an electrode, a corner that turns by less needs no cluster.
constexpr double kSharpTurn = 0.6;

// At a vertex under an electrode, the rest has to cancel the logarithm's own terms rⁿ ln r. Where
// an electrode ends on a corner, the mixed conditions halve the exponents. Where it ends nearby,
// the rest is singular at that end's mirror image.
void adapt_to_electrodes(const Domain& domain, std::span<const Footprint> electrodes,
                         std::span<const ElectrodePiece> pieces, Singularity& corner,
                         std::vector<Detail>& details) {
  const auto& [loop, s, point, normal] = corner.place;
  const double lap = domain.loops()[loop].length();
  const auto offset = [&](double other) { return std::remainder(other - corner.place.s, lap); };
  const auto is_here = [&](double other) { return std::abs(offset(other)) <= 1e-11 * lap; };
  double innermost = kInfinity;
  for (const auto& [number, begin, end] : pieces) {
    const Footprint& electrode = electrodes[number];
    if (electrode.loop != loop || begin == end || !(is_here(begin) || is_here(end))) continue;
    const bool ends_here = is_here(electrode.begin) || is_here(electrode.end);
    corner.extra_exponents = {1};
    if (ends_here) corner.extra_exponents = {1, corner.alpha() / 2, 3 * corner.alpha() / 2};
    if (ends_here || std::abs(corner.turn) > kSharpTurn)
      innermost = std::min(innermost, kInnermost * (end - begin));
  }
  const double opening = kPi - corner.turn;
  for (const Footprint& electrode : electrodes) {
    for (const double end : {electrode.begin, electrode.end}) {
      const double distance = std::abs(offset(end));
      if (electrode.loop != loop || is_here(end) || distance > corner.scale) continue;
      if (distance < corner.scale / 20) innermost = std::min(innermost, distance / 10);
      if (opening > 2 * kPi / 3) continue;
      const double projection = s - offset(end) * std::max(0.0, std::cos(opening));
      details.push_back(
          {loop, projection, projection, distance * std::sin(opening) / kSpacingsPerDepth});
    }
  }
  if (std::isfinite(innermost)) corner.innermost = std::max(innermost, 1e-13 * lap);
}

// The densities range from that of an ideal contact to an even one.
FitEstimate estimate_of(const ElectrodeOperator& op) {
  const Collocation& collocation = op.model().collocation;
  FitEstimate estimate{.indicators = Vector::Zero(std::ssize(collocation.patches))};
  ComplexVector widths(op.electrode_count());
  for (Index l = 0; const Footprint& electrode : op.electrodes()) widths[l++] = electrode.width();
  for (const auto& [model, share] : {std::pair(ElectrodeModel::kComplete, 0.0),
                                     {ElectrodeModel::kComplete, 0.1},
                                     {ElectrodeModel::kGap, 0.0}}) {
    const Matrix densities =
        Contacts(op, model, share * widths, false).from_patterns.topRows(op.layer().size()).real();
    const Matrix flux_residuals = product(op.flux_residuals(), densities).cwiseAbs();
    estimate.accuracy = std::max(estimate.accuracy, flux_residuals.colwise().sum().maxCoeff());
    // Some dozens of points share each residual, so each takes more than its own part as its
    // indicator.
    estimate.indicators = estimate.indicators.cwiseMax(
        50 * collocation.patch_maxima(flux_residuals).rowwise().maxCoeff());
  }
  estimate.indicators *= std::max(1.0, estimate.accuracy / estimate.indicators.maxCoeff());
  return estimate;
}

}  // namespace

BoundaryCondition insulated_boundary() {
  return {.kind = BoundaryCondition::Kind::kNeumann, .ridge = kRidge};
}

TrainedElectrodes train_electrodes(const std::shared_ptr<const Domain>& domain,
                                   const std::vector<Footprint>& electrodes, int parts,
                                   std::span<const Place> nodes, std::vector<Detail> details,
                                   std::optional<double> tolerance,
                                   const ProgressCallback& progress) {
  const Stopwatch stopwatch;
  const std::vector<ElectrodePiece> pieces = cut_electrodes(*domain, electrodes, parts, details);
  PlacementTask task{.domain = *domain,
                     .condition = insulated_boundary(),
                     .singularities = find_singularities(*domain, {}),
                     .nodes = nodes,
                     .details = std::move(details),
                     .tolerance = kResidualShare * tolerance.value_or(kDefaultVoltageTolerance),
                     .max_rounds = kTrainingRounds};
  for (Singularity& one : task.singularities) {
    one.may_jump = false;
    if (one.sharp) adapt_to_electrodes(*domain, electrodes, pieces, one, task.details);
  }
  TrainedElectrodes best;
  const auto judge = [&](BoundaryFit fit) {
    const ElectrodeOperator op(domain, electrodes, pieces, std::move(fit));
    FitEstimate estimate = estimate_of(op);
    if (best.report.rounds++ == 0 || estimate.accuracy < best.report.value_error) {
      Index worst = 0;
      estimate.indicators.maxCoeff(&worst);
      best.model = op.model();
      best.report.value_error = best.report.flux_error = estimate.accuracy;
      best.report.worst_point = domain->to_user(best.model.collocation.patches[worst].middle.point);
    }
    return estimate;
  };
  best.report.stop = place_sources(task, judge, progress);
  if (best.report.value_error > tolerance.value_or(kInfinity)) {
    throw Error(Fault::kAccuracy,
                "training reached {:.1e} for voltages, short of the tolerance {:g}. The fit is "
                "worst near {}; ask for a looser tolerance, or {}",
                best.report.value_error, *tolerance, to_string(best.report.worst_point),
                kShapeAdvice);
  }
  best.report.seconds = stopwatch.seconds();
  return best;
}

}  // namespace dtn

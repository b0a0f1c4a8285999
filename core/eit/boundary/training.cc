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
// Late rounds gain little.
constexpr int kScreenedRounds = 7;
constexpr int kMostOperators = 5;
constexpr Index kMostForCheapSolves = 600;
// An ideal contact leaves up to about this many times the residual of an even density.
constexpr double kIdealOverEven = 4;
// Single functions of an electrode can be too fine for the sources. Their strengths must still be
// small enough to cancel each other in a smooth density without losing its digits.
constexpr double kRidge = 1e-9;
// Strengths are kept for each function of the electrodes, and of the inclusions.
constexpr Index kMostStrengths = 60'000'000;
constexpr Index kFunctionsOfInclusions = 2400;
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

void include_residuals(const Insulation& insulation, const Matrix& residuals,
                       FitEstimate& estimate) {
  estimate.accuracy = std::max(estimate.accuracy, residuals.colwise().sum().maxCoeff());
  // Some dozens of points share each residual, so each takes more than its own part as its
  // indicator.
  estimate.indicators = estimate.indicators.cwiseMax(
      50 * insulation.model().collocation.patch_maxima(residuals).rowwise().maxCoeff());
}

// For even densities, which are known without an operator.
FitEstimate estimate_of_even(const Insulation& insulation) {
  const ElectrodeLayer& layer = insulation.layer();
  std::vector<Index> firsts;
  for (std::size_t piece = 0; piece < layer.elements().size(); ++piece)
    firsts.push_back(layer.start(piece));
  const Matrix densities = product(layer.even_densities()(firsts, Eigen::all),
                                   unit_patterns(std::ssize(layer.electrodes())));
  FitEstimate estimate{.indicators =
                           Vector::Zero(std::ssize(insulation.model().collocation.patches))};
  include_residuals(insulation, insulation.flux_residuals(insulation.images_of(firsts), densities),
                    estimate);
  return estimate;
}

// The other extreme is an ideal contact. One between them is tried too, if solves are cheap.
void include_contacts(const ElectrodeOperator& op, FitEstimate& estimate) {
  ComplexVector widths(op.electrode_count());
  for (Index l = 0; const Footprint& electrode : op.electrodes()) widths[l++] = electrode.width();
  for (const double share : {0.0, 0.1}) {
    const Matrix densities = kept_densities(op, share * widths).real();
    include_residuals(op.insulation(), op.insulation().flux_residuals(op.images(), densities),
                      estimate);
    if (std::ssize(op.groups().kept) > kMostForCheapSolves) break;
  }
}

// An operator costs several times its fit, so none is built while even densities show that it would
// fall short, and are still gaining.
class Judge {
 public:
  // `screens` is whether even densities need the same sources as all others.
  Judge(std::shared_ptr<const ElectrodeLayer> layer, double tolerance, bool screens)
      : layer_(std::move(layer)), tolerance_(tolerance), screens_(screens) {}

  FitEstimate operator()(BoundaryFit fit) {
    ++best_.report.rounds;
    Insulation insulation(layer_, std::move(fit));
    FitEstimate estimate = estimate_of_even(insulation);
    const double likely = kIdealOverEven * estimate.accuracy;
    screens_ = screens_ && likely > tolerance_ && likely < 0.8 * last_likely_ &&
               best_.report.rounds <= kScreenedRounds;
    last_likely_ = likely;
    if (screens_) {
      best_fit_ = insulation.model();
      estimate = {likely, kIdealOverEven * estimate.indicators};
    } else {
      judge_fully(std::move(insulation), estimate);
    }
    estimate.indicators *= std::max(1.0, estimate.accuracy / estimate.indicators.maxCoeff());
    if (operators_ == kMostOperators) estimate.indicators.setZero();  // That ends the placement.
    return estimate;
  }

  TrainedElectrodes best() {
    if (best_.op) return best_;
    Insulation insulation(layer_, std::move(*best_fit_));
    FitEstimate estimate = estimate_of_even(insulation);
    operators_ = 0;
    judge_fully(std::move(insulation), estimate);
    return best_;
  }

 private:
  void judge_fully(Insulation insulation, FitEstimate& estimate) {
    best_.op = nullptr;  // The last is nearly always the best, and two would double the memory.
    const auto op = std::make_shared<const ElectrodeOperator>(std::move(insulation));
    include_contacts(*op, estimate);
    TrainingReport& report = best_.report;
    if (operators_++ > 0 && estimate.accuracy >= report.value_error) return;
    best_.op = op;
    best_fit_ = op->model();
    Index worst = 0;
    estimate.indicators.maxCoeff(&worst);
    report.value_error = report.flux_error = estimate.accuracy;
    report.worst_point = op->domain().to_user(op->model().collocation.patches[worst].middle.point);
  }

  std::shared_ptr<const ElectrodeLayer> layer_;
  double tolerance_;
  bool screens_;
  double last_likely_ = kInfinity;
  int operators_ = 0;
  std::optional<BoundaryFit> best_fit_;
  TrainedElectrodes best_;
};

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
  const Index functions =
      std::max(kFunctionsOfInclusions, std::ssize(pieces) * electrode_basis().size());
  PlacementTask task{.domain = *domain,
                     .condition = insulated_boundary(),
                     .singularities = find_singularities(*domain, {}),
                     .nodes = nodes,
                     .details = std::move(details),
                     .tolerance = kResidualShare * tolerance.value_or(kDefaultVoltageTolerance),
                     .max_sources = kMostStrengths / functions};
  bool screens = true;
  for (Singularity& one : task.singularities) {
    one.may_jump = false;
    if (one.sharp) adapt_to_electrodes(*domain, electrodes, pieces, one, task.details);
    screens &= one.extra_exponents.size() < 2;  // Even densities lack the halved exponents.
  }
  Judge judge(std::make_shared<const ElectrodeLayer>(domain, electrodes, pieces), task.tolerance,
              screens);
  const Stop stop = place_sources(task, std::ref(judge), progress);
  TrainedElectrodes best = judge.best();
  best.report.stop = stop;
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

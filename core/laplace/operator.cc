#include "core/laplace/operator.h"

#include "core/data/survey.h"
#include "core/error.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "core/laplace/boundary_rule.h"

namespace dtn {
namespace {

constexpr int kGaugePoints = 64;
constexpr Index kCaseBlock = 256;  // It bounds the working memory.
// Both are relative to ∮ |flux|. Data with six digits are compatible only to about the first.
constexpr double kNegligibleSurplus = 1e-6;
constexpr double kMostSurplusOfSamples = 0.05;

}  // namespace

void Fit::add(const Fit& other) {
  const Index copies = strengths.cols() / other.strengths.cols();
  strengths += other.strengths.replicate(1, copies);
  quality.misfit += other.quality.misfit.replicate(1, copies);
  quality.data_size += other.quality.data_size.replicate(copies, 1);
  quality.flux_size += other.quality.flux_size.replicate(copies, 1);
}

Operator::Operator(std::shared_ptr<const Domain> domain, BoundaryFit model)
    : domain_(std::move(domain)),
      model_(std::move(model)),
      influence_(model_.collocation, domain_->diameter(), drift_of(*domain_, model_)),
      scan_(*domain_, model_.collocation.patches),
      patch_scales_(model_.collocation.patch_maxima(model_.check_scales())) {
  if (model_.condition.floating) {
    const BoundaryRule rule = boundary_rule(*this);
    means_ = model_.integrals({points_of(rule.places)}, rule.mean_weights()).transpose();
  }
  gauge_rows_ = make_gauge();
}

Matrix Operator::make_gauge() const {
  std::vector<Place> places =
      even_nodes(*domain_, kGaugePoints + 2 * static_cast<int>(domain_->loops().size()));
  std::erase_if(places, [&](const Place& place) {
    return !influence_.sharp_points().derivative_promised(place.point);
  });
  const std::vector<Point> points = points_of(places);
  Matrix flux = rows({points, normals_of(places)});
  if (model_.condition.all_held()) return flux;
  return (Matrix(2 * flux.rows(), flux.cols()) << flux, rows({points})).finished();
}

Fit Operator::fit(const BoundaryFunction& data) const {
  Fit result = fit_values(data(model_.collocation.points), data(model_.collocation.checks));
  const Matrix scanned = data(scan_.places());
  Quality& quality = result.quality;
  quality.misfit = quality.misfit.cwiseMax(patch_scales_.asDiagonal() * scan_.roughness(scanned));
  if (model_.condition.all_held())
    quality.data_size = quality.data_size.cwiseMax(column_sizes(scanned));
  return result;
}

Fit Operator::fit(const Interpolation& samples, const MatrixView& values) const {
  const Collocation& collocation = model_.collocation;
  const SparseRows to_points = samples.weights(collocation.points);
  const SparseRows to_checks = samples.weights(collocation.checks);
  const SparseRows interpolation_errors =
      model_.check_scales().asDiagonal() * samples.interpolation_errors(collocation.checks);
  const Index cases = values.cols();
  Fit result{.strengths = Matrix(model_.sources.size(), cases),
             .quality = {Matrix(collocation.patches.size(), cases), Vector(cases), Vector(cases)}};
  for (Index first = 0; first < cases; first += kCaseBlock) {
    const Index count = std::min(kCaseBlock, cases - first);
    const MatrixView block = values.middleCols(first, count);
    const auto [strengths, quality] = fit_values(to_points * block, to_checks * block);
    result.strengths.middleCols(first, count) = strengths;
    result.quality.misfit.middleCols(first, count) =
        quality.misfit + collocation.patch_maxima(interpolation_errors * block);
    result.quality.data_size.segment(first, count) = quality.data_size;
    result.quality.flux_size.segment(first, count) = quality.flux_size;
  }
  const std::vector<Index> unchecked = crowded(samples);
  std::vector<Place> places;
  places.reserve(unchecked.size());
  for (const Index i : unchecked) places.push_back(samples.nodes()[i]);
  recheck(result, 0, places, values(unchecked, Eigen::all));
  return result;
}

Index Operator::patch_at(const Place& place) const {
  const std::vector<Patch>& patches = model_.collocation.patches;
  const auto on_loop = std::ranges::equal_range(
      patches, place.loop, {}, [](const Patch& patch) { return patch.middle.loop; });
  const double start = on_loop.front().begin;
  const double s = start + std::max(0.0, domain_->loops()[place.loop].wrapped(place.s - start));
  return std::ranges::upper_bound(on_loop, s, {}, &Patch::begin) - patches.begin() - 1;
}

// A sample on a corner is left out, since it cannot tell on which side of a jump it lies.
std::vector<Index> Operator::crowded(const Interpolation& samples) const {
  const Collocation& collocation = model_.collocation;
  std::vector<std::vector<Index>> on_patch(collocation.patches.size());
  for (Index i = 0; const Place& sample : samples.nodes())
    on_patch[patch_at(sample)].push_back(i++);
  std::vector<Index> found;
  for (std::size_t p = 0; p < on_patch.size(); ++p) {
    if (std::ssize(on_patch[p]) <= collocation.patches[p].checks) continue;
    std::ranges::copy_if(on_patch[p], std::back_inserter(found), [&](Index i) {
      return !samples.ignores(i) && corner_at(*domain_, samples.nodes()[i]) == nullptr;
    });
  }
  return found;
}

void Operator::recheck(Fit& fit, Index of_case, const Survey& survey) const {
  std::vector<Place> places;
  Vector values(survey.witnesses.size());
  for (const Survey::Witness& witness : survey.witnesses) {
    values[std::ssize(places)] = witness.value;
    places.push_back(witness.place);
  }
  recheck(fit, of_case, places, values);
}

void Operator::recheck(Fit& fit, Index first_case, std::span<const Place> places,
                       const MatrixView& values) const {
  if (places.empty()) return;
  const std::vector<Patch>& patches = model_.collocation.patches;
  std::vector<Index> owners;
  Vector gaps(places.size());
  for (const Place& place : places) {
    owners.push_back(patch_at(place));
    gaps[std::ssize(owners) - 1] = patches[owners.back()].check_gap();
  }
  const auto [targets, scales] = model_.condition.rows(places, gaps);
  const MatrixView strengths = fit.strengths.middleCols(first_case, values.cols());
  Matrix residual = model_.field(targets, strengths) - scales.asDiagonal() * values;
  if (model_.condition.floating) residual += scales * strengths.row(0);
  auto misfit = fit.quality.misfit.middleCols(first_case, values.cols());
  for (Index i = 0; i < residual.rows(); ++i)
    misfit.row(owners[i]) = misfit.row(owners[i]).cwiseMax(residual.row(i).cwiseAbs());
}

Fit Operator::fit_values(Matrix at_points, const Matrix& at_checks) const {
  Matrix strengths = model_.strengths(std::move(at_points));
  const Matrix scaled = model_.check_scales().asDiagonal() * at_checks;
  Quality quality = assess(model_.at_checks(strengths) - scaled, column_sizes(scaled),
                           product(gauge_rows_, strengths));
  return {.strengths = std::move(strengths), .quality = std::move(quality)};
}

Quality Operator::assess(const MatrixView& residual, Vector data_size,
                         const MatrixView& gauge) const {
  const Index fluxes = model_.condition.all_held() ? gauge.rows() : gauge.rows() / 2;
  // Data that are all surplus leave a solution of nothing but rounding.
  if (fluxes < gauge.rows()) {
    if (!model_.condition.floating) data_size.setZero();
    data_size = data_size.cwiseMax(column_sizes(gauge.bottomRows(fluxes)));
  }
  Matrix misfit = model_.collocation.patch_maxima(residual);
  // Even a perfect fit is rounded. A large constant in the solution adds nothing to a flux.
  if (fluxes == gauge.rows()) {
    misfit.rowwise() += 2 * kEpsilon * data_size.transpose();
  } else {
    const Vector flux = column_sizes(gauge.topRows(fluxes));
    for (Index p = 0; const Patch& patch : model_.collocation.patches) {
      const double robin = model_.condition.robin_at(patch.middle);
      const Vector sizes =
          robin == kHeld ? data_size : patch_scales_[p] * (robin * data_size + flux);
      misfit.row(p++) += 2 * kEpsilon * sizes.transpose();
    }
  }
  Vector flux_size = column_sizes(gauge.topRows(fluxes)).cwiseMax(data_size / domain_->diameter());
  return {.misfit = std::move(misfit),
          .data_size = std::move(data_size),
          .flux_size = std::move(flux_size)};
}

Vector Operator::leaked_currents(const Quality& quality) const {
  Vector checks(quality.misfit.rows());
  for (Index p = 0; const Patch& patch : model_.collocation.patches)
    checks[p++] = model_.condition.robin_at(patch.middle) == kHeld ? 0 : patch.checks;
  return transposed_product(quality.misfit, checks);
}

// The constant's strength is then the mean flux that the sources cannot carry.
void Operator::require_compatible(const Fit& fit, bool sampled) const {
  if (!model_.condition.floating) return;
  const Vector currents = model_.at_checks(fit.strengths).cwiseAbs().colwise().sum();
  Vector lost = kPeakAllowance * leaked_currents(fit.quality);
  if (sampled) lost = lost.cwiseMin(kMostSurplusOfSamples * currents);
  for (Index j = 0; j < lost.size(); ++j) {
    const double surplus = fit.strengths(0, j) * domain_->perimeter();
    const double negligible = kNegligibleSurplus * std::max(currents[j], fit.quality.data_size[j]);
    if (std::abs(surplus) <= lost[j] + negligible) continue;
    throw Error(Fault::kData,
                "{} pure Neumann problem has no solution: the flux, less any source, totals {:.6g} "
                "rather than 0; balance it, or fix u on an edge",
                lost.size() > 1 ? fmt::format("in case {}, this", j + 1) : "this", surplus);
  }
}

bool Operator::is_sharp(Point point) const {
  const SharpPoint* sharp = influence_.sharp_points().nearest(point);
  return sharp != nullptr &&
         length(point - sharp->point) <= domain_->resolution() + 1e-12 * domain_->diameter();
}

Matrix Operator::rows(const Targets& targets) const {
  Matrix result = model_.sources.rows(targets);
  if (model_.condition.floating && !targets.derivative()) result.rowwise() -= means_.row(0);
  for (Index i = 0; targets.derivative() && i < targets.size(); ++i) {
    if (is_sharp(targets.points[i])) result.row(i).setConstant(kNaN);
  }
  return result;
}

Answer Operator::evaluate(const Fit& fit, const Targets& targets) const {
  Answer answer{.values = model_.field(targets, fit.strengths),
                .errors = influence_.errors(targets, fit.quality.misfit)};
  if (model_.condition.floating && !targets.derivative())
    answer.values.rowwise() -= product(means_, fit.strengths).row(0);
  for (Index i = 0; targets.derivative() && i < targets.size(); ++i) {
    if (!is_sharp(targets.points[i])) continue;
    answer.values.row(i).setConstant(kNaN);
    answer.errors.row(i).setConstant(kNaN);
  }
  return answer;
}

Vector Operator::accuracy(const Quality& quality, const Targets& targets,
                          const Answer& answer) const {
  constexpr double kTiny = std::numeric_limits<double>::min();  // Zero data have zero error.
  if (!targets.derivative()) {
    return column_sizes(answer.errors).array() / quality.data_size.array().max(kTiny);
  }
  std::vector<Index> promised;
  for (Index i = 0; i < targets.size(); ++i) {
    if (influence_.sharp_points().derivative_promised(targets.points[i])) promised.push_back(i);
  }
  const Vector size = quality.flux_size.cwiseMax(column_sizes(answer.values(promised, Eigen::all)));
  return column_sizes(answer.errors(promised, Eigen::all)).array() /
         (kFluxAllowance * size.array().max(kTiny));
}

std::size_t Operator::bytes() const {
  return model_.bytes() + influence_.bytes() + bytes_of(gauge_rows_) +
         scan_.places().size() * sizeof(Place);
}

}  // namespace dtn

#include "core/laplace/operator.h"

#include "core/data/survey.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "core/laplace/influence.h"

namespace dtn {
namespace {

constexpr int kGaugePoints = 64;
constexpr Index kCaseBlock = 256;

Matrix make_gauge(const Domain& domain, const BoundaryFit& model) {
  std::vector<Place> places =
      even_nodes(domain, kGaugePoints + 4 * static_cast<int>(domain.loops().size()));
  std::erase_if(places, [&](const Place& place) {
    return !derivative_promised(model.collocation, place.point);
  });
  return model.sources.rows({.points = points_of(places), .directions = normals_of(places)});
}

Index patch_at(const Domain& domain, std::span<const Patch> patches, const Place& place) {
  const auto on_loop = std::ranges::equal_range(
      patches, place.loop, {}, [](const Patch& patch) { return patch.middle.loop; });
  const double start = on_loop.front().begin;
  const double s = start + std::max(0.0, domain.loops()[place.loop].wrapped(place.s - start));
  return std::ranges::upper_bound(on_loop, s, {}, &Patch::begin) - patches.begin() - 1;
}

}  // namespace

Quality assess_in_blocks(Index cases, const std::function<Quality(Index, Index)>& block) {
  Quality all = block(0, std::min(kCaseBlock, cases));
  all.misfit.conservativeResize(Eigen::NoChange, cases);
  all.data_size.conservativeResize(cases);
  all.flux_size.conservativeResize(cases);
  for (Index first = kCaseBlock; first < cases; first += kCaseBlock) {
    const Index count = std::min(kCaseBlock, cases - first);
    const Quality part = block(first, count);
    all.misfit.middleCols(first, count) = part.misfit;
    all.data_size.segment(first, count) = part.data_size;
    all.flux_size.segment(first, count) = part.flux_size;
  }
  return all;
}

Operator::Operator(std::shared_ptr<const Domain> domain, BoundaryFit model)
    : domain_(std::move(domain)),
      model_(std::move(model)),
      check_rows_(model_.sources.rows({.points = points_of(model_.collocation.checks)})),
      gauge_rows_(make_gauge(*domain_, model_)),
      scan_(*domain_, model_.collocation.patches) {}

Fit Operator::fit(const BoundaryFunction& data) const {
  Fit result = fit_values(data(model_.collocation.points), data(model_.collocation.checks));
  const Matrix scanned = data(scan_.places());
  result.quality.misfit = result.quality.misfit.cwiseMax(scan_.roughness(scanned));
  result.quality.data_size = result.quality.data_size.cwiseMax(column_sizes(scanned));
  return result;
}

Fit Operator::fit(const Interpolation& samples, const MatrixView& values) const {
  const Collocation& collocation = model_.collocation;
  const SparseRows to_points = samples.weights(collocation.points);
  const SparseRows to_checks = samples.weights(collocation.checks);
  const SparseRows interpolation_errors = samples.interpolation_errors(collocation.checks);
  Matrix strengths(model_.sources.size(), values.cols());
  Quality quality = assess_in_blocks(values.cols(), [&](Index first, Index count) {
    const MatrixView block = values.middleCols(first, count);
    Fit part = fit_values(to_points * block, to_checks * block);
    part.quality.misfit += collocation.patch_maxima(interpolation_errors * block);
    strengths.middleCols(first, count) = part.strengths;
    return part.quality;
  });
  Fit result{.strengths = std::move(strengths), .quality = std::move(quality)};
  const std::vector<Index> unchecked = crowded(samples.nodes());
  std::vector<Place> places;
  places.reserve(unchecked.size());
  for (const Index i : unchecked) places.push_back(samples.nodes()[i]);
  recheck(result, 0, places, values(unchecked, Eigen::all));
  return result;
}

// A sample on a corner is left out, since it cannot tell on which side of a jump it lies.
std::vector<Index> Operator::crowded(std::span<const Place> samples) const {
  const Collocation& collocation = model_.collocation;
  std::vector<std::vector<Index>> on_patch(collocation.patches.size());
  for (Index i = 0; const Place& sample : samples)
    on_patch[patch_at(*domain_, collocation.patches, sample)].push_back(i++);
  std::vector<Index> found;
  for (std::size_t p = 0; p < on_patch.size(); ++p) {
    if (std::ssize(on_patch[p]) <= collocation.patches[p].checks) continue;
    std::ranges::copy_if(on_patch[p], std::back_inserter(found),
                         [&](Index i) { return corner_at(*domain_, samples[i]) == nullptr; });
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
  const std::vector<Point> points = points_of(places);
  const Targets targets{.points = points};
  auto misfit = fit.quality.misfit.middleCols(first_case, values.cols());
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    const Targets block = targets.block(first);
    const Matrix residual =
        product(rows(block), fit.strengths.middleCols(first_case, values.cols())) -
        values.middleRows(first, block.size());
    for (Index i = 0; i < block.size(); ++i) {
      auto largest = misfit.row(patch_at(*domain_, model_.collocation.patches, places[first + i]));
      largest = largest.cwiseMax(residual.row(i).cwiseAbs());
    }
  }
}

Fit Operator::fit_values(Matrix at_points, const Matrix& at_checks) const {
  Matrix strengths = model_.strengths(std::move(at_points));
  Quality quality = assess(product(check_rows_, strengths) - at_checks, column_sizes(at_checks),
                           product(gauge_rows_, strengths));
  return {.strengths = std::move(strengths), .quality = std::move(quality)};
}

Quality Operator::assess(const MatrixView& residual, Vector data_size,
                         const MatrixView& gauge_flux) const {
  Matrix misfit = model_.collocation.patch_maxima(residual);
  misfit.rowwise() += 2 * kEpsilon * data_size.transpose();  // Even a perfect fit is rounded.
  Vector flux_size = column_sizes(gauge_flux).cwiseMax(data_size / domain_->diameter());
  return {.misfit = std::move(misfit),
          .data_size = std::move(data_size),
          .flux_size = std::move(flux_size)};
}

Matrix Operator::rows(const Targets& targets) const {
  Matrix result = model_.sources.rows(targets);
  if (!targets.derivative()) return result;
  const double rounding = domain_->resolution() + 1e-12 * domain_->diameter();
  for (const SharpPoint& sharp : model_.collocation.sharp_points) {
    for (Index i = 0; i < targets.size(); ++i) {
      if (std::norm(targets.points[i] - sharp.point) <= rounding * rounding) {
        result.row(i).setConstant(kNaN);
      }
    }
  }
  return result;
}

Answer Operator::evaluate(const Fit& fit, const Targets& targets,
                          const Checkpoint& checkpoint) const {
  const Index cases = fit.strengths.cols();
  Answer answer{.values = Matrix(targets.size(), cases), .errors = Matrix(targets.size(), cases)};
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    if (checkpoint) checkpoint();
    const Targets block = targets.block(first);
    answer.values.middleRows(first, block.size()) = product(rows(block), fit.strengths);
    answer.errors.middleRows(first, block.size()) =
        Influence(model_.collocation, domain_->diameter(), block).errors(fit.quality.misfit);
  }
  answer.errors = answer.values.array().isNaN().select(kNaN, answer.errors);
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
    if (derivative_promised(model_.collocation, targets.points[i])) promised.push_back(i);
  }
  const Vector size = quality.flux_size.cwiseMax(column_sizes(answer.values(promised, Eigen::all)));
  return column_sizes(answer.errors(promised, Eigen::all)).array() /
         (kFluxAllowance * size.array().max(kTiny));
}

std::size_t Operator::bytes() const {
  return model_.bytes() + bytes_of(check_rows_) + bytes_of(gauge_rows_) +
         scan_.places().size() * sizeof(Place);
}

}  // namespace dtn

#include "core/laplace/probes.h"

#include "core/geometry/locate.h"
#include "core/laplace/influence.h"

namespace dtn {
namespace {

constexpr Index kBuiltIn = 6;

Matrix built_in_probes(const Operator& op, std::span<const Place> places) {
  const Domain& domain = op.domain();
  Matrix values(places.size(), kBuiltIn);
  for (Index i = 0; const Place& place : places) {
    const Point z = 2.0 * (place.point - domain.bounds().center()) / domain.diameter();
    const double x = z.real();
    const double y = z.imag();
    const double level = std::cos(2.4 * place.loop);  // A different constant on each loop.
    const double robin = op.model().condition.robin_at(place);
    values.row(i) << x * x, y * y + x * y, x * x * y + x * y * y, std::cos(3 * x + 2 * y),
        std::sin(2 * x - 3 * y), level;
    values.row(i++) *= robin == kHeld ? 1 : robin + 2 / domain.diameter();
  }
  return values;
}

Fit fit_all(const Operator& op, const UserData& user) {
  const std::span<const Demand> demands = user.demands;
  const Index first_demand = kBuiltIn + std::ssize(user.surveys);
  const auto data = [&](std::span<const Place> places) {
    Matrix values(places.size(), first_demand + demands.size());
    values.leftCols(kBuiltIn) = built_in_probes(op, places);
    values.middleCols(kBuiltIn, std::ssize(user.surveys)) = user.expressions(places);
    for (Index j = first_demand; const Demand& demand : demands)
      values.col(j++) = demand.data(places);
    return values;
  };
  Fit fit = op.fit(data);
  for (Index j = kBuiltIn; const Survey& survey : user.surveys) op.recheck(fit, j++, survey);
  Quality& quality = fit.quality;
  // Behind a weak Robin edge, a probe that happens to carry no net current is far smaller than any
  // that does, and the drift would swamp it.
  if (!op.model().condition.all_held()) {
    for (Vector* sizes : {&quality.data_size, &quality.flux_size})
      sizes->head(kBuiltIn).setConstant(sizes->head(kBuiltIn).maxCoeff());
  }
  for (Index j = first_demand; const Demand& demand : demands) {
    // No refinement can get below the rounding of the data themselves.
    quality.misfit.col(j) = (quality.misfit.col(j).array() - 1e-12 * quality.data_size[j]).max(0);
    quality.data_size[j] = demand.size;
    quality.flux_size[j++] = demand.size / op.domain().diameter();
  }
  return fit;
}

// The size of each solution's gradient at the middle of each patch.
Matrix slopes_on_patches(const Operator& op, const MatrixView& strengths) {
  std::vector<Point> points;
  for (const Patch& patch : op.model().collocation.patches) points.push_back(patch.middle.point);
  const auto along = [&](Point direction) {
    const std::vector<Point> directions(points.size(), direction);
    return op.model().field({points, directions}, strengths);
  };
  return (along({1, 0}).cwiseAbs2() + along({0, 1}).cwiseAbs2()).cwiseSqrt();
}

struct FluxTargets {
  std::vector<Point> points;
  std::vector<Index> patches;
};

// The start and the middle of each patch, as far as flux is promised there.
FluxTargets flux_targets(const Operator& op) {
  const Collocation& collocation = op.model().collocation;
  FluxTargets targets;
  for (Index index = 0; const Patch& patch : collocation.patches) {
    const Loop& loop = op.domain().loops()[patch.middle.loop];
    for (const Point point : {patch.middle.point, loop.at(patch.begin).point}) {
      if (!op.influence().sharp_points().derivative_promised(point)) continue;
      targets.points.push_back(point);
      targets.patches.push_back(index);
    }
    ++index;
  }
  return targets;
}

}  // namespace

Verdict probe(const Operator& op, const UserData& user) {
  const Domain& domain = op.domain();
  const Collocation& collocation = op.model().collocation;
  auto [strengths, quality] = fit_all(op, user);
  Matrix slopes = Matrix::Zero(quality.misfit.rows(), quality.misfit.cols());
  const Index first = op.model().condition.all_held() ? kBuiltIn : 0;
  if (const Index count = kBuiltIn + std::ssize(user.surveys) - first; count > 0)
    slopes.middleCols(first, count) = slopes_on_patches(op, strengths.middleCols(first, count));
  // Points are rounded, and so steep data are noisy.
  quality.misfit = (quality.misfit - domain.resolution() / 4 * slopes).cwiseMax(0);
  // Beside a narrow feature or the end of a held edge, flux is far above its size elsewhere, and is
  // judged against itself.
  const Matrix discounts = (slopes * quality.flux_size.cwiseMax(1e-300).cwiseInverse().asDiagonal())
                               .cwiseMax(1)
                               .cwiseInverse();
  const Matrix of_data =
      quality.misfit * quality.data_size.cwiseMax(1e-300).cwiseInverse().asDiagonal();
  const Matrix of_flux =
      quality.misfit * quality.flux_size.cwiseMax(1e-300).cwiseInverse().asDiagonal();

  const Influence& influence = op.influence();
  const Vector value_errors = influence.largest_errors(of_data);
  const auto [points, patches] = flux_targets(op);
  const Targets targets{.points = points, .directions = points};  // Any direction will do.
  const Matrix discount = discounts(patches, Eigen::all);
  const Vector flux_errors =
      column_sizes(influence.errors(targets, of_flux).cwiseProduct(discount));
  const Matrix flux_gains = influence.gains(targets, discount);

  // A few neighbouring patches add up to each flux error, so each takes more than its own share.
  Matrix indicators =
      (kPeakAllowance * of_data)
          .cwiseMax(flux_gains.cwiseProduct(of_flux) * (2 * kPeakAllowance / kFluxAllowance));
  // Every patch adds to the drift. Those that add the most take the blame for all of it.
  for (Index j = 0; influence.drift().weights.size() > 0 && j < indicators.cols(); ++j) {
    const Vector shares = influence.drift().weights.cwiseProduct(of_data.col(j));
    const double error = std::max(value_errors[j], flux_errors[j] / kFluxAllowance);
    if (error > indicators.col(j).maxCoeff())
      indicators.col(j) = indicators.col(j).cwiseMax(shares * (error / shares.maxCoeff()));
  }
  Index worst = 0;
  indicators.leftCols(kBuiltIn).rowwise().maxCoeff().maxCoeff(&worst);
  // The user's coordinates are rounded, and no refinement can fit the noise that this leaves.
  for (Index j = kBuiltIn; j < indicators.cols(); ++j) {
    indicators.col(j) = (of_flux.col(j).array() > domain.resolution()).select(indicators.col(j), 0);
  }
  return {.value_error = value_errors.head(kBuiltIn).maxCoeff(),
          .flux_error = flux_errors.head(kBuiltIn).maxCoeff(),
          .worst = collocation.patches[worst].middle,
          .estimate = {.accuracy = std::max(value_errors.maxCoeff(),
                                            flux_errors.maxCoeff() / kFluxAllowance),
                       .indicators = indicators.rowwise().maxCoeff()}};
}

}  // namespace dtn

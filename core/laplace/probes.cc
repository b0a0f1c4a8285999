#include "core/laplace/probes.h"

#include "core/geometry/locate.h"
#include "core/laplace/influence.h"

namespace dtn {
namespace {

constexpr Index kBuiltIn = 6;

Matrix built_in_probes(const Domain& domain, std::span<const Place> places) {
  Matrix values(places.size(), kBuiltIn);
  for (Index i = 0; const Place& place : places) {
    const Point z = 2.0 * (place.point - domain.bounds().center()) / domain.diameter();
    const double x = z.real();
    const double y = z.imag();
    const double level = std::cos(2.4 * place.loop);  // A different constant on each loop.
    values.row(i++) << x * x, y * y + x * y, x * x * y + x * y * y, std::cos(3 * x + 2 * y),
        std::sin(2 * x - 3 * y), level;
  }
  return values;
}

Fit fit_all(const Operator& op, std::span<const Expression> expressions,
            std::span<const Survey> surveys, std::span<const Demand> demands) {
  const Index first_demand = kBuiltIn + std::ssize(expressions);
  const auto data = [&](std::span<const Place> places) {
    Matrix values(places.size(), first_demand + demands.size());
    values.leftCols(kBuiltIn) = built_in_probes(op.domain(), places);
    values.middleCols(kBuiltIn, std::ssize(expressions)) =
        tabulate(expressions, op.domain(), points_of(places));
    for (Index j = first_demand; const Demand& demand : demands)
      values.col(j++) = demand.data(places);
    return values;
  };
  Fit fit = op.fit(data);
  for (Index j = kBuiltIn; const Survey& survey : surveys) op.recheck(fit, j++, survey);
  Quality& quality = fit.quality;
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
    return product(op.model().sources.rows({.points = points, .directions = directions}),
                   strengths);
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
      if (!derivative_promised(collocation, point)) continue;
      targets.points.push_back(point);
      targets.patches.push_back(index);
    }
    ++index;
  }
  return targets;
}

}  // namespace

Verdict probe(const Operator& op, std::span<const Expression> expressions,
              std::span<const Survey> surveys, std::span<const Demand> demands) {
  const Domain& domain = op.domain();
  const Collocation& collocation = op.model().collocation;
  auto [strengths, quality] = fit_all(op, expressions, surveys, demands);
  Matrix slopes = Matrix::Zero(quality.misfit.rows(), quality.misfit.cols());
  if (const Index count = std::ssize(expressions); count > 0)
    slopes.middleCols(kBuiltIn, count) =
        slopes_on_patches(op, strengths.middleCols(kBuiltIn, count));
  // Points are rounded, and so steep data are noisy.
  quality.misfit = (quality.misfit - domain.resolution() / 4 * slopes).cwiseMax(0);
  // Beside a narrow feature, flux is far above its size elsewhere, and is judged against itself.
  const Matrix discounts = (slopes * quality.flux_size.cwiseMax(1e-300).cwiseInverse().asDiagonal())
                               .cwiseMax(1)
                               .cwiseInverse();
  const Matrix of_data =
      quality.misfit * quality.data_size.cwiseMax(1e-300).cwiseInverse().asDiagonal();
  const Matrix of_flux =
      quality.misfit * quality.flux_size.cwiseMax(1e-300).cwiseInverse().asDiagonal();

  const Vector value_errors = kPeakAllowance * column_sizes(of_data);
  Vector flux_errors = Vector::Zero(of_flux.cols());
  Matrix flux_gains = Matrix::Zero(of_flux.rows(), of_flux.cols());
  const auto [points, patches] = flux_targets(op);
  const Targets targets{.points = points, .directions = points};  // Any direction will do.
  for (Index first = 0; first < targets.size(); first += kTargetBlock) {
    const Influence influence(collocation, domain.diameter(), targets.block(first));
    const Matrix discount =
        discounts(std::span(patches).subspan(first, influence.kernel().rows()), Eigen::all);
    flux_errors =
        flux_errors.cwiseMax(column_sizes(influence.errors(of_flux).cwiseProduct(discount)));
    for (Index j = 0; j < flux_gains.cols(); ++j) {
      flux_gains.col(j) = flux_gains.col(j).cwiseMax(
          column_sizes(discount.col(j).asDiagonal() * influence.kernel()));
    }
  }

  // A few neighbouring patches add up to each flux error, so each takes more than its own share.
  Matrix indicators =
      (kPeakAllowance * of_data)
          .cwiseMax(flux_gains.cwiseProduct(of_flux) * (2 * kPeakAllowance / kFluxAllowance));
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

#include "core/eit/boundary/insulation.h"

#include <algorithm>

#include "core/eit/boundary/by_parts.h"

namespace dtn {
namespace {

// An electrode is narrow if the pitch is more than this many times its width.
constexpr double kPitchInWidths = 16;

std::vector<Ring> electrode_rings(const ElectrodeLayer& layer) {
  std::vector<Ring> rings;
  for (const auto& [loop, begin, end] : layer.electrodes())
    rings.push_back({layer.domain().loops()[loop].at((begin + end) / 2).point, (end - begin) / 2});
  return rings;
}

}  // namespace

Insulation::Insulation(std::shared_ptr<const ElectrodeLayer> layer, BoundaryFit model)
    : layer_(std::move(layer)),
      model_(std::move(model)),
      electrodes_(electrode_rings(*layer_)),
      check_weights_(check_weights()) {}

Vector Insulation::check_weights() const {
  Vector weights(model_.collocation.checks.size());
  for (Index first = 0; const Patch& patch : model_.collocation.patches) {
    // Beside a re-entrant corner, a potential can change like r^(α/2).
    double alpha = 1;
    for (const SharpPoint& sharp : model_.collocation.sharp_points) {
      if (length(sharp.point - patch.middle.point) < 4 * patch.length())
        alpha = std::min(alpha, sharp.alpha);
    }
    weights.segment(first, patch.checks)
        .setConstant(patch.length() / patch.checks *
                     std::pow(residual_weight(patch.length(), patch.middle.point), alpha));
    first += patch.checks;
  }
  return weights;
}

// The fit leaves little net residual over a few patches, so one acts only through the change of a
// potential across them. That is at most like the square root of their length, on the scale of the
// electrodes' pitch. Towards a narrow electrode, a potential's slope grows like the inverse
// distance.
double Insulation::residual_weight(double length, Point point) const {
  const double pitch = layer_->domain().perimeter() / static_cast<double>(electrodes_.size());
  double steepness = 1;
  for (const auto& [center, radius] : electrodes_) {
    const double distance = radius + std::max(radius, dtn::length(point - center));
    steepness = std::max(steepness, pitch / (kPitchInWidths * distance));
  }
  return std::min(1.0, steepness * std::sqrt(length / pitch));
}

Matrix Insulation::with_uniform_sink(Matrix flux, std::span<const Place> places,
                                     const Vector& charges) const {
  const auto on_outline = std::ranges::count(places, 0, &Place::loop);
  flux.topRows(on_outline).rowwise() +=
      charges.transpose() / layer_->domain().loops().front().length();
  return flux;
}

Matrix Insulation::cancel(Matrix flux, const Vector& charges) const {
  return model_.strengths(-with_uniform_sink(std::move(flux), model_.collocation.points, charges));
}

Matrix Insulation::flux_residuals(const ComplexView& strengths, const ComplexView& flux) const {
  const ComplexMatrix of_sources = by_parts(strengths, [&](const Matrix& part) -> Matrix {
    return model_.check_scales().cwiseInverse().asDiagonal() * model_.at_checks(part);
  });
  return flux_residuals(of_sources + flux);
}

Matrix Insulation::flux_residuals(const ComplexView& flux) const {
  return check_weights_.asDiagonal() * flux.cwiseAbs2().cwiseSqrt();
}

Matrix Insulation::flux_residuals(const Images& images, const MatrixView& combinations) const {
  return flux_residuals(product(images.strengths, combinations).cast<Complex>(),
                        product(images.check_flux, combinations).cast<Complex>());
}

Insulation::Images Insulation::images_of(std::span<const Index> coefficients) const {
  const Vector charges = layer_->charges()(coefficients);
  const std::span<const Place> checks = model_.collocation.checks;
  return {
      .strengths = cancel(layer_->flux_columns(model_.collocation.points, coefficients), charges),
      .check_flux = with_uniform_sink(layer_->flux_columns(checks, coefficients), checks, charges)};
}

}  // namespace dtn

// The sources that keep a body's boundary insulated: they cancel the flux that charges within it or
// on it leave there, all but a uniform sink for their sum. Immutable, and so safe to share between
// threads. See docs/theory.md#the-boundary-engine.
#pragma once

#include <memory>
#include <vector>

#include "core/eit/boundary/electrode_layer.h"
#include "core/laplace/boundary_fit.h"
#include "core/numerics/complex.h"

namespace dtn {

class Insulation {
 public:
  // `model` fits flux rather than values.
  Insulation(std::shared_ptr<const ElectrodeLayer> layer, BoundaryFit model);

  const ElectrodeLayer& layer() const { return *layer_; }
  const BoundaryFit& model() const { return model_; }

  // The strengths for these fluxes at the collocation points, which have these charges.
  Matrix cancel(Matrix flux, const Vector& charges) const;

  // A column for each of some coefficients of the electrodes' layer.
  struct Images {
    Matrix strengths;
    Matrix check_flux;  // The layer's own at the check points, with the sink.
  };
  Images images_of(std::span<const Index> coefficients) const;

  // From a flux at the check points and the strengths that should cancel it, the current that leaks
  // through the boundary around each, as far as that can change a voltage.
  Matrix flux_residuals(const ComplexView& strengths, const ComplexView& flux) const;
  // The same for a flux that is left as it is.
  Matrix flux_residuals(const ComplexView& flux) const;
  // The same for real combinations of those columns.
  Matrix flux_residuals(const Images& images, const MatrixView& combinations) const;
  // The share of a residual over this length, at this point, that can show in a voltage.
  double residual_weight(double length, Point point) const;

  std::size_t bytes() const { return layer_->bytes() + model_.bytes(); }

 private:
  Vector check_weights() const;
  Matrix with_uniform_sink(Matrix flux, std::span<const Place> places, const Vector& charges) const;

  std::shared_ptr<const ElectrodeLayer> layer_;
  BoundaryFit model_;
  std::vector<Ring> electrodes_;
  Vector check_weights_;
};

}  // namespace dtn

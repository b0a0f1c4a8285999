#include "core/eit/background.h"

#include "core/error.h"

namespace dtn {
namespace {

// For given ζ the readings are proportional to the resistivity, which is then a linear fit.
Background fit_at(const BackgroundTask& task, const ComplexVector& zeta) {
  const ComplexVector unit = task.readings(zeta);
  const ComplexVector measured =
      task.magnitudes ? with_signs_of(unit, task.measured) : task.measured;
  const Complex resistivity =
      task.conductivity ? 1.0 / *task.conductivity : unit.dot(measured) / unit.squaredNorm();
  if (!(resistivity.real() > 0)) {
    throw Error(Fault::kData,
                "no positive conductivity fits the reference frame, whose values {}; check the "
                "protocol, the direction of the "
                "electrodes and the signs of the measurements",
                measured.isZero(0) ? "are all zero" : "run against the model's");
  }
  return {.conductivity = 1.0 / resistivity,
          .zeta = zeta,
          .readings = resistivity * unit,
          .misfit = (resistivity * unit - measured).norm() / measured.norm()};
}

Background fit_with_impedances(const BackgroundTask& task, const ComplexVector& impedances) {
  Background fit = fit_at(task, task.conductivity.value_or(0) * impedances);
  for (int round = 0; round < 100 && !fit.zeta.isApprox(fit.conductivity * impedances, 1e-7);
       ++round) {
    fit = fit_at(task, fit.conductivity * impedances);
  }
  return fit;
}

// A golden-section search on the logarithm of ζ.
Background fit_contact(const BackgroundTask& task) {
  const auto at = [&](double level) {
    return fit_at(task, ComplexVector::Constant(task.electrodes, task.widest * std::exp(level)));
  };
  const double step = 2 - std::numbers::phi;
  double low = std::log(1e-5);
  double high = std::log(30);
  double inner = std::lerp(low, high, step);
  Background best = at(inner);
  while (std::abs(high - low) > 1e-3) {
    const double probe = std::lerp(high, low, step);
    Background rival = at(probe);
    if (rival.misfit < best.misfit) {
      low = std::exchange(inner, probe);
      best = std::move(rival);
    } else {
      high = std::exchange(low, probe);
    }
    inner = std::lerp(low, high, step);
  }
  return best;
}

}  // namespace

ComplexVector with_signs_of(const ComplexVector& model, const ComplexVector& magnitudes) {
  return model.cwiseSign().cwiseProduct(magnitudes.cwiseAbs());
}

Background fit_background(const BackgroundTask& task) {
  if (task.impedances) return fit_with_impedances(task, *task.impedances);
  Background ideal = fit_at(task, ComplexVector::Zero(task.electrodes));
  if (task.widest == 0) return ideal;
  // Where no driven electrode is measured, ζ hardly shows, and noise alone would set it.
  Background fitted = fit_contact(task);
  return fitted.misfit < 0.98 * ideal.misfit ? fitted : ideal;
}

}  // namespace dtn

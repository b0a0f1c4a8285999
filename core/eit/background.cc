#include "core/eit/background.h"

#include "core/eit/order.h"
#include "core/error.h"

namespace dtn {
namespace {

constexpr int kMostSteps = 50;
constexpr double kNudge = 1e-3;
// A step is not worth taking if it moves the readings by less than this share of the frame, plus
// the next share of the misfit.
constexpr double kSettled = 1e-9;
constexpr double kSettledShare = 1e-4;
constexpr double kRoughShare = 0.1;

// Over the frame's norm. `unit` has the model's readings at unit conductivity.
ComplexVector residual_of(const Measurements& measured, const ComplexVector& unit,
                          Complex conductivity) {
  return (unit / conductivity - measured.with_signs(measured.values, unit)) /
         measured.values.norm();
}

struct Trial {
  Complex conductivity;
  ComplexVector zeta;
  std::shared_ptr<const ForwardSolution> solution;
  ComplexVector residual;
  double slope = 0;  // The norm of its derivative by the logarithm of what was varied.

  double misfit() const { return residual.norm(); }
};

// Gauss-Newton steps in one unknown, of which the residual is a nearly affine function. Steps are
// relative, so that the unknown keeps its sign and needs no scale.
Trial minimise(const std::function<Trial(Complex)>& at, Complex unknown, bool real, bool rough) {
  const double share = rough ? kRoughShare : kSettledShare;
  Trial best = at(unknown);
  for (int count = 0; count < kMostSteps; ++count) {
    const ComplexVector slope = (at(unknown * (1 + kNudge)).residual - best.residual) / kNudge;
    best.slope = slope.norm();
    Complex step = -slope.dot(best.residual) / std::max(slope.squaredNorm(), 1e-300);
    if (real) step = step.real();
    step /= std::max({1.0, std::abs(step) / 20, -step.real() / 0.95});
    for (;; step /= 2) {
      if (!(std::abs(step) * best.slope > kSettled + share * best.misfit())) return best;
      Trial rival = at(unknown * (1.0 + step));
      if (!(rival.misfit() < best.misfit())) continue;
      best = std::move(rival);
      break;
    }
    unknown *= 1.0 + step;
  }
  throw Error(Fault::kAccuracy,
              "the fit of the background has not converged in {} steps; give the conductivity and "
              "the contact impedance in the setup",
              kMostSteps);
}

class Fitter {
 public:
  Fitter(ForwardModel& model, const BackgroundTask& task, const Measurements& measured)
      : model_(model), task_(task), measured_(measured) {}

  // For given ζ the readings are proportional to the resistivity, which is then a linear fit.
  Trial at(const ComplexVector& zeta, std::optional<Complex> conductivity) const {
    Medium medium = task_.medium;
    medium.zeta = zeta;
    auto solution = model_.solve(medium, task_.search_tolerance);
    const ComplexVector unit = measured_.modelled(solution->transfer());
    if (!conductivity)
      conductivity = unit.squaredNorm() / unit.dot(measured_.with_signs(measured_.values, unit));
    return {.conductivity = *conductivity,
            .zeta = zeta,
            .solution = std::move(solution),
            .residual = residual_of(measured_, unit, *conductivity)};
  }

  Trial with_known_impedances(const Trial& ideal) const {
    const auto at_resistivity = [&](Complex resistivity) {
      return at(*task_.impedances / resistivity, 1.0 / resistivity);
    };
    return minimise(at_resistivity, 1.0 / ideal.conductivity, false, task_.rough);
  }

  Trial with_fitted_contact(const Trial& ideal) const {
    Index largest = 0;
    model_.electrode_sizes().maxCoeff(&largest);
    const double widest = model_.electrode_width(largest);
    if (widest == 0 || ideal.misfit() < kSettled) return ideal;
    // Without a drop on a measured electrode, ζ would do no more than a solid's errors do.
    if ((task_.rough || model_.body().dimension() == 3) &&
        measured_.contact_drops(model_.electrode_sizes(), ideal.zeta.array() + 1).isZero(0))
      return ideal;
    const auto at_zeta = [&](Complex zeta) {
      return at(ComplexVector::Constant(ideal.zeta.size(), zeta), task_.conductivity);
    };
    const Trial fitted = minimise(at_zeta, widest / 10, true, task_.rough);
    // Where no driven electrode is measured, ζ hardly shows, and noise alone would set it.
    return fitted.misfit() < 0.98 * ideal.misfit() ? fitted : ideal;
  }

 private:
  ForwardModel& model_;
  const BackgroundTask& task_;
  const Measurements& measured_;
};

void require_explained(const Background& background, const BackgroundTask& task) {
  const bool determined = background.conductivity.real() > 0 &&
                          background.misfit() + kSettled < 10 * background.sensitivity;
  if (!task.conductivity && !determined) {
    throw Error(Fault::kData,
                "the reference frame does not determine a positive conductivity, since the contact "
                "impedances account for all of it; {}",
                task.impedances ? "check them and their units" : "give those in the setup");
  }
  if (!(background.misfit() <= kWorstMisfit)) {
    throw Error(
        Fault::kData,
        "the setup's conductivity or contact impedance leaves {:.0f}% of the reference frame "
        "unexplained; check the units and the protocol's current, or leave them out to have "
        "them fitted",
        100 * background.misfit());
  }
}

}  // namespace

Phasors Background::readings() const {
  return {measured.modelled(solution->transfer()) / conductivity,
          solution->reading_errors(measured.protocol) / std::abs(conductivity)};
}

double Background::misfit() const {
  const ComplexVector unit = measured.modelled(solution->transfer());
  return residual_of(measured, unit, conductivity).norm();
}

double Background::conductivity_error() const {
  const double unexplained = misfit() + readings().errors.norm() / measured.values.norm();
  return std::abs(conductivity) * unexplained / sensitivity;
}

void Background::require_same_order(const Protocol& grounded, const ComplexVector& frame,
                                    std::string_view name) const {
  ComplexVector kept = ComplexVector::Constant(frame.size(), kNaN);
  kept(measured.kept) = frame(measured.kept);
  OrderCheck{grounded, solution->electrode_sizes(), solution->transfer(),
             ComplexVector::Ones(zeta.size()), measured.magnitudes}
      .require(kept, name);
}

Background fit_background(ForwardModel& model, const BackgroundTask& task) {
  const Measurements measured(task.grounded, task.frame, task.magnitudes);
  if (measured.kept.size() < 2) {
    throw Error(Fault::kData,
                "only {} of the reference frame's values are neither missing nor dropped",
                measured.kept.size());
  }
  const Fitter fitter(model, task, measured);
  const ComplexVector impedances =
      task.impedances.value_or(ComplexVector::Ones(model.electrode_sizes().size()));
  const Complex known = task.impedances ? task.conductivity.value_or(0) : 0;
  Trial fit = fitter.at(known * impedances, task.conductivity);
  OrderCheck{task.grounded, model.electrode_sizes(), fit.solution->transfer(), impedances,
             task.magnitudes}
      .require(task.frame, "the reference frame");

  double sensitivity = 1;
  if (task.impedances && !task.conductivity) {
    fit = fitter.with_known_impedances(fit);
    sensitivity = fit.slope;
  } else if (!task.impedances && task.medium.model == ElectrodeModel::kComplete) {
    fit = fitter.with_fitted_contact(fit);
    const ComplexVector unit = measured.modelled(fit.solution->transfer());
    const ComplexVector drops = measured.contact_drops(model.electrode_sizes(), impedances);
    if (!task.conductivity) sensitivity = rejected(unit, drops).norm() / unit.norm();
  }
  Background background{.measured = measured,
                        .conductivity = fit.conductivity,
                        .zeta = fit.zeta,
                        .solution = model.solve(Medium(fit.solution->medium()), task.tolerance),
                        .sensitivity = sensitivity};
  require_explained(background, task);
  return background;
}

}  // namespace dtn

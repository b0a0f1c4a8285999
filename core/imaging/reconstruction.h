// What every imaging algorithm is to its caller (docs/theory.md#imaging). Conductivities are
// relative to the background's, and frames are normalised by the baseline.
#pragma once

#include <functional>
#include <optional>

#include "core/imaging/baseline.h"
#include "core/imaging/canvas.h"

namespace dtn {

// On a canvas, and unmasked.
struct Image {
  Vector values;
  Vector values_imag;  // Empty if they are real.
  Vector deviations;
  double regularisation = 0;
  double misfit = 0;
  ComplexVector zeta;  // For each electrode, if the algorithm fits them.
};

struct ImageTask {
  using Solve = std::function<std::shared_ptr<const ForwardSolution>(const Medium&)>;

  const Canvas& canvas;
  // By default it is chosen from the frame.
  std::optional<double> regularisation;

  // For an algorithm that iterates on the full model. `search` solves loosely, so that the grid
  // does not change from step to step, and `settle` goes through the refinement loop. `progress`
  // hears each step's number and misfit.
  Solve search;
  Solve settle;
  std::function<void(int, double)> progress;
};

// Immutable, and so safe to share between threads.
class Reconstruction {
 public:
  explicit Reconstruction(Baseline baseline) : baseline_(std::move(baseline)) {}
  virtual ~Reconstruction() = default;

  const Baseline& baseline() const { return baseline_; }
  virtual Image image(const ComplexVector& frame, const ImageTask& task) const = 0;
  virtual std::size_t bytes() const = 0;

  // Whether it differs from the reference in a way that no change of conductivity may explain.
  bool is_implausible(const ComplexVector& frame) const {
    // Frames in another order differ from the reference by 0.2 or more, and an image leaves 0.4 of
    // that unexplained. It leaves 0.1 of the change that the largest objects cause.
    constexpr double kLargeChange = 0.15;
    constexpr double kLargeMisfit = 0.25;
    const ComplexVector& reference = baseline_.reference;
    const Complex cosine = reference.dot(frame) / (reference.norm() * frame.norm());
    if (!(cosine.real() > 0)) return true;
    return 1 - std::norm(cosine) > kLargeChange * kLargeChange &&
           linear_misfit((frame - reference).real()) > kLargeMisfit;
  }

 private:
  // The share of a change that a linear image leaves, for an algorithm that has one at hand.
  virtual double linear_misfit(const Vector& /*change*/) const { return 1; }

  Baseline baseline_;
};

}  // namespace dtn

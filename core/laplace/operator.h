// What training learns about a domain: a linear map from boundary data to the harmonic function
// that has them, with an estimate of its error. Immutable, and so safe to share between threads.
// See docs/theory.md#the-method-of-fundamental-solutions.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/data/interpolation.h"
#include "core/geometry/domain.h"
#include "core/laplace/influence.h"
#include "core/laplace/scan.h"

namespace dtn {

struct Survey;

// Flux is held to this multiple of the tolerance for values.
inline constexpr double kFluxAllowance = 100;

// A batch of boundary data that can be evaluated anywhere: a row for each place, and a column for
// each case.
using BoundaryFunction = std::function<Matrix(std::span<const Place>)>;

// How well a batch of data was fitted. Each case has a column or an entry.
struct Quality {
  Matrix misfit;     // A row for each patch.
  Vector data_size;  // Or the solution's, unless u is prescribed everywhere.
  Vector flux_size;  // Or the data's size over the diameter, if that is larger.
};

struct Fit {
  Matrix strengths;  // A row for each source.
  Quality quality;

  // Superposes another, which has as many cases or one for all.
  void add(const Fit& other);
};

// A row for each target and a column for each case.
struct Answer {
  Matrix values;
  Matrix errors;

  std::size_t bytes() const { return bytes_of(values) + bytes_of(errors); }
  // Other values for the same targets, which are as far off as they differ from these, and more.
  Answer replaced_by(Matrix others) const {
    Matrix bounds = (others - values).cwiseAbs() + errors;
    return {.values = std::move(others), .errors = std::move(bounds)};
  }
};

class Operator {
 public:
  Operator(std::shared_ptr<const Domain> domain, BoundaryFit model);

  Fit fit(const BoundaryFunction& data) const;
  // `values` has a row for each node of `samples`. The misfit includes the interpolation's error.
  Fit fit(const Interpolation& samples, const MatrixView& values) const;

  // Holds one case of a fit to the witnesses of its expression.
  void recheck(Fit& fit, Index of_case, const Survey& survey) const;

  // For data with no narrow features to scan for, at the collocation's points and checks.
  Fit fit_values(Matrix at_points, const Matrix& at_checks) const;

  // From the sources' strengths to the targets. A derivative at a corner or a break is NaN.
  Matrix rows(const Targets& targets) const;
  // Works in blocks, so memory does not grow with the number of targets beyond the answer.
  Answer evaluate(const Fit& fit, const Targets& targets) const;

  // For each case, the most current that the misfit lets through the edges that are not held.
  Vector leaked_currents(const Quality& quality) const;
  // Where the flux is prescribed everywhere, throws unless its total is zero, as far as the misfit
  // can tell. That of samples may never fall, and so excuses only a small surplus.
  void require_compatible(const Fit& fit, bool sampled) const;

  // For each case, the least tolerance that this answer meets.
  Vector accuracy(const Quality& quality, const Targets& targets, const Answer& answer) const;

  const Domain& domain() const { return *domain_; }
  const BoundaryFit& model() const { return model_; }
  std::size_t bytes() const;

  const Influence& influence() const { return influence_; }
  Index patch_at(const Place& place) const;
  // The samples that the check points are too sparse to speak for.
  std::vector<Index> crowded(const Interpolation& samples) const;

 private:
  // `residual` has a row for each check point, and is scaled like the condition there.
  Quality assess(const MatrixView& residual, Vector data_size, const MatrixView& gauge) const;
  // Raises the misfit of the cases from `first_case` on to that at further places.
  void recheck(Fit& fit, Index first_case, std::span<const Place> places,
               const MatrixView& values) const;
  bool is_sharp(Point point) const;
  Matrix make_gauge() const;

  std::shared_ptr<const Domain> domain_;
  BoundaryFit model_;
  Influence influence_;
  Scan scan_;
  Vector patch_scales_;  // From the right side to the misfit.
  Matrix means_;         // Of each source on the boundary, if solutions float.
  Matrix gauge_rows_;  // From the strengths to a few values and fluxes, which measure a solution's
                       // size.
};

}  // namespace dtn

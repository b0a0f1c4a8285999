#include "core/imaging/dbar.h"

#include "core/error.h"

namespace dtn {
namespace {

constexpr int kSolvedPixels = 32;
constexpr Index kFewestElectrodes = 8;
constexpr double kWidestGap = 3.5;  // In mean spacings.
// The completion only fills in and removes noise, so no error of linearisation sets its floor.
constexpr double kLeastCompletion = 5e-4;
// The radius falls by the second of these for each factor e by which the regularisation is above
// twice that floor.
constexpr double kUsualRadius = 7;
constexpr double kRadiusForNoise = 0.6;
// The method takes the conductivity at the boundary for 1. That is read within this many pixels.
constexpr double kRimPixels = 3;
// Noise grows exponentially with |k|, and is negligible below the first of these. A transform that
// is larger than the second times its peak there is damped.
constexpr double kSureRadius = 3.5;
constexpr double kMostGrowth = 1.5;
// The estimate is the change from an image with this share of the radius.
constexpr double kCoarserShare = 0.7;

Baseline checked(Baseline baseline) {
  const ForwardSolution& solution = baseline.solution();
  if (solution.domain().loops().size() > 1)
    throw Error(Fault::kOptions, "D-bar needs a body without holes; use the absolute algorithm");
  if (std::ssize(solution.electrodes()) < kFewestElectrodes) {
    throw Error(Fault::kOptions, "D-bar needs {} electrodes or more, and there are {}",
                kFewestElectrodes, solution.electrodes().size());
  }
  const Loop& outline = solution.domain().loops().front();
  for (const Footprint& before : solution.electrodes()) {
    double gap = outline.length();
    for (const Footprint& after : solution.electrodes())
      gap = std::min(gap, std::fmod(after.begin - before.end + 2 * outline.length() * (1 - 1e-12),
                                    outline.length()));
    if (gap * static_cast<double>(solution.electrodes().size()) < kWidestGap * outline.length())
      continue;
    throw Error(Fault::kOptions,
                "D-bar needs electrodes all round the body, and there are none near {}; use the "
                "absolute algorithm",
                solution.domain().describe(outline.at(before.end + gap / 2).point));
  }
  return baseline;
}

// With few electrodes, more is filled in from less.
double least_completion(const Baseline& baseline) {
  const double fewness = 32 / static_cast<double>(baseline.protocol.drives.rows());
  return kLeastCompletion * std::pow(std::max(fewness, 1.0), 3);
}

// Few electrodes cannot make the currents for a large |k|.
double usual_radius(const Baseline& baseline) {
  return std::min(kUsualRadius, 3 + static_cast<double>(baseline.protocol.drives.rows()) / 6);
}

Matrix bump_jacobian(const Baseline& baseline, const Lattice& lattice) {
  Matrix by_cells = Matrix::Zero(lattice.pixels.size(), baseline.protocol.size());
  by_cells(lattice.slots, Eigen::all) = lattice.jacobian(baseline.protocol);
  return BumpJacobian(baseline.solution().domain(), by_cells).values;
}

// Those that interpolation within the body reads.
std::vector<Index> pixels_near(const Domain& domain) {
  std::vector<Index> slots;
  for (Index slot = 0; const Point center : pixel_centers(domain, kSolvedPixels)) {
    if (domain.nearest(center).height < 1.2 * square_side(domain) / kSolvedPixels)
      slots.push_back(slot);
    ++slot;
  }
  return slots;
}

ComplexVector scaled_pixels(const Domain& domain, const std::vector<Index>& slots,
                            const Scattering& scattering) {
  const std::vector<Point> centers = pixel_centers(domain, kSolvedPixels);
  return ComplexVector::NullaryExpr(std::ssize(slots),
                                    [&](Index i) { return scattering.scaled(centers[slots[i]]); });
}

double rim_mean(const Lattice& lattice, const Vector& values) {
  const auto on_rim = Eigen::ArrayXd::Map(lattice.depths.data(), values.size()) <
                      kRimPixels * lattice.pixels.steps.x();
  return on_rim.select(values, 0).sum() / static_cast<double>(on_rim.count());
}

}  // namespace

DbarImager::DbarImager(const Baseline& baseline, std::shared_ptr<const Lattice> lattice,
                       std::optional<double> radius, bool absolute)
    : Reconstruction(checked(baseline)),
      lattice_(std::move(lattice)),
      radius_(radius),
      absolute_(absolute),
      origin_((absolute ? baseline.modelled : baseline.reference).real()),
      cells_(baseline.solution().domain(), lattice_->pixels),
      completion_(baseline.protocol, bump_jacobian(baseline, *lattice_), baseline.modelled.real(),
                  origin_),
      scattering_(baseline.solution(), *lattice_, radius.value_or(usual_radius(baseline))),
      slots_(pixels_near(baseline.solution().domain())),
      equation_(scattering_.frequencies(), Scattering::kSpacing,
                scaled_pixels(baseline.solution().domain(), slots_, scattering_)) {}

Vector DbarImager::equivalent(const Tikhonov::Estimate& estimate) const {
  return BumpJacobian::paint(cells_,
                             product(completion_.modes(), estimate.amounts))(lattice_->slots);
}

// A hard edge at the radius would ring, so the transform fades from half of it on.
std::optional<Vector> DbarImager::conductivities(const ComplexVector& transform,
                                                 double radius) const {
  const Eigen::ArrayXd moduli = scattering_.frequencies().cwiseAbs();
  const Eigen::ArrayXd sizes = transform.cwiseAbs().array() / (moduli / kSureRadius).max(1).sqrt();
  const double ceiling = kMostGrowth * (moduli < kSureRadius).select(sizes, 0).maxCoeff();
  const Eigen::ArrayXd window = (kPi * (moduli / radius - 0.5).max(0)).cos().square() /
                                (1 + (sizes / std::max(ceiling, 1e-300)).pow(4));
  const Index count = (moduli < 0.95 * radius).count();
  const std::optional<Vector> solved =
      equation_.conductivities((transform.array() * window).head(count));
  if (!solved) return std::nullopt;
  Vector image = Vector::Ones(Index{kSolvedPixels} * kSolvedPixels);
  image(slots_) = *solved;
  return image;
}

Image DbarImager::image(const ComplexVector& frame, const ImageTask& task) const {
  const Vector change = completion_.whitened(frame.real() - origin_);
  const Vector voltages = completion_.whitened(frame.real());
  const double least = least_completion(baseline());
  const Tikhonov::Estimate estimate = completion_.estimate(change, task.regularisation, least);
  const double regularisation = estimate.regularisation;
  // Scaled by the boundary's conductivity, the frame is that of a body which is 1 there.
  const Vector own = equivalent(estimate);
  const Vector whole = equivalent(completion_.estimate(voltages, regularisation));
  const double boundary =
      std::clamp(1 - rim_mean(*lattice_, own) / rim_mean(*lattice_, whole), 0.2, 5.0);
  const ComplexVector transform =
      scattering_.transform(lattice_->transfer_change(own + (boundary - 1) * whole));

  const double for_noise = kRadiusForNoise * std::log(std::max(regularisation / least / 2, 1.0));
  double radius = radius_.value_or(usual_radius(baseline()) - for_noise);
  std::optional<Vector> finer = conductivities(transform, radius);
  const auto at_smaller_radius = [&] {
    radius *= kCoarserShare;
    return conductivities(transform, radius);
  };
  std::optional<Vector> coarser = at_smaller_radius();
  while (!finer || !coarser) {
    if (radius_ || radius < 1) {
      throw Error(Fault::kAccuracy, "the D-bar equation does not converge for this frame; {}",
                  radius_ ? "give a smaller truncation radius" : "use the absolute algorithm");
    }
    finer = coarser;
    coarser = at_smaller_radius();
  }
  const Vector fine = boundary * *finer;
  const Eigen::ArrayXd lost = fine - boundary * *coarser;
  const Vector deviations = (lost.square() + 2 * lost(slots_).square().mean()).sqrt();
  const Pixels solved(baseline().solution().body(), kSolvedPixels);
  return {.values = task.canvas.sample(solved, fine).array() - (absolute_ ? 0 : 1),
          .deviations = task.canvas.sample(solved, deviations),
          .regularisation = regularisation,
          .misfit = estimate.misfit * (absolute_ ? change.norm() / voltages.norm() : 1)};
}

std::size_t DbarImager::bytes() const {
  return baseline().bytes() + lattice_->bytes() + cells_.bytes() + completion_.bytes() +
         scattering_.bytes() + equation_.bytes();
}

}  // namespace dtn

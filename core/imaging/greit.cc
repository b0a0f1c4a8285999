#include "core/imaging/greit.h"

#include "core/error.h"

namespace dtn {
namespace {

// Of a desired image's disk and of its soft edge, in radii of the disk or ball of the body's size.
constexpr double kDesiredRadius = 0.2;
constexpr double kDesiredEdge = 0.04;
constexpr double kUsualNoiseFigure = 0.5;
// With few electrodes, that figure would leave nothing to see.
constexpr double kMostUsualRegularisation = 0.5;
constexpr int kRings = 5;
constexpr Index kProbesInRing = 24;

// A column for each object. Each row sums to 1, so that an image is a local mean of the change.
Matrix desired_images(const Lattice& objects) {
  const Pixels& pixels = objects.pixels;
  const double radius = radius_of(pixels, std::ssize(objects.points));
  // Distances between pixels take few values.
  const Vector by_offset = Vector::NullaryExpr(pixels.size(), [&](Index slot) {
    const double distance = (pixels.center(slot) - pixels.center(0)).norm() / radius;
    return 1 / (1 + std::exp(std::min((distance - kDesiredRadius) / kDesiredEdge, 60.0)));
  });
  std::vector<Eigen::Array3i> places(pixels.size());
  for (Index slot = 0; slot < pixels.size(); ++slot) places[slot] = pixels.place_of(slot);
  const Matrix desired =
      Matrix::NullaryExpr(pixels.size(), std::ssize(objects.slots), [&](Index i, Index k) {
        return by_offset[pixels.slot_of((places[i] - places[objects.slots[k]]).abs())];
      });
  const Vector sums = product(desired, Vector::Ones(desired.cols()));
  return sums.cwiseInverse().asDiagonal() * desired;
}

// The objects of each ring, from the deepest outwards.
std::array<std::vector<Index>, kRings> rings_of(const Lattice& objects) {
  std::array<std::vector<Index>, kRings> rings;
  const double deepest = std::ranges::max(objects.depths);
  for (Index k = 0; const double depth : objects.depths) {
    const auto ring = static_cast<int>(std::lround(kRings * (1 - depth / deepest)));
    if (ring < kRings) rings[ring].push_back(k);
    ++k;
  }
  std::ranges::sort(rings[0], std::greater(), [&](Index k) { return objects.depths[k]; });
  return rings;
}

}  // namespace

GreitImager::GreitImager(const Baseline& baseline, const Lattice& objects)
    : GreitImager(baseline, objects, objects.jacobian(baseline.protocol).transpose()) {}

GreitImager::GreitImager(const Baseline& baseline, const Lattice& objects, const Matrix& jacobian)
    : DifferenceImager(baseline, jacobian),
      pixels_(objects.pixels),
      canvas_(baseline.solution().body(), pixels_),
      middle_(objects.middle()) {
  const Matrix desired = desired_images(objects);
  painted_ = product(desired, tikhonov().modes());
  painted_single_ = painted_.cast<float>();
  spreads_ =
      tikhonov().spreads(painted_, product(desired.cwiseAbs2(), Vector::Ones(desired.cols())));

  std::vector<Index> chosen;
  for (int ring = 0; const std::vector<Index>& members : rings_of(objects)) {
    const Index count = std::min(std::ssize(members), kProbesInRing);
    for (Index k = 0; k < count; ++k) {
      chosen.push_back(members[k * std::ssize(members) / count]);
      probes_.push_back(objects.points[chosen.back()]);
      rings_.push_back(ring);
    }
    ++ring;
  }
  changes_ = tikhonov().whitening()(jacobian(Eigen::all, chosen));
}

// The ratio of mean magnitude to noise in the readings, over that in the image.
double GreitImager::noise_figure(double regularisation) const {
  const auto in_body = canvas_.mask().array() == 1;
  const Vector image =
      product(painted_, tikhonov().estimate(changes_.col(0), regularisation).amounts);
  const Vector noise =
      product(painted_.cwiseAbs2(), tikhonov().gains(regularisation).square().matrix()).cwiseSqrt();
  return changes_.col(0).cwiseAbs().mean() * in_body.select(noise, 0).sum() /
         in_body.select(image, 0).lpNorm<1>();
}

double GreitImager::regularisation_for(std::optional<double> given) const {
  double low = 1e-6;
  double high = given ? 1 : kMostUsualRegularisation;
  const double sharpest = noise_figure(low);
  const double smoothest = noise_figure(high);
  if (given)
    require_range("the noise figure", *given, std::min(smoothest, sharpest),
                  std::max(smoothest, sharpest));
  const double wanted = given.value_or(std::max(kUsualNoiseFigure, smoothest));
  while (high > 1.001 * low) {
    const double middle = std::sqrt(low * high);
    ((noise_figure(middle) > wanted) == (sharpest > smoothest) ? low : high) = middle;
  }
  return high;
}

std::vector<std::pair<double, Merit>> GreitImager::merits(double regularisation) const {
  Matrix amounts(painted_.cols(), changes_.cols());
  for (Index k = 0; k < changes_.cols(); ++k)
    amounts.col(k) = tikhonov().estimate(changes_.col(k), regularisation).amounts;
  const Matrix images = product(painted_, amounts);
  std::vector<std::pair<double, Merit>> result;
  for (Index k = 0; k < images.cols(); ++k) {
    if (k == 0 || rings_[k] != rings_[k - 1])
      result.emplace_back(static_cast<double>(rings_[k]) / kRings, Merit());
    const Merit own = merit_of(images.col(k), canvas_, pixels_, middle_, probes_[k]);
    const auto count = static_cast<double>(std::ranges::count(rings_, rings_[k]));
    for (const auto figure : {&Merit::amplitude_response, &Merit::position_error,
                              &Merit::resolution, &Merit::shape_deformation, &Merit::ringing})
      result.back().second.*figure += own.*figure / count;
  }
  return result;
}

Vector GreitImager::paint(const Canvas& canvas, const Vector& amounts) const {
  return canvas.sample(pixels_, single_product(painted_single_, amounts));
}

std::size_t GreitImager::bytes() const {
  return baseline().bytes() + tikhonov().bytes() + canvas_.bytes() + 2 * bytes_of(painted_) +
         bytes_of(spreads_) + bytes_of(changes_);
}

}  // namespace dtn

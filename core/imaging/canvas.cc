#include "core/imaging/canvas.h"

#include "core/geometry/locate.h"

namespace dtn {
namespace {

Matrix places_in_square(const Domain& domain, std::span<const Point> points) {
  Matrix places(2, points.size());
  for (Index i = 0; const Point point : points) {
    const Point share = (point - domain.bounds().center()) / square_side(domain);
    places.col(i++) << 0.5 + share.real(), 0.5 - share.imag();
  }
  return places;
}

Matrix bumps_at(const Vector& places) {
  return Matrix::NullaryExpr(places.size(), kBumps, [&](Index i, Index k) {
    const double offset = places[i] * (kBumps - 2) - (static_cast<double>(k) - 0.5);
    return std::exp(-offset * offset / (2 * kBumpWidth * kBumpWidth));
  });
}

}  // namespace

Canvas::Canvas(const Domain& domain, int pixels)
    : pixels_(pixels),
      points_(pixel_centers(domain, pixels)),
      places_(places_in_square(domain, points_)),
      across_(bumps_at(places_.row(0).head(pixels))),
      down_(across_),
      mask_(points_.size()) {
  Sieve inside(domain);
  for (Index i = 0; const Point center : points_) mask_[i++] = inside(center) ? 1 : kNaN;
}

Canvas::Canvas(const Domain& domain, std::vector<Point> points)
    : points_(std::move(points)),
      places_(places_in_square(domain, points_)),
      across_(bumps_at(places_.row(0))),
      down_(bumps_at(places_.row(1))),
      mask_(Vector::Ones(places_.cols())) {}

Vector Canvas::paint(const Vector& weights) const {
  const Matrix along_rows = product(across_, Matrix::Map(weights.data(), kBumps, kBumps));
  if (pixels_ == 0) return along_rows.cwiseProduct(down_).rowwise().sum();
  const Matrix image = outer_product(along_rows, down_);
  return Vector::Map(image.data(), image.size());
}

Matrix Canvas::gather(const MatrixView& images) const {
  Matrix weights(kBumps * kBumps, images.cols());
  for (Index j = 0; j < images.cols(); ++j) {
    const auto image = Matrix::Map(images.col(j).data(), pixels_, pixels_);
    weights.col(j) = product(transposed_product(across_, image), down_).reshaped();
  }
  return weights;
}

Vector Canvas::variances(const Vector& deviations) const {
  const Matrix squares = Matrix::Map(deviations.data(), kBumps, kBumps).cwiseAbs2();
  return outer_product(product(across_.cwiseAbs2(), squares), down_.cwiseAbs2()).reshaped();
}

Vector Canvas::sample(const Eigen::Ref<const Vector>& image) const {
  const auto side = static_cast<int>(std::lround(std::sqrt(image.size())));
  if (side == pixels_) return image;
  const auto split = [side](double place) {
    const double at = std::clamp(place * side - 0.5, 0.0, side - 1.0);
    const int first = std::min(static_cast<int>(at), side - 2);
    return std::pair(first, at - first);
  };
  return Vector::NullaryExpr(places_.cols(), [&](Index i) {
    const auto [column, x] = split(places_(0, i));
    const auto [row, y] = split(places_(1, i));
    const double* corner = &image.coeffRef(row * side + column);
    return (1 - y) * ((1 - x) * corner[0] + x * corner[1]) +
           y * ((1 - x) * corner[side] + x * corner[side + 1]);
  });
}

}  // namespace dtn

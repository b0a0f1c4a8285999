#include "core/imaging/canvas.h"

#include "core/geometry/solid.h"

namespace dtn {
namespace {

// Applies each matrix along its own axis of an array, whose first axis runs fastest.
Vector along_axes(const std::array<Matrix, 3>& matrices, const double* array) {
  const auto& [across, down, up] = matrices;
  const Matrix rows = product(across, Matrix::Map(array, across.cols(), down.cols() * up.cols()));
  Matrix layers(across.rows() * down.rows(), up.cols());
  for (Index k = 0; k < up.cols(); ++k)
    layers.col(k) = outer_product(rows.middleCols(k * down.cols(), down.cols()), down).reshaped();
  if (up.size() > 1) layers = outer_product(layers, up);
  return Vector::Map(layers.data(), layers.size());
}

}  // namespace

Canvas::Canvas(const Body& body, const Pixels& pixels)
    : pixels_(pixels), points_(pixels.centers()), mask_(Vector::Constant(pixels.size(), kNaN)) {
  mask_(pixels_inside(body, pixels).first).setOnes();
  const auto middles = [](int count) -> Vector {
    return Vector::NullaryExpr(count,
                               [&](Index k) { return (static_cast<double>(k) + 0.5) / count; });
  };
  lay_bumps(body, {middles(pixels.side), middles(pixels.side), middles(pixels.layers)});
}

Canvas::Canvas(const Body& body, std::vector<Position> points)
    : points_(std::move(points)), mask_(Vector::Ones(std::ssize(points_))) {
  const Pixels whole(body, 1, 1);
  const auto shares = [&](int axis) -> Vector {
    return Vector::NullaryExpr(mask_.size(),
                               [&](Index i) { return whole.place_at(points_[i])[axis]; });
  };
  lay_bumps(body, {shares(0), shares(1), shares(2)});
}

void Canvas::lay_bumps(const Body& body, const std::array<Vector, 3>& shares) {
  const Eigen::Array3i counts = bump_pixels(body).counts();
  bumps_[2] = Vector::Ones(shares[2].size());
  for (int axis = 0; axis < body.dimension(); ++axis) {
    bumps_.at(axis) =
        Matrix::NullaryExpr(shares.at(axis).size(), counts[axis] + 2, [&](Index i, Index k) {
          const double offset = shares.at(axis)[i] * counts[axis] - (static_cast<double>(k) - 0.5);
          return std::exp(-offset * offset / (2 * kBumpWidth * kBumpWidth));
        });
  }
}

Vector Canvas::paint(const Vector& weights) const {
  if (pixels_) return along_axes(bumps_, weights.data());
  const auto& [across, down, up] = bumps_;
  Vector image = Vector::Zero(mask_.size());
  for (Index k = 0; k < up.cols(); ++k) {
    const auto layer =
        Matrix::Map(&weights[k * across.cols() * down.cols()], across.cols(), down.cols());
    image += product(across, layer).cwiseProduct(down).rowwise().sum().cwiseProduct(up.col(k));
  }
  return image;
}

Matrix Canvas::gather(const MatrixView& images) const {
  const std::array<Matrix, 3> transposed{bumps_[0].transpose(), bumps_[1].transpose(),
                                         bumps_[2].transpose()};
  Matrix weights(bumps(), images.cols());
  for (Index j = 0; j < images.cols(); ++j)
    weights.col(j) = along_axes(transposed, images.col(j).data());
  return weights;
}

Vector Canvas::variances(const Vector& deviations) const {
  const Vector squares = deviations.cwiseAbs2();
  return along_axes({bumps_[0].cwiseAbs2(), bumps_[1].cwiseAbs2(), bumps_[2].cwiseAbs2()},
                    squares.data());
}

Vector Canvas::sample(const Pixels& own, const Eigen::Ref<const Vector>& image) const {
  if (pixels_ && (pixels_->counts() == own.counts()).all()) return image;
  const Eigen::Array3d last = own.counts().cast<double>() - 1;
  const Index layer = Index{own.side} * own.side;
  return Vector::NullaryExpr(mask_.size(), [&](Index i) {
    const Eigen::Array3d place = (own.place_at(points_[i]) - 0.5).max(0).min(last);
    const Eigen::Array3i first = place.cast<int>().min(own.counts() - 2).max(0);
    const Eigen::Array3d share = place - first.cast<double>();
    const auto in_layer = [&](const double* corner) {
      return (1 - share.y()) * ((1 - share.x()) * corner[0] + share.x() * corner[1]) +
             share.y() * ((1 - share.x()) * corner[own.side] + share.x() * corner[own.side + 1]);
    };
    const double* corner =
        &image.coeffRef(first.z() * layer + Index{first.y()} * own.side + first.x());
    return own.layers == 1
               ? in_layer(corner)
               : (1 - share.z()) * in_layer(corner) + share.z() * in_layer(corner + layer);
  });
}

}  // namespace dtn

#include "core/imaging/blob_model.h"

namespace dtn {
namespace {

constexpr double kTolerance = 1e-2;

}  // namespace

BlobModel::BlobModel(ForwardModel& model, const ForwardSolution& reference,
                     const Protocol& protocol, const Whitening& whitening)
    : model_(model),
      background_(reference.medium()),
      protocol_(protocol),
      whitening_(whitening),
      baseline_(readings(reference)) {}

Medium BlobModel::medium_with(std::span<const Blob> blobs) const {
  Medium medium = background_;
  medium.conductivities.resize(std::ssize(blobs));
  std::vector<Curve> curves;
  for (const Blob& blob : blobs) {
    medium.conductivities[std::ssize(curves)] = blob.conductivity(1);
    curves.emplace_back(blob.curve(domain()));
  }
  medium.inclusions = std::make_shared<Inclusions>(domain(), curves, model_.electrodes());
  return medium;
}

Vector BlobModel::change(std::span<const Blob> blobs) {
  if (blobs.empty()) return Vector::Zero(baseline_.size());
  return whitening_(readings(*model_.solve(medium_with(blobs), kTolerance)) - baseline_);
}

Matrix BlobModel::jacobian(std::span<const Blob> blobs) {
  const auto solution = model_.solve(medium_with(blobs), kTolerance);
  const auto [nodes, by_nodes] = solution->shape_jacobian(protocol_);
  Matrix motions = Matrix::Zero(std::ssize(nodes), kParameters * std::ssize(blobs));
  for (Index i = 0; const Place& node : nodes) {
    const Index owner = node.loop - Inclusions::kFirstLoop;
    const Point ray = node.point - blobs[owner].center;
    auto row = motions.row(i++).segment<Blob::kTerms>(owner * kParameters);
    row = dot(ray, node.normal) * Blob::harmonics(unit(ray));
    // The first harmonic would only move the blob, so its two parameters move the centre instead,
    // in radii.
    row.segment<2>(1) =
        std::exp(blobs[owner].terms[0]) * Eigen::Vector2d(node.normal.real(), node.normal.imag());
  }
  Matrix result = transposed_product(by_nodes, motions);
  const Vector here = readings(*solution);
  for (Index k = 0; k < std::ssize(blobs); ++k) {
    Medium nudged = solution->medium();
    const double nudge = -1e-3 * blobs[k].contrast;
    nudged.conductivities[k] = Blob{.contrast = blobs[k].contrast + nudge}.conductivity(1);
    result.col(k * kParameters + Blob::kTerms) =
        (readings(*model_.solve(nudged, kTolerance)) - here) / nudge;
  }
  return whitening_(result);
}

}  // namespace dtn

#include "core/imaging/blob_model.h"

#include <algorithm>

#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr double kTolerance = 1e-2;
constexpr std::size_t kRemembered = 12;

// From the charge at each node to the derivative of its potential along the outlines. That is a
// principal value, which subtracting the charge's own value makes regular.
Matrix tangential_rows(const Interfaces& interfaces, const Vector& lengths) {
  const std::span<const Place> nodes = interfaces.nodes();
  const Index count = std::ssize(nodes);
  Matrix rows = Matrix::Zero(count, count);
  for (Index i = 0; i < count; ++i) {
    const auto own = std::ranges::equal_range(nodes, nodes[i].loop, {}, &Place::loop);
    for (Index j = 0; j < count; ++j) {
      if (j == i) continue;
      const Point inverse = Point(0, 1) / (nodes[i].point - nodes[j].point);
      rows(i, j) += (nodes[i].normal * inverse).real() * lengths[j];
      if (nodes[j].loop == nodes[i].loop)
        rows(i, i) -= (nodes[j].normal * inverse).real() * lengths[j];
    }
    const Index first = own.begin() - nodes.begin();
    const Index size = std::ssize(own);
    const Index before = first + (i - first + size - 1) % size;
    const Index after = first + (i - first + 1) % size;
    const double share = lengths[i] / length(nodes[after].point - nodes[before].point);
    rows(i, after) -= share;
    rows(i, before) += share;
  }
  return rows / (-2 * kPi);
}

// A row for each node: how each reading changes as its stretch of outline moves outwards. By
// Hadamard's formula that is  2β / (1 + β) ∂τu ∂τv + (1 - β) / 2β μ_u μ_v,  times the stretch's
// length.
Matrix shape_sensitivity(const Response& response, const Protocol& protocol) {
  const Interfaces& interfaces = *response.interfaces();
  Vector halves(interfaces.layer().size());
  for (std::size_t e = 0; const Element& panel : interfaces.layer().elements()) {
    halves.segment(interfaces.layer().start(e++), panel.basis().size())
        .setConstant(panel.length() / 2);
  }
  const Vector lengths = interfaces.layer().charges().cwiseProduct(halves);
  const Matrix charge = halves.cwiseInverse().asDiagonal() * response.charges().real();
  std::vector<Point> tangents = normals_of(interfaces.nodes());
  Eigen::ArrayXd beta(halves.size());
  for (Index i = 0; i < beta.size(); ++i) {
    tangents[i] *= Point(0, 1);
    beta[i] =
        response.medium().contrasts[interfaces.nodes()[i].loop - Inclusions::kFirstLoop].real();
  }
  const Matrix along = product(tangential_rows(interfaces, lengths), charge) +
                       response.outer_field({points_of(interfaces.nodes()), tangents}).real();
  const auto products = [&](const Matrix& field, const Eigen::ArrayXd& factors) {
    const Matrix drives =
        (factors * lengths.array()).matrix().asDiagonal() * product(field, protocol.drives);
    const Matrix measures = product(field, protocol.measures);
    Matrix result(field.rows(), protocol.size());
    for (Index k = 0; const auto& [drive, measure] : protocol.readings)
      result.col(k++) = drives.col(drive).cwiseProduct(measures.col(measure));
    return result;
  };
  return products(along, 2 * beta / (1 + beta)) + products(charge, (1 - beta) / (2 * beta));
}

}  // namespace

BlobModel::BlobModel(const Response& reference, const Protocol& protocol,
                     const Whitening& whitening)
    : reference_(reference),
      protocol_(protocol),
      whitening_(whitening),
      baseline_(readings(reference)) {}

std::shared_ptr<const void> BlobModel::find_or_make(const std::string& key,
                                                    const std::function<Sized()>& make) {
  const auto found = std::ranges::find(
      recent_, key, [](const auto& entry) -> const std::string& { return entry.first; });
  if (found != recent_.end()) {
    recent_.splice(recent_.begin(), recent_, found);
  } else {
    recent_.emplace_front(key, make().value);
    if (recent_.size() > kRemembered) recent_.pop_back();
  }
  return recent_.front().second;
}

Response BlobModel::solve(std::span<const Blob> blobs) {
  Medium medium = reference_.medium();
  medium.contrasts.resize(std::ssize(blobs));
  std::vector<Curve> curves;
  std::string key;
  for (const Blob& blob : blobs) {
    medium.contrasts[std::ssize(curves)] = blob.contrast;
    curves.emplace_back(blob.curve(domain()));
    key += key_of_numbers(blob.terms) + key_of_numbers(std::array{blob.center});
  }
  medium.inclusions = get(key, [&] {
    return std::make_shared<Inclusions>(domain(), curves, reference_.body().electrodes());
  });
  return {reference_.shared_body(), medium, kTolerance, Memo(*this, "")};
}

Vector BlobModel::change(std::span<const Blob> blobs) {
  return blobs.empty() ? Vector::Zero(baseline_.size())
                       : Vector(whitening_(readings(solve(blobs)) - baseline_));
}

Matrix BlobModel::jacobian(std::span<const Blob> blobs) {
  const Response response = solve(blobs);
  const std::span<const Place> nodes = response.interfaces()->nodes();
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
  Matrix result = transposed_product(shape_sensitivity(response, protocol_), motions);
  const Vector here = readings(response);
  for (Index k = 0; k < std::ssize(blobs); ++k) {
    std::vector<Blob> nudged(blobs.begin(), blobs.end());
    const double nudge = -1e-3 * blobs[k].contrast;
    nudged[k].contrast += nudge;
    result.col(k * kParameters + Blob::kTerms) = (readings(solve(nudged)) - here) / nudge;
  }
  return whitening_(result);
}

}  // namespace dtn

#include "core/eit/boundary_model.h"

#include <algorithm>
#include <list>

#include "core/eit/sensitivity.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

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

// Hadamard's formula: 2β / (1 + β) ∂τu ∂τv + (1 - β) / 2β μ_u μ_v, times each node's share of the
// arc length.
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

class BoundarySolution : public ForwardSolution {
 public:
  explicit BoundarySolution(std::shared_ptr<const Response> response)
      : response_(std::move(response)) {}

  const Medium& medium() const override { return response_->medium(); }
  const ComplexMatrix& transfer() const override { return response_->transfer(); }
  const Matrix& transfer_errors() const override { return response_->errors(); }
  PatternField field(std::span<const Point> points, std::span<const Point> directions,
                     const Checkpoint& checkpoint) const override {
    return response_->field({points, directions}, checkpoint);
  }
  CellJacobian jacobian(const Protocol& protocol, const Cells& cells,
                        const Checkpoint& checkpoint) const override {
    return sensitivity_on(CellEnergies(*response_, cells, checkpoint), protocol);
  }
  ShapeJacobian shape_jacobian(const Protocol& protocol) const override {
    const std::span<const Place> nodes = response_->interfaces()->nodes();
    return {{nodes.begin(), nodes.end()}, shape_sensitivity(*response_, protocol)};
  }
  std::size_t bytes() const override { return response_->bytes(); }

 private:
  std::shared_ptr<const Response> response_;
};

// An optimiser tries media that nobody asks for again, so their matrices stay out of shared caches.
class BoundaryModel : public ForwardModel, private Keeper {
 public:
  BoundaryModel(std::shared_ptr<const Body> body, Checkpoint checkpoint)
      : body_(std::move(body)), checkpoint_(std::move(checkpoint)) {}

  const Domain& domain() const override { return body_->domain(); }
  std::span<const Footprint> electrodes() const override { return body_->electrodes(); }
  std::shared_ptr<const ForwardSolution> solve(const Medium& medium, double tolerance) override {
    if (checkpoint_) checkpoint_();
    return boundary_solution(
        std::make_shared<Response>(body_, medium, tolerance, Memo(*this, ""), checkpoint_));
  }

 private:
  static constexpr std::size_t kRemembered = 12;

  std::shared_ptr<const void> find_or_make(const std::string& key,
                                           const std::function<Sized()>& make) override {
    const auto found = std::ranges::find(recent_, key, &Entry::first);
    if (found != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, found);
    } else {
      recent_.emplace_front(key, make().value);
      if (recent_.size() > kRemembered) recent_.pop_back();
    }
    return recent_.front().second;
  }

  using Entry = std::pair<std::string, std::shared_ptr<const void>>;

  std::shared_ptr<const Body> body_;
  Checkpoint checkpoint_;
  std::list<Entry> recent_;
};

}  // namespace

std::unique_ptr<ForwardModel> boundary_model(std::shared_ptr<const Body> body,
                                             Checkpoint checkpoint) {
  return std::make_unique<BoundaryModel>(std::move(body), std::move(checkpoint));
}

std::shared_ptr<const ForwardSolution> boundary_solution(std::shared_ptr<const Response> response) {
  return std::make_shared<BoundarySolution>(std::move(response));
}

}  // namespace dtn

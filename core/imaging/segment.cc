#include "core/imaging/segment.h"

#include <algorithm>

#include "core/error.h"
#include "core/imaging/blob_model.h"

namespace dtn {
namespace {

constexpr Index kParameters = BlobModel::kParameters;
constexpr std::size_t kMostBlobs = 8;
constexpr int kSearchPixels = 64;
constexpr double kMostContrast = 0.98;
constexpr double kLeastContrast = 0.02;
constexpr double kLeastRadius = 0.025;  // In diameters.
// What a model misses is far from independent between readings, so they count as this many at most.
constexpr double kEvidence = 60;
// No instrument and model agree better than this share of the change.
constexpr double kLeastMisfit = 0.003;
// The prior's deviation of the second harmonic; higher ones fall with this power of their order.
constexpr double kRoughness = 0.2;
constexpr double kDecay = 1.5;
// Size and contrast trade off in the data. This leans towards the smaller object of higher
// contrast.
constexpr double kContrastSpread = 0.3;
// The cost of one more object.
constexpr double kPrice = 20;

constexpr double kLeastGain = 0.3;

using Blobs = std::vector<Blob>;

// The prior's residuals are these times the parameters' offsets.
Vector stiffness() {
  Vector result = Vector::Zero(kParameters);
  for (Index k = 2; k <= Blob::kHarmonics; ++k)
    result.segment<2>(2 * k - 1).setConstant(std::pow(static_cast<double>(k) / 2, kDecay) /
                                             kRoughness);
  result[Blob::kTerms] = 1 / kContrastSpread;
  return result;
}

Vector offsets(const Blobs& blobs) {
  Vector result(kParameters * blobs.size());
  for (Index k = 0; const Blob& blob : blobs) {
    result.segment(kParameters * k++, kParameters) << blob.terms,
        blob.contrast - std::copysign(1, blob.contrast);
  }
  return result;
}

Blob moved(Blob blob, const Vector& step) {
  blob.center += std::exp(blob.terms[0]) * Point(step[1], step[2]);
  blob.terms += step.head<Blob::kTerms>();
  blob.terms.segment<2>(1).setZero();
  const double sign = std::copysign(1, blob.contrast);
  blob.contrast =
      sign * std::clamp(sign * (blob.contrast + step[Blob::kTerms]), kLeastContrast, kMostContrast);
  return blob;
}

struct State {
  Blobs blobs;
  Vector residual;
  double cost = kInfinity;
};

class Search {
 public:
  Search(BlobModel& model, const LinearImager& imager, const Vector& data)
      : model_(model),
        imager_(imager),
        data_(data),
        canvas_(model.domain(), Pixels(model.domain(), kSearchPixels)),
        evidence_(
            std::min(kEvidence, static_cast<double>(imager.tikhonov().whitening().freedom()))) {}

  State run() {
    State best = state_of({});
    for (int round = 0; round < 3; ++round) {
      const Vector image =
          imager_.paint_bumps(canvas_, imager_.tikhonov().estimate(best.residual).amounts);
      State rival = pruned(refined(
          state_of(joined(best.blobs, find_blobs(canvas_, image), round == 0 ? kMostBlobs : 2)),
          12));
      const bool grew = rival.blobs.size() > best.blobs.size();
      if (rival.cost < best.cost) best = std::move(rival);
      if (!grew) break;
    }
    return refined(best, 10);
  }

 private:
  double noise_energy(const Vector& residual) const {
    return residual.squaredNorm() + std::pow(kLeastMisfit, 2) * data_.squaredNorm();
  }

  // -2 ln of the posterior, with the noise's size unknown.
  State state_of(Blobs blobs) {
    State state{.blobs = std::move(blobs)};
    try {
      state.residual = data_ - model_.change(state.blobs);
    } catch (const Error& error) {
      if (error.fault() == Fault::kCancelled) throw;
      return state;  // The outlines touch, or are too intricate to solve.
    }
    const Index count = std::ssize(state.blobs);
    state.cost = evidence_ * std::log(noise_energy(state.residual)) +
                 stiffness().replicate(count, 1).cwiseProduct(offsets(state.blobs)).squaredNorm() +
                 kPrice * static_cast<double>(count);
    return state;
  }

  // Each newcomer is large enough to count, and then shrinks until it has room.
  Blobs joined(Blobs blobs, const Blobs& newcomers, std::size_t most) const {
    most = std::min(kMostBlobs, blobs.size() + most);
    for (Blob blob : newcomers) {
      blob.terms[0] =
          std::max(blob.terms[0], std::log(1.3 * kLeastRadius * model_.domain().diameter()));
      while (!too_small(blob) && !has_room(model_.domain(), blob, blobs)) blob.terms[0] -= 0.1;
      if (!too_small(blob) && blobs.size() < most) blobs.push_back(blob);
    }
    return blobs;
  }

  bool too_small(const Blob& blob) const {
    return std::exp(blob.terms[0]) < kLeastRadius * model_.domain().diameter();
  }

  // Each blob takes as much of its step as it has room for, so that one at a wall does not hold up
  // the others.
  Blobs stepped(Blobs blobs, const Vector& step) const {
    for (Index k = 0; k < std::ssize(blobs); ++k) {
      Blobs others = blobs;
      others.erase(others.begin() + k);
      Vector own = step.segment(k * kParameters, kParameters);
      own /= std::max(1.0, own.head<Blob::kTerms>().norm() / 0.6);
      for (int halving = 0; halving < 5; ++halving, own /= 2) {
        if (!has_room(model_.domain(), moved(blobs[k], own), others)) continue;
        blobs[k] = moved(blobs[k], own);
        break;
      }
    }
    std::erase_if(blobs, [&](const Blob& blob) { return too_small(blob); });
    return blobs;
  }

  // Levenberg-Marquardt.
  State refined(State state, int iterations) {
    double damping = 10;
    for (int iteration = 0;
         iteration < iterations && !state.blobs.empty() && std::isfinite(state.cost); ++iteration) {
      const double weight = evidence_ / noise_energy(state.residual);
      const Matrix jacobian = model_.jacobian(state.blobs);
      Vector prior = stiffness().replicate(std::ssize(state.blobs), 1).cwiseAbs2();
      const Vector downhill = weight * transposed_product(jacobian, state.residual) -
                              prior.cwiseProduct(offsets(state.blobs));
      // A contrast at its limit stays out of the step.
      for (Index k = Blob::kTerms; const Blob& blob : state.blobs) {
        if (std::abs(blob.contrast) >= kMostContrast && downhill[k] * blob.contrast > 0)
          prior[k] = 1e12;
        k += kParameters;
      }
      const Matrix hessian =
          weight * transposed_product(jacobian, jacobian) + Matrix(prior.asDiagonal());
      const double before = state.cost;
      for (int attempt = 0; attempt < 4 && state.cost == before; ++attempt) {
        const Matrix damped = hessian + damping * Matrix::Identity(hessian.rows(), hessian.cols());
        State next = state_of(stepped(state.blobs, solve_square(damped, downhill).real()));
        damping *= next.cost < state.cost ? 0.4 : 8;
        if (next.cost < state.cost) state = std::move(next);
      }
      if (state.cost > before - kLeastGain) break;
    }
    return state;
  }

  // Drops objects that do not pay their price. The others may need a few steps to make up for one.
  State pruned(State state) {
    while (!state.blobs.empty()) {
      State best;
      for (Index k = 0; k < std::ssize(state.blobs); ++k) {
        Blobs fewer = state.blobs;
        fewer.erase(fewer.begin() + k);
        if (State without = state_of(fewer); without.cost < best.cost) best = std::move(without);
      }
      if (best.cost > state.cost + evidence_) break;
      best = refined(best, 4);
      if (best.cost >= state.cost) break;
      state = std::move(best);
    }
    return state;
  }

  BlobModel& model_;
  const LinearImager& imager_;
  const Vector& data_;
  Canvas canvas_;
  double evidence_;
};

}  // namespace

Vector Segmentation::classes(const Canvas& canvas) const {
  Vector result = Vector::Zero(canvas.mask().size());
  for (Index i = 0; const Point point : to_points(canvas.points())) {
    const auto owner =
        std::ranges::find_if(blobs, [&](const Blob& blob) { return blob.level(point) < 1; });
    if (owner != blobs.end() && canvas.mask()[i] == 1) result[i] = owner->contrast > 0 ? 1 : 2;
    ++i;
  }
  return result;
}

Segmentation segment(ForwardModel& model, const LinearImager& imager, const ComplexVector& frame) {
  const Baseline& baseline = imager.baseline();
  const Whitening& plain = imager.tikhonov().whitening();
  const Whitening whitening = plain.discounting(plain.calibrated(frame.real()));
  const Vector data = whitening(plain.calibrated((frame - baseline.reference).real()));
  if (data.norm() <= 1e-7 * imager.tikhonov().whitened(frame.real()).norm()) return {};
  BlobModel blob_model(model, baseline.solution(), baseline.protocol, whitening);
  const State found = Search(blob_model, imager, data).run();
  return {.blobs = found.blobs, .misfit = found.residual.norm() / data.norm()};
}

}  // namespace dtn

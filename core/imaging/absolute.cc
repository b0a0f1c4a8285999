#include "core/imaging/absolute.h"

#include "core/imaging/noise.h"
#include "core/numerics/decompose.h"

namespace dtn {
namespace {

constexpr int kMostIterations = 30;
constexpr int kMostHalvings = 3;
// Rounds on one linearisation, each of which updates the noise and the prior's weights.
constexpr int kRounds = 3;
// The assumed noise is this many times what the model leaves, since it has fitted the rest, but no
// more than the next constant.
constexpr double kInflation = 1.4;
constexpr double kMostNoise = 0.05;
// Errors that clump count as larger. What is not yet fitted clumps too, hence the limit.
constexpr double kMostClumping = 3;
// It falls by at most this factor in a step, so that the linearisation holds.
constexpr double kFastestFall = 6;
// Below this, every organ has appeared.
constexpr double kQuietNoise = 2e-3;
// The forward solution's estimates are about this many times its errors.
constexpr double kCaution = 5;
// The root mean square of a step of the logarithms at which the search ends.
constexpr double kSettledStep = 0.015;
constexpr double kLongestLeap = 1.5;
constexpr double kLargestLogarithm = 6;
constexpr double kLargestPhase = 1.2;
// A contact's unknown is its impedance over the one that it starts from, whose ζ is at least this
// share of its width. Its real part falls to no less than the next share in a step.
constexpr double kLeastStartingZeta = 0.05;
constexpr double kSteepestFall = 0.1;
// The deviation of the contacts from their mean, and of any unknown from its start.
constexpr double kContactSpread = 2;
constexpr double kLooseDeviation = 30;
// The estimate is that of the smooth prior with twice its steps, and this share of the steepest
// step nearby, since an edge may be a little to one side.
constexpr double kDoubtfulWeight = 0.25;
constexpr double kEdgeShare = 0.3;

std::vector<Index> own_cells(const Covering& covering) {
  std::vector<Index> cells;
  for (Index cell = 0; cell < covering.partition.size(); ++cell) {
    if (covering.stand_ins[cell] == cell) cells.push_back(cell);
  }
  return cells;
}

std::vector<Index> contacts_of(const ForwardSolution& solution) {
  std::vector<Index> contacts;
  for (Index l = 0; const double size : solution.electrode_sizes()) {
    if (solution.medium().model == ElectrodeModel::kComplete && size > 0) contacts.push_back(l);
    ++l;
  }
  return contacts;
}

double root_mean_square(const auto& values) {
  return values.norm() / std::sqrt(static_cast<double>(values.size()));
}

Complex clamped(Complex value, double real, double imag) {
  return {std::clamp(value.real(), -real, real), std::clamp(value.imag(), -imag, imag)};
}

}  // namespace

// The unknowns are the cells' logarithms and then the contacts. Where the frame is complex, their
// imaginary parts follow in the linear systems, and so do the readings'.
class AbsoluteImager::Descent {
 public:
  Descent(const AbsoluteImager& imager, const ComplexVector& frame, const ImageTask& task)
      : imager_(imager),
        protocol_(imager.baseline().protocol),
        task_(task),
        frame_(frame),
        weights_(reading_weights(frame.cwiseAbs())),
        cells_(std::ssize(imager.cells_)),
        contacts_(std::ssize(imager.contacts_)),
        parts_(is_real(frame) ? 1 : 2),
        start_(ComplexVector::Zero(cells_ + contacts_)),
        first_zeta_(contacts_) {
    const ForwardSolution& background = imager.baseline().solution();
    for (Index k = 0; const Index l : imager.contacts_) {
      first_zeta_[k++] = std::max(std::abs(background.medium().zeta[l]),
                                  kLeastStartingZeta * background.electrode_width(l));
    }
    start_.tail(contacts_).setOnes();
  }

  Image run() {
    State state = evaluate(start_, task_.search);
    model_errors_ = state.solution->reading_errors(protocol_);
    noise_ = std::max(kInflation * root_mean_square(state.residual), 1e-6);
    Vector moved = Vector::Zero(cells_);
    bool falling = true;
    for (int count = 1; count <= kMostIterations; ++count) {
      if (count > 1 && falling) reweigh(state);
      linearise(state);
      const double noise_before = noise_;
      std::optional<State> better = line_search(state, step_from(state, falling));
      if (!better) break;
      moved = (better->unknowns - state.unknowns).head(cells_).cwiseAbs();
      const bool gaining = better->residual.norm() < 0.8 * state.residual.norm();
      falling = falling && (gaining || noise_ < 0.5 * noise_before);
      state = std::move(*better);
      if (task_.progress) task_.progress(count, misfit(state));
      if (!falling && root_mean_square(moved) < kSettledStep) break;
    }
    return image(evaluate(state.unknowns, task_.settle), moved);
  }

 private:
  struct State {
    ComplexVector unknowns;
    std::shared_ptr<const ForwardSolution> solution;
    ComplexVector residual;  // Weighted.

    const ConductivityMap& map() const { return *solution->medium().background; }
  };

  State evaluate(const ComplexVector& unknowns, const ImageTask::Solve& solve) const {
    ComplexVector values = ComplexVector::Constant(imager_.covering_->partition.size(), kNaN);
    values(imager_.cells_) = unknowns.head(cells_).array().exp();
    Medium medium = imager_.baseline().solution().medium();
    medium.background = std::make_shared<ConductivityMap>(imager_.covering_, values);
    const Complex scale = medium.background->scale();
    medium.zeta(imager_.contacts_) = scale * first_zeta_.cwiseProduct(unknowns.tail(contacts_));
    State state{unknowns, solve(medium)};
    state.residual = weights_.cwiseProduct(
        frame_ - protocol_.without_grounds(protocol_.read(state.solution->transfer())) / scale);
    return state;
  }

  void reweigh(State& state) {
    const Vector weights =
        likeliest_weights(frame_.cwiseAbs(), state.residual.cwiseAbs().cwiseQuotient(weights_));
    state.residual = state.residual.cwiseProduct(weights.cwiseQuotient(weights_));
    weights_ = weights;
  }

  double misfit(const State& state) const {
    return state.residual.cwiseQuotient(weights_).norm() / frame_.norm();
  }

  Vector stacked(const ComplexVector& values) const {
    Vector result(parts_ * values.size());
    result.head(values.size()) = values.real();
    if (parts_ == 2) result.tail(values.size()) = values.imag();
    return result;
  }

  void linearise(const State& state) {
    const ForwardSolution& solution = *state.solution;
    const CellJacobian by_cells = solution.jacobian(
        {.protocol = protocol_, .cells = imager_.covering_->partition, .with_errors = false});
    const ComplexMatrix by_contacts = contacts_ > 0 ? solution.contact_jacobian(protocol_).values
                                                    : ComplexMatrix(0, protocol_.size());
    const Index size = cells_ + contacts_;
    ComplexVector factors(size);
    factors << state.map().values()(imager_.cells_) / state.map().scale(), first_zeta_;
    jacobian_.resize(parts_ * size, parts_ * protocol_.size());
    ComplexVector column(size);
    for (Index i = 0; i < protocol_.size(); ++i) {
      column << by_cells.values(imager_.cells_, i), by_contacts(imager_.contacts_, i);
      if (by_cells.values_imag.size() > 0)
        column.head(cells_).imag() = by_cells.values_imag(imager_.cells_, i);
      column = weights_[i] * factors.cwiseProduct(column);
      jacobian_.col(i) = stacked(column.conjugate());
      if (parts_ == 2) jacobian_.col(protocol_.size() + i) << column.imag(), column.real();
    }
    normal_ = gram(jacobian_);
  }

  // Half the gradient of the prior on the contacts, and of what keeps every unknown finite.
  ComplexVector restraint(const ComplexVector& unknowns) const {
    ComplexVector result = (unknowns - start_) / (kLooseDeviation * kLooseDeviation);
    result.tail(contacts_) += mixed_product(unit_patterns(contacts_), unknowns.tail(contacts_)) /
                              (kContactSpread * kContactSpread);
    return result;
  }

  double objective(const State& state) const {
    return state.residual.squaredNorm() / (noise_ * noise_) +
           imager_.roughness_.energy(imager_.prior_, state.unknowns.head(cells_)) +
           restraint(state.unknowns).dot(state.unknowns - start_).real();
  }

  // The posterior's precision, and half the prior's gradient, both times the noise's variance.
  std::pair<Matrix, Vector> precision(const Roughness::Quadratic& roughness,
                                      const ComplexVector& unknowns) const {
    const double variance = noise_ * noise_;
    const Vector values = stacked(unknowns);
    Matrix matrix = normal_;
    Vector gradient = variance * stacked(restraint(unknowns));
    matrix.diagonal().array() +=
        variance / (kLooseDeviation * kLooseDeviation) + 1e-13 * matrix.diagonal().maxCoeff();
    for (Index first = 0; first < matrix.rows(); first += cells_ + contacts_) {
      imager_.roughness_.add(roughness, first > 0 ? 1 : 0, variance, values.segment(first, cells_),
                             matrix.block(first, first, cells_, cells_),
                             gradient.segment(first, cells_));
      matrix.block(first + cells_, first + cells_, contacts_, contacts_) +=
          variance / (kContactSpread * kContactSpread) * unit_patterns(contacts_);
    }
    return {std::move(matrix), gradient};
  }

  // From what a step would leave, and no less than the model's own errors.
  double noise_for(const Vector& left) const {
    const double clumping =
        std::min(error_clumping(protocol_, left.head(protocol_.size())), kMostClumping);
    const double size = left.norm() / std::sqrt(protocol_.size());
    return std::clamp(std::max(kInflation * std::sqrt(clumping) * size,
                               root_mean_square(weights_.cwiseProduct(model_errors_)) / kCaution),
                      1e-6, kMostNoise);
  }

  // It sets the noise too. While that is falling, the first round tries how much could be fitted.
  ComplexVector step_from(const State& state, bool falling) {
    const Vector residual = stacked(state.residual);
    const Vector pull = product(jacobian_, residual);
    const Vector falls = (kSteepestFall - 1) * state.unknowns.real();
    ComplexVector step = ComplexVector::Zero(cells_ + contacts_);
    Roughness::Quadratic roughness;
    std::vector<bool> held(step.size());
    if (falling) noise_ = std::max(noise_ / kFastestFall, task_.regularisation.value_or(0));
    for (int round = 0; round < kRounds + (falling ? 0 : 1); ++round) {
      if (falling && round == 1 && !task_.regularisation)
        noise_ =
            std::max(noise_, noise_for(residual - transposed_product(jacobian_, stacked(step))));
      // The total variation would let nothing grow from a flat image.
      const bool is_early =
          falling && round == 0 && (noise_ > kQuietNoise || state.unknowns == start_);
      roughness =
          imager_.prior_ == Prior::kSmooth || is_early
              ? imager_.roughness_.smooth()
              : imager_.roughness_.total_variation((state.unknowns + step).head(cells_), roughness);
      auto [matrix, gradient] = precision(roughness, state.unknowns);
      // A contact that would turn negative is held, or the cells would make up for the impossible.
      for (Index k = cells_; k < step.size(); ++k) {
        held[k] = held[k] || step[k].real() < falls[k];
        if (!held[k]) continue;
        matrix(k, k) *= 1e6;
        gradient[k] -= matrix(k, k) * falls[k];
      }
      const Vector solved = solve_factored(cholesky(std::move(matrix)), pull - gradient);
      step.real() = solved.head(step.size());
      if (parts_ == 2) step.imag() = solved.tail(step.size());
    }
    step.tail(contacts_).real() = step.tail(contacts_).real().cwiseMax(falls.tail(contacts_));
    return step;
  }

  std::optional<State> line_search(const State& state, ComplexVector step) const {
    for (int halvings = 0; halvings <= kMostHalvings; ++halvings, step /= 2) {
      ComplexVector moved = state.unknowns + step;
      for (Index k = 0; k < cells_; ++k) {
        moved[k] = clamped(state.unknowns[k] + clamped(step[k], kLongestLeap, kLongestLeap),
                           kLargestLogarithm, kLargestPhase);
      }
      State trial = evaluate(moved, task_.search);
      if (objective(trial) < objective(state)) return trial;
    }
    return std::nullopt;
  }

  // The total variation's own quadratic would be far too sure of flat regions, and so has no part
  // in the deviations.
  Image image(const State& state, const Vector& last_move) {
    const ComplexVector logarithms = state.unknowns.head(cells_);
    const double regularisation = noise_;
    noise_ = std::max(noise_, root_mean_square(state.residual));
    Roughness::Quadratic smooth = imager_.roughness_.smooth();
    smooth.weights *= kDoubtfulWeight;
    const Vector variances = inverse_diagonal(cholesky(precision(smooth, state.unknowns).first));
    const Vector deviations = noise_ * variances.head(cells_).cwiseSqrt() + last_move +
                              kEdgeShare * imager_.roughness_.steepest_steps(logarithms);
    const auto sampled = [&](const Vector& own) -> Eigen::ArrayXd {
      Vector pixels = Vector::Zero(imager_.covering_->partition.size());
      pixels(imager_.cells_) = own;
      return task_.canvas.sample(imager_.pixels_, Vector(pixels(state.map().sources())));
    };
    const Eigen::ArrayXd sizes = sampled(logarithms.real()).exp();
    const Eigen::ArrayXd phases = sampled(logarithms.imag());
    Image result{.values = sizes * phases.cos(),
                 .deviations = sizes * sampled(deviations).expm1(),
                 .regularisation = regularisation,
                 .misfit = misfit(state),
                 .zeta = state.solution->medium().zeta / state.map().scale()};
    if (parts_ == 2) result.values_imag = sizes * phases.sin();
    return result;
  }

  const AbsoluteImager& imager_;
  const Protocol& protocol_;
  const ImageTask& task_;
  const ComplexVector& frame_;
  Vector weights_;
  Index cells_;
  Index contacts_;
  Index parts_;
  ComplexVector start_;
  Vector first_zeta_;

  Vector model_errors_;
  double noise_ = 0;
  Matrix jacobian_;  // Weighted, with a row for each unknown.
  Matrix normal_;    // Its Gram matrix.
};

AbsoluteImager::AbsoluteImager(const Baseline& baseline, Prior prior)
    : Reconstruction(baseline),
      prior_(prior),
      pixels_(pixels_of(baseline.solution().body())),
      covering_(baseline.solution().medium().background->covering()),
      cells_(own_cells(*covering_)),
      contacts_(contacts_of(baseline.solution())),
      roughness_(pixels_, cells_) {}

Image AbsoluteImager::image(const ComplexVector& frame, const ImageTask& task) const {
  return Descent(*this, frame, task).run();
}

}  // namespace dtn

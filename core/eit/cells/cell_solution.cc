#include "core/eit/cells/cell_solution.h"

#include <Eigen/LU>

#include "core/cells/overlaps.h"
#include "core/eit/cells/coefficients.h"

namespace dtn {
namespace {

constexpr Index kPointsBetweenCheckpoints = 4096;
// From a test function's coefficient to the largest error of a value, and from its mean slope to
// the largest error of a slope.
constexpr double kValuePeak = 0.3;
constexpr double kSlopePeak = 1.6;

template <typename Scalar>
class FieldReader {
 public:
  FieldReader(const Approximation& approximation, const Fields<Scalar>& fields,
              const Matrix& patterns)
      : space_(*approximation.space),
        fields_(fields),
        patterns_(patterns),
        allowance_(approximation.allowance) {}

  // `direction` is null for the value. The errors are the local ones alone.
  std::pair<ComplexVector, Vector> at(int cell, const Barycentric& where,
                                      const Position* direction) const {
    const Polynomials& polynomials = space_.polynomials();
    const CellShape shape = space_.mesh().shape(cell);
    Vector weights = polynomials.values(where, polynomials.size);
    Vector peaks = Vector::Constant(polynomials.tests(), kValuePeak);
    if (direction != nullptr) {
      const Position along = shape.jacobian(where).inverse() * *direction;
      weights = polynomials.slopes(where)
                    .topRows(polynomials.size)
                    .lazyProduct(along.head(shape.dimension));
      // Any vertex may be a singularity.
      const double nearness = 1 / std::sqrt(std::max(1 - where.maxCoeff(), 0.02));
      peaks = kSlopePeak * nearness *
              (space_.unit_stiffness()->of(cell).segment(polynomials.own_energies(), peaks.size()) /
               shape.measure(shape.center()))
                  .cwiseSqrt();
    }
    const auto all = Eigen::seqN(0, patterns_.rows());
    const Eigen::VectorX<Scalar> units =
        fields_.values.view()(all, space_.unknowns(cell)).lazyProduct(weights);
    const Dense<Scalar> residuals = fields_.residuals.view()(all, space_.tests(cell));
    peaks.array() *= allowance_ / fields_.test_roots(space_.tests(cell)).array();
    return {patterns_.transpose().lazyProduct(units),
            patterns_.transpose().lazyProduct(residuals).cwiseAbs().eval().lazyProduct(peaks)};
  }

 private:
  const Space& space_;
  const Fields<Scalar>& fields_;
  const Matrix& patterns_;
  double allowance_;
};

}  // namespace

CellSolution::CellSolution(std::shared_ptr<const CellOperator> op, Medium medium, double aim,
                           const Checkpoint& checkpoint)
    : op_(std::move(op)),
      medium_(std::move(medium)),
      approximation_(op_->solve(medium_, aim, checkpoint)),
      transfer_(approximation_.form.rowwise() - approximation_.form.colwise().mean()) {
  // Equal voltages should drive no current at all.
  const double leak = medium_.model == ElectrodeModel::kGap
                          ? kLeastResistance / op_->geometry().resistance()
                          : approximation_.admittance.rowwise().sum().cwiseAbs().sum();
  const double bulk = op_->geometry().resistance() + approximation_.scales[1];
  floor_ = (3 * kLeastResistance * op_->geometry().crowding() + leak * bulk) * bulk;
}

Vector CellSolution::reading_errors(const Protocol& protocol) const {
  std::vector<std::array<Index, 2>> pairs;
  pairs.reserve(protocol.readings.size());
  for (const auto& [drive, measure] : protocol.readings) pairs.push_back({drive, measure});
  return approximation_.errors(op_->goal(), protocol.drives, protocol.measures, pairs) +
         protocol.read_errors(Matrix::Constant(transfer_.rows(), transfer_.cols(), floor_ / 4));
}

Position CellSolution::worst_point() const {
  int worst = 0;
  approximation_.indicators(op_->goal()).maxCoeff(&worst);
  const CellShape shape = approximation_.space->mesh().shape(worst);
  return shape.at(shape.center());
}

// Errors from afar are like those of the voltages, and vary over the distance from the boundary.
Phasors CellSolution::field(const Matrix& patterns, std::span<const Position> points,
                            std::span<const Position> directions,
                            const Checkpoint& checkpoint) const {
  const Overlaps overlaps(*approximation_.space);
  const Vector remote =
      (floor_ + approximation_.allowance * approximation_.entry_errors.maxCoeff()) / 2 *
      patterns.cwiseAbs().colwise().sum();
  const ComplexVector grounds =
      patterns.transpose().lazyProduct(approximation_.form.colwise().mean().transpose());
  Phasors result{ComplexMatrix(points.size(), patterns.cols()),
                 Matrix(points.size(), patterns.cols())};
  const auto read = [&](const auto& fields) {
    const FieldReader reader(approximation_, fields, patterns);
    for (Index i = 0; i < std::ssize(points); ++i) {
      if (checkpoint && i % kPointsBetweenCheckpoints == 0) checkpoint();
      const auto [cell, where] = overlaps.locate(
          points[i], medium_.has_inclusions() ? medium_.inclusions->at(points[i]) : -1);
      auto [values, local] = reader.at(cell, where, directions.empty() ? nullptr : &directions[i]);
      double reach = 1;
      if (directions.empty()) {
        values -= grounds;
      } else {
        reach = std::abs(body().height_above(points[i])) +
                approximation_.space->mesh().shape(cell).bounds().diagonal().norm();
      }
      result.values.row(i) = values;
      result.errors.row(i) = local + remote / reach;
    }
  };
  std::visit(read, approximation_.fields);
  return result;
}

// A solution that has missed its aim is all that a tighter one would give.
std::shared_ptr<const ForwardSolution> CellModel::solve(const Medium& medium, double aim) {
  if (!last_ || last_->medium() != medium || aim > last_aim_ ||
      (aim < last_aim_ && last_->error() <= last_aim_)) {
    last_ = std::make_shared<CellSolution>(op_, medium, aim, checkpoint_);
    last_aim_ = aim;
  }
  return last_;
}

}  // namespace dtn

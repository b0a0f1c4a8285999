#include "core/eit/cells/cell_solution.h"

#include "core/cells/field.h"
#include "core/eit/cells/coefficients.h"

namespace dtn {

CellSolution::CellSolution(std::shared_ptr<const CellOperator> op, Medium medium, double aim)
    : op_(std::move(op)),
      medium_(std::move(medium)),
      approximation_(op_->solve(medium_, aim)),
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

// Errors from afar are like those of the voltages.
Phasors CellSolution::field(const Matrix& patterns, std::span<const Position> points,
                            std::span<const Position> directions) const {
  const double remote =
      (floor_ + approximation_.allowance * approximation_.entry_errors.maxCoeff()) / 2;
  const auto inclusion_at = [&](const Position& point) {
    return medium_.has_inclusions() ? medium_.inclusions->at(point) : -1;
  };
  auto [values, errors] =
      read_field(approximation_, {body(), patterns, remote * patterns.cwiseAbs().colwise().sum(),
                                  points, directions, inclusion_at});
  if (directions.empty())
    values.rowwise() -= approximation_.form.colwise().mean().lazyProduct(patterns).eval();
  return {std::move(values), std::move(errors)};
}

// A solution that has missed its aim is all that a tighter one would give.
std::shared_ptr<const ForwardSolution> CellModel::solve(const Medium& medium, double aim) {
  if (!last_ || last_->medium() != medium || aim > last_aim_ ||
      (aim < last_aim_ && last_->error() <= last_aim_)) {
    last_ = std::make_shared<CellSolution>(op_, medium, aim);
    last_aim_ = aim;
  }
  return last_;
}

}  // namespace dtn

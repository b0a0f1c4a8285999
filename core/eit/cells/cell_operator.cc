#include "core/eit/cells/cell_operator.h"

#include "core/eit/cells/coefficients.h"
#include "core/error.h"
#include "core/shared_work.h"
#include "core/stopwatch.h"

namespace dtn {
namespace {

// Media add errors of their own to what training leaves.
constexpr std::array kTrainedShare{0.7, 0.95};
// Undriven voltages that a good conductor has shrunk below this share of the body's resistance need
// no further digits.
constexpr double kLeastVoltage = 1e-3;

// Each electrode and the next make a pattern. Two patterns are undriven by each other if they share
// no electrode, and have no finite voltage if they share a point.
Goal adjacent_goal(const CellGeometry& geometry) {
  const Vector sizes = geometry.electrode_sizes();
  const Index count = sizes.size();
  Goal goal{.patterns = Matrix::Identity(count, count),
            .kinds = Eigen::MatrixXi::Ones(count, count),
            .least_scale = kLeastVoltage * geometry.resistance()};
  for (Index l = 0; l < count; ++l) {
    const std::array sharing{l, (l + count - 1) % count};
    goal.patterns(l, sharing[1]) = -1;
    auto kinds = goal.kinds(sharing, sharing);
    kinds = kinds.cwiseMin(sizes[l] > 0 ? 0 : -1).eval();
  }
  return goal;
}

// The ports' values are voltages, and the admittance is singular along the constants.
PortProblem::Drive drive_complete(const ComplexMatrix& admittance, const Matrix& patterns) {
  const double shift =
      admittance.diagonal().cwiseAbs().mean() / static_cast<double>(patterns.rows());
  const ComplexMatrix voltages = solve_square(admittance.array() + shift, patterns);
  return {voltages, voltages.transpose()};
}

// The ports' values are current densities.
PortProblem::Drive drive_gap(const ComplexMatrix& admittance, const Matrix& patterns,
                             const Vector& sizes) {
  const Vector densities = sizes.cwiseInverse();
  const ComplexMatrix values = densities.asDiagonal() * patterns;
  return {-(densities.asDiagonal() * complex_product(admittance, values)), values.transpose()};
}

}  // namespace

Tolerance cell_tolerance(const Body& body, const Medium& medium, std::optional<double> given) {
  const bool is_rough = medium.background && medium.background->is_rough();
  return cell_tolerance(given, usual_cell_tolerance(body.dimension(), is_rough));
}

CellOperator::CellOperator(std::shared_ptr<const CellGeometry> geometry, Simplices grid, int degree)
    : geometry_(std::move(geometry)),
      grid_(std::move(grid)),
      degree_(degree),
      goal_(adjacent_goal(*geometry_)),
      own_space_(geometry_->discretise(grid_, {}, degree_)) {}

std::shared_ptr<const Space> CellOperator::kept_space(int degree) const {
  if (degree == degree_) return own_space_;
  const auto lock = lock_patiently(keeping_);
  std::shared_ptr<const Space>& space = kept_.at(degree);
  if (!space) space = geometry_->discretise(grid_, {}, degree);
  return space;
}

std::shared_ptr<const CellOperator::Start> CellOperator::start_for(const Medium& medium) const {
  std::unique_lock lock(mutex_);
  if (last_start_ && *last_start_->inclusions == *medium.inclusions) return last_start_;
  lock.unlock();
  auto start = std::make_shared<Start>(medium.inclusions, grid_);
  geometry_->resolve(start->grid, *medium.inclusions);
  start->space = geometry_->discretise(start->grid, medium, degree_);
  lock.lock();
  return last_start_ = std::move(start);
}

// One for inclusions is about as large as its first, and one of the next degree twice that.
std::size_t CellOperator::bytes() const {
  const std::size_t spaces = degree_ < top_degree(kRoughTolerance) ? 4 : 2;
  return geometry_->body().bytes() + 2 * grid_.bytes() + spaces * own_space_->bytes();
}

PortProblem CellOperator::problem(const Medium& medium) const {
  const auto refine = [this](Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                             double allowed) {
    geometry_->refine(grid, mesh, indicators, allowed, false);
  };
  const auto discretise = [this, &medium](const Simplices& grid, int degree) {
    const bool is_kept = &grid == &grid_ && degree <= top_degree(kRoughTolerance);
    return is_kept ? kept_space(degree) : geometry_->discretise(grid, medium, degree);
  };
  const auto coefficients = [this, &medium](const Space& space) {
    Coefficients result = body_coefficients(space, medium);
    require_uncovered(space, result.sizes);
    if (medium.model == ElectrodeModel::kComplete)
      result.conductances = contact_conductances(space, *geometry_, medium.zeta);
    return result;
  };
  const auto drive = [&medium](const Space& space, const ComplexMatrix& admittance) {
    const Matrix patterns = unit_patterns(space.ports());
    return medium.model == ElectrodeModel::kGap
               ? drive_gap(admittance, patterns, space.port_sizes())
               : drive_complete(admittance, patterns);
  };
  return {refine, discretise, coefficients, drive, goal_};
}

Approximation CellOperator::solve(const Medium& medium, double aim) const {
  const PortProblem own = problem(medium);
  if (medium.has_inclusions()) {
    const auto start = start_for(medium);
    return adapt(own, start->grid, start->space, top_degree(aim), aim).approximation;
  }
  return adapt(own, grid_, own.discretise(grid_, degree_), top_degree(aim), aim).approximation;
}

Approximation CellOperator::solve(const PortProblem& problem, Simplices grid, const Medium& medium,
                                  double aim) const {
  if (medium.has_inclusions()) geometry_->resolve(grid, *medium.inclusions);
  return adapt(problem, grid, problem.discretise(grid, degree_), top_degree(aim), aim)
      .approximation;
}

TrainedCells train_cells(const std::shared_ptr<const CellGeometry>& geometry,
                         const Partition* partition, std::optional<double> tolerance) {
  const Stopwatch stopwatch;
  TrainedCells trained{.grid = geometry->first_grid(partition),
                       .degree = geometry->first_degree(partition, tolerance)};
  const Medium uniform{.zeta = geometry->trained_zeta()};
  const CellOperator first(geometry, trained.grid, trained.degree);
  PortProblem problem = first.problem(uniform);
  std::shared_ptr<const Space> space = problem.discretise(first.grid(), trained.degree);
  trained.unknowns = space->size();
  if (uniform.zeta.size() > 0) {
    const double aim = kTrainedShare.at(trained.grid.dimension() - 2) *
                       tolerance.value_or(usual_cell_tolerance(geometry->body().dimension(),
                                                               partition != nullptr));
    problem.demanded = tolerance;
    problem.refine = [&](Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                         double allowed) {
      geometry->refine(grid, mesh, indicators, allowed, true);
    };
    auto [reached, finer] = adapt(problem, trained.grid, std::move(space), trained.degree, aim);
    if (finer) trained.grid = std::move(*finer);
    trained.unknowns = reached.space->size();
    trained.report.value_error = trained.report.flux_error = reached.error();
    if (reached.error() > aim) trained.report.stop = Stop::kNoProgress;
  }
  trained.report.seconds = stopwatch.seconds();
  return trained;
}

}  // namespace dtn

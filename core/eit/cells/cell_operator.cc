#include "core/eit/cells/cell_operator.h"

#include "core/eit/cells/coefficients.h"
#include "core/error.h"
#include "core/stopwatch.h"

namespace dtn {
namespace {

constexpr double kLimitOverAim = 10;
constexpr int kPlainPixels = 16;
constexpr int kUsualDegree = 3;
// Media add errors of their own to what training leaves.
constexpr double kTrainedShare = 0.7;
// Undriven voltages that a good conductor has shrunk below this need no further digits.
constexpr double kLeastVoltage = 1e-3;

// Where the user's cells are many, they and not the degree resolve the field.
int first_degree(Index cells, double tolerance) {
  if (tolerance <= 1e-4) return Polynomials::kMaxDegree;
  return cells > 1100 && tolerance > 1e-3 ? kUsualDegree - 1 : kUsualDegree;
}

// Small steps near the aim take longer, and end on a smaller grid, which every query gains from.
void refine_thriftily(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                      double allowed) {
  const double total = indicators.sum();
  refine_marked(grid, mesh, indicators, allowed > total / 4 ? total : allowed);
}

// Each electrode and the next make a pattern. Two patterns are undriven by each other if they share
// no electrode, and have no finite voltage if they share a point.
Goal adjacent_goal(std::span<const Footprint> electrodes) {
  const Index count = std::ssize(electrodes);
  Goal goal{.patterns = Matrix::Identity(count, count),
            .kinds = Eigen::MatrixXi::Ones(count, count),
            .least_scale = kLeastVoltage};
  for (Index l = 0; l < count; ++l) {
    const std::array sharing{l, (l + count - 1) % count};
    goal.patterns(l, sharing[1]) = -1;
    auto kinds = goal.kinds(sharing, sharing);
    kinds = kinds.cwiseMin(electrodes[l].width() > 0 ? 0 : -1).eval();
  }
  return goal;
}

std::vector<Tie> ties_of(const Domain& domain, std::span<const Footprint> electrodes,
                         std::span<const BoundarySide> boundary, const Polynomials& polynomials) {
  const Matrix constant =
      Vector::NullaryExpr(polynomials.size, [](Index i) { return i < 3 ? 1.0 : 0.0; });
  std::vector<Tie> ties;
  for (int port = 0; const auto& [loop, begin, end] : electrodes) {
    const double lap = domain.loops()[loop].length();
    const auto offset = [&](const BoundarySide& side, double s) {
      return side.loop == loop ? std::abs(std::remainder(s - (begin + end) / 2, lap)) : kInfinity;
    };
    for (const BoundarySide& side : boundary) {
      if (offset(side, (side.begin + side.end) / 2) >= (end - begin) / 2) continue;
      ties.push_back({side.cell, port,
                      std::abs(side.end - side.begin) * polynomials.side_masses[side.opposite()],
                      constant});
    }
    if (begin == end) {
      const BoundarySide& side = *std::ranges::min_element(
          boundary, {}, [&](const BoundarySide& one) { return offset(one, one.begin); });
      const Vector values = polynomials.values(Barycentric::Unit(side.corners[0]));
      ties.push_back({side.cell, port, values * values.transpose(), constant});
    }
    ++port;
  }
  return ties;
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
                             std::span<const Footprint> electrodes) {
  Vector densities(electrodes.size());
  for (Index l = 0; const Footprint& one : electrodes)
    densities[l++] = one.width() > 0 ? 1 / one.width() : 1;
  const ComplexMatrix values = densities.asDiagonal() * patterns;
  return {-(densities.asDiagonal() * complex_product(admittance, values)), values.transpose()};
}

}  // namespace

Tolerance cell_tolerance(const Medium& medium, std::optional<double> given) {
  const double aim =
      medium.background && medium.background->is_rough() ? kRoughTolerance : kSmoothTolerance;
  return given ? Tolerance::of(given, aim) : Tolerance{.aim = aim, .limit = kLimitOverAim * aim};
}

CellOperator::CellOperator(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes,
                           Simplices grid, int degree)
    : domain_(std::move(domain)),
      electrodes_(std::move(electrodes)),
      crowding_(crowding_of(*domain_, electrodes_)),
      grid_(std::move(grid)),
      goal_(adjacent_goal(electrodes_)),
      space_(space_on(grid_, {}, degree)) {}

ClippedGrid CellOperator::clipped(const Simplices& grid, const Medium& medium) const {
  Clipping clipping{.domain = *domain_,
                    .stops = std::vector<std::vector<double>>(domain_->loops().size())};
  for (const auto& [loop, begin, end] : electrodes_)
    clipping.stops[loop].insert(clipping.stops[loop].end(), {begin, end});
  if (medium.has_inclusions()) {
    clipping.inclusions = medium.inclusions->loops();
    clipping.uppermost = [&](std::uint64_t around) { return medium.inclusions->uppermost(around); };
  }
  return clip(grid, clipping);
}

std::shared_ptr<const Space> CellOperator::space_on(const Simplices& grid, const Medium& medium,
                                                    int degree) const {
  auto [mesh, boundary] = clipped(grid, medium);
  const Polynomials& polynomials = Polynomials::of(2, degree);
  return std::make_shared<Space>(std::move(mesh), polynomials,
                                 ties_of(*domain_, electrodes_, boundary, polynomials),
                                 std::ssize(electrodes_));
}

// A space of the next degree is about twice as large.
std::size_t CellOperator::bytes() const {
  const std::size_t spaces = space_->polynomials().degree < kUsualDegree ? 3 : 1;
  return domain_->bytes() + grid_.bytes() + spaces * space_->bytes();
}

PortProblem CellOperator::problem(const Medium& medium) const {
  const auto count = static_cast<int>(electrodes_.size());
  const auto discretise = [this, &medium](const Simplices& grid, int degree) {
    if (&grid != &grid_ || degree != kUsualDegree) return space_on(grid, medium, degree);
    std::call_once(raised_, [&] { raised_space_ = space_on(grid, medium, degree); });
    return raised_space_;
  };
  const auto coefficients = [this, &medium](const Space& space) {
    Coefficients result = body_coefficients(space, medium);
    require_uncovered(space, result.sizes);
    if (medium.model == ElectrodeModel::kComplete)
      result.conductances = contact_conductances(space, electrodes_, crowding_, medium.zeta);
    return result;
  };
  const auto drive = [this, &medium, count](const ComplexMatrix& admittance) {
    const Matrix patterns = unit_patterns(count);
    return medium.model == ElectrodeModel::kGap ? drive_gap(admittance, patterns, electrodes_)
                                                : drive_complete(admittance, patterns);
  };
  return {refine_marked, discretise, coefficients, drive, goal_};
}

Approximation CellOperator::solve(const PortProblem& problem, const Medium& medium,
                                  std::vector<SizeDemand> demands, double aim,
                                  const Checkpoint& checkpoint) const {
  const int degree = space_->polynomials().degree;
  const int top_degree =
      std::max(degree, aim < kSmoothTolerance ? Polynomials::kMaxDegree : kUsualDegree);
  if (demands.empty() && !medium.has_inclusions())
    return adapt(problem, grid_, space_, top_degree, aim, checkpoint).approximation;
  if (medium.has_inclusions())
    std::ranges::copy(demands_of(medium.inclusions->loops()), std::back_inserter(demands));
  Simplices grid = grid_;
  refine(grid, demands);
  return adapt(problem, grid, problem.discretise(grid, degree), top_degree, aim, checkpoint)
      .approximation;
}

TrainedCells train_cells(const std::shared_ptr<const Domain>& domain,
                         const std::vector<Footprint>& electrodes, const Partition* partition,
                         std::optional<double> tolerance, const Checkpoint& checkpoint) {
  const Stopwatch stopwatch;
  const bool own = partition != nullptr;
  TrainedCells trained{
      .grid = own ? grid_over(*domain, *partition, true)
                  : grid_over(*domain, Partition::pixels(*domain, kPlainPixels), false),
      .degree = first_degree(own ? partition->size() : 0, tolerance.value_or(1))};
  Simplices& grid = trained.grid;
  // The user's cells meet in corners, where the field is singular.
  const double widest = 1.5 * domain->diameter() / (own ? 2 * kPlainPixels : kPlainPixels);
  grid.bisect_while([&](int cell) { return grid.diameter(cell) > widest; });
  std::vector<SizeDemand> demands = demands_of(domain->loops());
  for (const auto& [loop, begin, end] : electrodes) {
    const Loop& outline = domain->loops()[loop];
    const double size =
        (end > begin ? end - begin : outline.length() / static_cast<double>(electrodes.size())) /
        (own ? 32 : 16);
    demands.insert(demands.end(), {{outline.at(begin).point, size}, {outline.at(end).point, size}});
  }
  refine(grid, demands);

  const CellOperator first(domain, electrodes, grid, trained.degree);
  trained.unknowns = first.space()->size();
  if (!electrodes.empty()) {
    const Medium uniform{.zeta = ComplexVector::Zero(std::ssize(electrodes))};
    const double aim = kTrainedShare * tolerance.value_or(own ? kRoughTolerance : kSmoothTolerance);
    PortProblem problem = first.problem(uniform);
    problem.refine = refine_thriftily;
    auto [reached, finer] =
        adapt(problem, first.grid(), first.space(), trained.degree, aim, checkpoint);
    if (finer) grid = std::move(*finer);
    trained.unknowns = reached.space->size();
    trained.report.value_error = trained.report.flux_error = reached.error();
    if (reached.error() > aim) trained.report.stop = Stop::kNoProgress;
  }
  trained.report.seconds = stopwatch.seconds();
  return trained;
}

}  // namespace dtn

#include "server/query/solid_batch.h"

#include "core/laplace/solid/dirichlet.h"
#include "server/query/batch.h"
#include "server/wire/conditions.h"
#include "server/wire/matrix.h"
#include "server/wire/options.h"

namespace dtn::server {
namespace {

// By default, derivatives may be this many times worse than values.
constexpr double kUsualSlopeAllowance = 10;
constexpr int kMostRounds = 12;

// The answers for a block on ever finer grids, until they are within the tolerance.
std::vector<Answer> solve_block(const LoadedSolid& loaded, const SolidData& block,
                                std::span<const Position> points,
                                std::span<const std::vector<Position>> directions) {
  const Solid& solid = loaded.spec->solid();
  const std::optional<double> given = read_train_options(loaded.spec->options).tolerance;
  const Tolerance tolerance = cell_tolerance(given, kRoughTolerance);
  Simplices grid = loaded.model.grid;
  resolve(grid, solid, block.expressions);
  std::optional<SolidHarmonics> solved;
  std::vector<Answer> answers(directions.size());
  Vector worst;  // At each point, on the scale of the tolerance.
  const auto solve = [&] {
    solved.emplace(solid, grid, block);
    worst.setZero(std::ssize(points));
    for (std::size_t k = 0; k < answers.size(); ++k) {
      answers[k] = solved->at(points, directions[k]);
      const Vector sizes = directions[k].empty()
                               ? solved->data_sizes()
                               : (given ? kFluxAllowance : kUsualSlopeAllowance) *
                                     solved->flux_sizes().cwiseMax(column_sizes(answers[k].values));
      worst =
          worst.cwiseMax((answers[k].errors * sizes.cwiseMax(1e-140).cwiseInverse().asDiagonal())
                             .rowwise()
                             .maxCoeff());
    }
    return worst.maxCoeff();
  };
  int rounds = 0;
  const auto refine = [&](double error) {
    std::vector<Position> missed;
    for (Index i = 0; i < worst.size(); ++i) {
      if (worst[i] > 0.7 * tolerance.aim) missed.push_back(points[i]);
    }
    return !missed.empty() && ++rounds < kMostRounds &&
           solved->refine(grid, missed, tolerance.aim / error);
  };
  refine_to(tolerance, {solve, refine, [] {
                          return "Keep the points away from edges and from jumps of the data, or "
                                 "ask for a looser tolerance";
                        }});
  return answers;
}

}  // namespace

SolidBatch::SolidBatch(const Call& call, const v1::BoundaryData& message, const OperatorSpec& spec)
    : call_(call), message_(message), expressions_(read_expressions(message.expressions(), 3)) {
  refuse_on_solid(message.conditions());
  const Index samples = message.has_sample_points()
                            ? std::ssize(read_positions(message.sample_points(), 3, "sample points",
                                                        SurfaceSpline::kMostSamples))
                            : read_resolution(spec.options).nodes;
  values_ = read_boundary_values(message, samples, TrainOptions::kMaxResolved);
  if (expressions_.empty())
    require_within(samples, SurfaceSpline::kMostSamples, "values for each case on a solid");
}

std::shared_ptr<const SurfaceSpline> SolidBatch::spline_for(const LoadedSolid& loaded) const {
  if (!expressions_.empty()) return nullptr;
  return call_.cached(Key<SurfaceSpline>(loaded.serial, message_.sample_points()), [&] {
    return std::make_shared<SurfaceSpline>(
        loaded.spec->solid(),
        message_.has_sample_points()
            ? read_positions(message_.sample_points(), 3, "sample points", kMaxSamples)
            : loaded.model.nodes.points);
  });
}

std::vector<Answer> SolidBatch::answers(Selection& selection, std::span<const Position> points,
                                        std::span<const std::vector<Position>> directions) const {
  const auto& loaded = selection.loaded<LoadedSolid>();
  const auto spline = spline_for(loaded);
  const Matrix coefficients = spline ? spline->coefficients(values_) : Matrix();
  const auto block_of = [&](Index first, Index count) -> SolidData {
    const auto own =
        spline ? std::span<const Expression>() : std::span(expressions_).subspan(first, count);
    return {[=, &coefficients, &selection](std::span<const Position> at) {
              return spline ? spline->at(at, coefficients.middleCols(first, count))
                            : tabulate(own, selection.body(), at);
            },
            own};
  };
  const Matrix blank(points.size(), cases());
  std::vector<Answer> all(directions.size(), {blank, blank});
  for (Index first = 0; first < cases() && !points.empty(); first += SolidHarmonics::kMostCases) {
    const Index count = std::min(SolidHarmonics::kMostCases, cases() - first);
    for (std::size_t k = 0; const auto& [values, errors] :
                            solve_block(loaded, block_of(first, count), points, directions)) {
      all[k].values.middleCols(first, count) = values;
      all[k++].errors.middleCols(first, count) = errors;
    }
  }
  for (std::size_t k = 0; spline && k < all.size(); ++k) {
    const double gain = directions[k].empty() ? 1 : kPi / spline->spacing();
    all[k].errors.rowwise() += gain * spline->errors(coefficients).transpose();
  }
  if (loaded.has_network())
    all[0] = all[0].replaced_by(
        loaded.model.network.apply(block_of(0, cases()).values(loaded.model.nodes.points)));
  return all;
}

}  // namespace dtn::server

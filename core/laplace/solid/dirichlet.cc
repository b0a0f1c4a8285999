#include "core/laplace/solid/dirichlet.h"

#include "core/cells/field.h"
#include "core/cells/solid_grid.h"
#include "core/data/enclosure.h"

namespace dtn {
namespace {

// Of the contact that holds the boundary, in diameters.
constexpr double kHoldingImpedance = 1e-8;
// The smallest cell for rough data, in diameters, and the roughness that asks for it, over their
// size.
constexpr double kFinestForData = 0.03;
constexpr double kRoughShare = 0.02;

std::vector<Position> boundary_samples(const Solid& solid) {
  std::vector<Position> points = solid.wall().samples();
  if (solid.lids().empty()) return points;
  for (const Position& inner : pixels_inside(solid, Pixels(solid, 24, 1)).second) {
    for (const LevelSet& lid : solid.lids())
      points.emplace_back(inner - lid(inner).height * lid(inner).normal);
  }
  return points;
}

}  // namespace

void resolve(Simplices& grid, const Solid& solid, std::span<const Expression> expressions) {
  const Vector sizes = column_sizes(tabulate(expressions, solid, boundary_samples(solid)));
  grid.bisect_while([&](int cell) {
    const double diameter = grid.diameter(cell);
    if (diameter < kFinestForData * solid.diameter() ||
        std::abs(solid.height_above(grid.center(cell))) > diameter / 2)
      return false;
    const Bounds box = bounds_around(solid.foot_of(grid.center(cell)), diameter / 5);
    return !std::ranges::equal(expressions, sizes, [&](const Expression& one, double size) {
      return roughness(one.program(), box) <= kRoughShare * size;
    });
  });
}

SolidHarmonics::SolidHarmonics(const Solid& solid, Simplices& grid, const SurfaceFunction& data,
                               double aim, std::optional<double> demanded,
                               const Checkpoint& checkpoint)
    : solid_(solid) {
  const Matrix samples = data(boundary_samples(solid));
  const Index cases = samples.cols();
  sizes_ = column_sizes(samples);
  middles_ = samples.colwise().mean();
  ranges_ = column_sizes(samples.rowwise() - middles_.transpose())
                .cwiseMax(1e-9 * sizes_)
                .cwiseMax(1e-150);
  const auto scaled = [&](std::span<const Position> points) -> Matrix {
    return (data(points).rowwise() - middles_.transpose()) * ranges_.cwiseInverse().asDiagonal();
  };
  const auto discretise = [&](const Simplices& finer, int degree) {
    ClippedSolid cells = clip_bare(solid, finer, checkpoint);
    std::vector<Tie> ties = interpolating_ties(cells, scaled);
    return std::make_shared<Space>(std::move(cells.mesh), Polynomials::of(3, degree),
                                   std::move(ties), cases);
  };
  const auto coefficients = [&](const Space& space) {
    Coefficients result = Coefficients::uniform(space);
    result.conductances = ComplexVector::Constant(std::ssize(space.ties()),
                                                  1 / (kHoldingImpedance * solid.diameter()));
    return result;
  };
  const Matrix identity = Matrix::Identity(cases, cases);
  const auto drive = [&](const Space& /*space*/, const ComplexMatrix& admittance) {
    return PortProblem::Drive{admittance, identity};
  };
  const Goal each_energy{identity, identity.cast<int>().array() - 1, 0.1 * solid.diameter()};
  auto [reached, finer] =
      adapt({refine_parents, discretise, coefficients, drive, each_energy, demanded}, grid,
            discretise(grid, kLaplaceDegree), kLaplaceDegree, aim, checkpoint);
  approximation_ = std::move(reached);
  if (finer) grid = std::move(*finer);
}

// The root of the mean square of the gradient over the bounds, at least.
Vector SolidHarmonics::flux_sizes() const {
  const Vector slopes =
      (approximation_.form.diagonal().cwiseAbs() / solid_.extent().volume()).cwiseSqrt();
  return ranges_.cwiseProduct(slopes).cwiseMax(sizes_ / solid_.diameter());
}

// A value's error from afar is the product of the solution's error in energy and the like error of
// the point's own Green's function.
Answer SolidHarmonics::at(std::span<const Position> points, std::span<const Position> directions,
                          const Checkpoint& checkpoint) const {
  const Matrix patterns = ranges_.asDiagonal();
  const double remote =
      approximation_.allowance * approximation_.entry_errors.maxCoeff() / solid_.diameter();
  auto [values, errors] =
      read_field(approximation_, {solid_,
                                  patterns,
                                  (remote + 100 * kHoldingImpedance) * ranges_ + 1e-15 * sizes_,
                                  points,
                                  directions,
                                  {},
                                  checkpoint});
  Answer answer{values.real(), std::move(errors)};
  if (directions.empty()) answer.values.rowwise() += middles_.transpose();
  return answer;
}

}  // namespace dtn

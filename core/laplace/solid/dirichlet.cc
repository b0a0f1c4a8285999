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
// The share of a Green's function's gradient that a cell's polynomials are taken to miss.
constexpr double kUnresolvedShare = 0.15;
// Dipoles are gathered in this many boxes to a side.
constexpr int kDipoleBoxes = 8;
// Of a face on which data are rough, the share that its points may miss.
constexpr double kUnseenShare = 0.02;
constexpr int kMostUnknowns = 350'000;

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

SolidHarmonics::SolidHarmonics(const Solid& solid, Simplices& grid, const SolidData& data,
                               double aim, std::optional<double> demanded)
    : solid_(solid) {
  const auto scaled = [&](std::span<const Position> points) -> Matrix {
    const Matrix values = data.values(points);
    sizes_ = column_sizes(values);
    middles_ = values.colwise().mean();
    const Matrix centered = values.rowwise() - middles_.transpose();
    ranges_ = column_sizes(centered).cwiseMax(1e-9 * sizes_).cwiseMax(1e-100);
    return centered * ranges_.cwiseInverse().asDiagonal();
  };
  const auto discretise = [&](const Simplices& finer, int degree) {
    ClippedSolid cells = clip_bare(solid, finer);
    std::vector<Tie> ties = interpolating_ties(cells, scaled);
    return std::make_shared<Space>(std::move(cells.mesh), Polynomials::of(3, degree),
                                   std::move(ties), sizes_.size());
  };
  const std::shared_ptr<const Space> first = discretise(grid, kLaplaceDegree);
  const Index cases = sizes_.size();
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
      adapt({refine_parents, discretise, coefficients, drive, each_energy, demanded}, grid, first,
            kLaplaceDegree, aim);
  approximation_ = std::move(reached);
  if (finer) grid = std::move(*finer);
  find_dipoles(data.expressions);
}

// By Cauchy and Schwarz, the error at a point is at most the sum over the cells of the root of the
// error's energy times that of the point's Green's function, which is √volume / 2πr².
void SolidHarmonics::find_dipoles(std::span<const Expression> expressions) {
  const Space& space = *approximation_.space;
  const auto& fields = std::get<Fields<double>>(approximation_.fields);
  dipoles_.resize(sizes_.size(), space.mesh().size());
  for (Index k = 0; k < dipoles_.rows(); ++k) {
    Vector squares = fields.residuals.view().row(k).cwiseAbs2();
    const Vector geometry = squares.tail(std::ssize(fields.uncertain));
    squares.tail(geometry.size()).setZero();
    dipoles_.row(k) = kUnresolvedShare * fields.by_cell(space, squares).cwiseSqrt();
    // A face that is out of place changes the data by the gap times the gradient.
    for (Index column = 0; const int cell : fields.uncertain)
      dipoles_(k, cell) += std::sqrt(geometry[column++] * space.mesh().cells[cell].misplaced);
  }
  for (int cell = 0; cell < space.mesh().size(); ++cell) {
    const CellShape shape = space.mesh().shape(cell);
    dipoles_.col(cell) *= std::sqrt(shape.measure(shape.center())) / (2 * kPi);
  }
  for (const Tie& tie : space.ties()) {
    Bounds face;
    for (int k = 0; k < 4; ++k) {
      if (tie.mass(k, k) > 0) face.extend(space.mesh().vertices[space.mesh().corners(tie.cell)[k]]);
    }
    const Position foot = solid_.foot_of(face.center());
    face.extend(foot);
    const double strength = kUnseenShare * tie.mass.topLeftCorner<4, 4>().sum() / (2 * kPi);
    for (Index k = 0; const Expression& expression : expressions) {
      const double rough =
          std::min(roughness(expression.program(), face), 10 * std::max(sizes_[k], 1.0));
      dipoles_(k, tie.cell) = std::max(dipoles_(k, tie.cell), strength * rough / ranges_[k]);
      ++k;
    }
  }
}

// The root of the mean square of the gradient over the bounds, at least.
Vector SolidHarmonics::flux_sizes() const {
  const Vector slopes =
      (approximation_.form.diagonal().cwiseAbs() / solid_.extent().volume()).cwiseSqrt();
  return ranges_.cwiseProduct(slopes).cwiseMax(sizes_ / solid_.diameter());
}

Answer SolidHarmonics::at(std::span<const Position> points,
                          std::span<const Position> directions) const {
  const FittedMesh& mesh = approximation_.space->mesh();
  const Pixels boxes =
      Pixels::suited(solid_, kDipoleBoxes, kDipoleBoxes * kDipoleBoxes * kDipoleBoxes);
  Matrix gathered = Matrix::Zero(dipoles_.rows(), boxes.size());
  for (int cell = 0; cell < mesh.size(); ++cell)
    gathered.col(boxes.slot_near(mesh.vertices[mesh.cells[cell].corners[0]])) +=
        ranges_.cwiseProduct(dipoles_.col(cell));
  const std::vector<Position> centers = boxes.centers();
  const double blur = boxes.steps.square().sum() / 12;

  const Matrix patterns = ranges_.asDiagonal();
  auto [values, errors] =
      read_field(approximation_, {solid_,
                                  patterns,
                                  100 * kHoldingImpedance * ranges_ + 1e-15 * sizes_,
                                  points,
                                  directions,
                                  {}});
  Vector falls(boxes.size());
  for (Index i = 0; const Position& point : points) {
    for (Index k = 0; k < falls.size(); ++k)
      falls[k] = 1 / ((centers[k] - point).squaredNorm() + blur);
    if (!directions.empty()) falls = falls.cwiseProduct(falls.cwiseSqrt());
    errors.row(i++) += product(gathered, falls).transpose();
  }
  Answer answer{values.real(), std::move(errors)};
  if (directions.empty()) answer.values.rowwise() += middles_.transpose();
  return answer;
}

bool SolidHarmonics::refine(Simplices& grid, std::span<const Position> points, double share) const {
  if (approximation_.space->size() > kMostUnknowns) return false;
  const FittedMesh& mesh = approximation_.space->mesh();
  const BoxTree tree(std::vector<Bounds>(points.begin(), points.end()));
  Vector indicators = dipoles_.colwise().maxCoeff();
  for (int cell = 0; cell < mesh.size(); ++cell) {
    const Bounds box = mesh.shape(cell).bounds();
    double least = kInfinity;
    tree.approach(box.center(), [&](int k) {
      return least = std::min(least, (points[k] - box.center()).squaredNorm());
    });
    indicators[cell] /= least + box.diagonal().squaredNorm() / 50;
  }
  refine_parents(grid, mesh, indicators, share * share * indicators.sum());
  return true;
}

}  // namespace dtn

#include "core/eit/cells/solid_cells.h"

#include "core/cells/solid_grid.h"
#include "core/error.h"

namespace dtn {
namespace {

// Over the body's. A point's own voltage means nothing, and a good contact there would hide the
// errors around it.
constexpr double kPointResistance = 1e4;
// A contact impedance smooths the singularity at a rim, over a distance of about ζ. These are the
// least, over the root of an electrode's area, that one layer there serves, and two, and three.
constexpr std::array<double, kMostRimLayers> kLeastZetas{0.1, 0.02, 0};
// With more of the user's tetrahedra than this, they and not the degree resolve the field.
constexpr Index kManyTetrahedra = 80'000;
constexpr int kQuickCells = 40'000;

Tie point_tie(const ClippedSolid& clipped, const Polynomials& polynomials, const Position& point,
              int port) {
  std::pair<int, Barycentric> best{0, Barycentric::Unit(0)};
  double least = kInfinity;
  for (const BoundaryFace& face : clipped.boundary) {
    const CellShape shape = clipped.mesh.shape(face.cell);
    if (shape.bounds().exteriorDistance(point) > least) continue;
    Barycentric where = shape.locate(point).cwiseMax(0);
    where[face.opposite] = 0;
    where /= where.sum();
    if (const double distance = (shape.at(where) - point).norm(); distance < least) {
      least = distance;
      best = {face.cell, where};
    }
  }
  const Vector values = polynomials.values(best.second);
  return {best.first, port, values * values.transpose(), polynomials.constant()};
}

}  // namespace

int layers_needed(ElectrodeModel model, const ComplexVector& zeta, const Vector& areas) {
  int layers = 1;
  for (Index l = 0; model == ElectrodeModel::kComplete && l < zeta.size(); ++l) {
    while (std::abs(zeta[l]) < kLeastZetas.at(layers - 1) * std::sqrt(areas[l])) ++layers;
  }
  return layers;
}

SolidCells::SolidCells(std::shared_ptr<const Solid> solid, std::vector<Pad> pads,
                       const Partition* partition, int layers)
    : solid_(std::move(solid)),
      pads_(std::move(pads)),
      is_own_grid_(has_own_grid(*solid_, partition)),
      layers_(layers),
      least_impedances_(pads_.size()) {
  for (Index l = 0; const Pad& pad : pads_) {
    least_impedances_[l++] = pad.is_point() ? kPointResistance / solid_->diameter()
                                            : kLeastResistance * std::sqrt(pad.area);
    if (pad.is_point()) continue;
    crowding_ = std::max(crowding_, solid_->diameter() / std::sqrt(pad.area));
    if (pad.rims.empty() && !is_own_grid_) {
      throw Error(Fault::kData,
                  "electrode {} is made of the body's own nodes, so conductivities must be on that "
                  "same mesh, on voxels, or an expression",
                  l);
    }
  }
}

Simplices SolidCells::first_grid(const Partition* partition) const {
  Simplices grid = grid_over(*solid_, partition);
  dtn::resolve(grid, pads_);
  return grid;
}

int SolidCells::first_degree(const Partition* partition, std::optional<double> tolerance) const {
  const Partition* cells = partition != nullptr ? partition : solid_->elements();
  const Index count = cells == nullptr ? 0 : cells->size() * (cells->pixels() ? 6 : 1);
  return count > kManyTetrahedra || tolerance >= kLooseTolerance ? top_degree(tolerance.value_or(1))
                                                                 : 3;
}

int SolidCells::top_degree(double aim) const { return aim < kRoughTolerance / 2 ? 3 : 2; }

void SolidCells::resolve(Simplices& grid, const Inclusions& inclusions) const {
  for (const auto& shell : inclusions.shells()) dtn::resolve(grid, *shell);
}

void SolidCells::refine(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                        double allowed, bool thrifty) const {
  // Shorter steps end on a smaller grid, while rounds are still quick.
  if (thrifty && mesh.size() < kQuickCells) allowed *= std::cbrt(indicators.sum() / allowed);
  refine_parents(grid, mesh, indicators, allowed);
}

ComplexVector SolidCells::trained_zeta() const {
  return kLeastZetas.at(std::max(layers_, 1) - 1) * electrode_sizes().cwiseSqrt();
}

ClippedSolid SolidCells::clipped(const Simplices& grid, const Inclusions* inclusions) const {
  SolidClipping clipping{
      .solid = *solid_, .is_own_grid = is_own_grid_, .pads = pads_, .layers = layers_};
  if (inclusions != nullptr) {
    clipping.inclusions = inclusions->shells();
    clipping.uppermost = [&](std::uint64_t around) { return inclusions->uppermost(around); };
  }
  return clip(grid, clipping);
}

std::shared_ptr<const Space> SolidCells::discretise(const Simplices& grid, const Medium& medium,
                                                    int degree) const {
  ClippedSolid cells = clipped(grid, medium.has_inclusions() ? medium.inclusions.get() : nullptr);
  const Polynomials& polynomials = Polynomials::of(3, degree);
  std::vector<Tie> ties;
  for (const BoundaryFace& face : cells.boundary) {
    if (face.pad < 0) continue;
    ties.push_back(
        {face.cell, face.pad, face_mass(cells.mesh, polynomials, face), polynomials.constant()});
  }
  // A contact's resistance goes with its true area.
  std::vector<double> areas(pads_.size());
  for (const Tie& tie : ties) areas[tie.first_port] += tie.mass.topLeftCorner<4, 4>().sum();
  for (Tie& tie : ties) tie.mass *= 1 + cells.shortfalls[tie.first_port] / areas[tie.first_port];
  for (int port = 0; const Pad& pad : pads_) {
    if (pad.is_point()) ties.push_back(point_tie(cells, polynomials, pad.center, port));
    if (std::ranges::count(ties, port++, &Tie::first_port) > 0) continue;
    throw Error(Fault::kGeometry, "electrode {}, at {}, is on a feature that is too fine to follow",
                port, solid_->describe(pad.center));
  }
  return std::make_shared<Space>(std::move(cells.mesh), polynomials, std::move(ties),
                                 std::ssize(pads_));
}

}  // namespace dtn

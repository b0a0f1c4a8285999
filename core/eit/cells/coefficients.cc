#include "core/eit/cells/coefficients.h"

#include "core/error.h"

namespace dtn {
namespace {

constexpr double kLeastConductivity = 1e-9;
constexpr double kMostConductivity = 1e6;
// Of a cell that a jump runs through, about this share has the other side's conductivity.
constexpr double kPaintedShare = 0.25;

Complex bounded(Complex conductivity) {
  const double square = std::norm(conductivity);
  if (square < kLeastConductivity * kLeastConductivity) return kLeastConductivity;
  return square > kMostConductivity * kMostConductivity ? kMostConductivity : conductivity;
}

// In the cells of the background, the expression replaces the first term.
void add_expression(const Space& space, const ConductivityMap& map, Coefficients& result) {
  const FittedMesh& mesh = space.mesh();
  std::vector<Position> centers(mesh.size());
  for (int cell = 0; cell < mesh.size(); ++cell)
    centers[cell] = mesh.shape(cell).at(mesh.shape(cell).center());
  const ComplexVector at_centers = map.at(centers);
  ComplexVector shows = ComplexVector::Zero(mesh.size());
  for (int cell = 0; cell < mesh.size(); ++cell) {
    if (mesh.cells[cell].inclusion >= 0) continue;
    std::swap(shows[cell], result.terms[0].scales[cell]);
    const double size = result.sizes[cell] = std::abs(bounded(at_centers[cell]));
    const double roughness = map.roughness(mesh.shape(cell).bounds());
    result.uncertain[cell] +=
        kPaintedShare * std::min(100 * std::max(1.0, size), roughness) / size +
        (bounded(at_centers[cell]) == at_centers[cell] ? 0 : 1);
  }
  for (const Complex part : {Complex(1), Complex(0, 1)}) {
    const auto weights = [&](std::span<const Position> points) -> Vector {
      return (map.at(points).unaryExpr(&bounded) * std::conj(part)).real();
    };
    result.terms.push_back(
        {std::make_shared<Stiffness>(mesh, *space.unit_stiffness(), weights), part * shows});
    if (!map.is_complex()) break;
  }
  // One term alone is quicker.
  if (result.terms[0].scales.isZero(0)) result.terms.erase(result.terms.begin());
}

}  // namespace

Coefficients body_coefficients(const Space& space, const Medium& medium) {
  const FittedMesh& mesh = space.mesh();
  const ConductivityMap* map = medium.background.get();
  const bool by_owner = map != nullptr && map->covering() != nullptr;
  Coefficients result = Coefficients::uniform(space);
  for (Index c = 0; const FittedMesh::Cell& cell : mesh.cells) {
    const Complex given = cell.inclusion >= 0 ? medium.conductivities[cell.inclusion]
                          : by_owner          ? map->values()[cell.owner]
                                              : 1;
    const Complex used = result.terms[0].scales[c] = bounded(given);
    result.sizes[c] = length(used);
    result.uncertain[c++] += used == given ? 0 : 1;
  }
  if (map != nullptr && !by_owner) add_expression(space, *map, result);
  return result;
}

void require_uncovered(const Space& space, const Vector& sizes) {
  Vector best = Vector::Zero(space.ports());
  for (const Tie& tie : space.ties())
    best[tie.first_port] = std::max(best[tie.first_port], sizes[tie.cell]);
  if (Index port = 0; best.minCoeff(&port) <= kLeastConductivity) {
    throw Error(Fault::kData,
                "the conductivity is 0 all along electrode {}, so no current can pass it; outside "
                "the body, mark pixels with NaN rather than 0",
                port + 1);
  }
}

ComplexVector contact_conductances(const Space& space, const CellGeometry& geometry,
                                   const ComplexVector& zeta) {
  const Vector sizes = geometry.electrode_sizes();
  ComplexVector result(space.ties().size());
  for (Index k = 0; const Tie& tie : space.ties()) {
    const double least = geometry.least_impedances()[tie.first_port];
    const Complex own = zeta[tie.first_port];
    result[k++] = sizes[tie.first_port] > 0 && std::abs(own) > least ? 1.0 / own : 1 / least;
  }
  return result;
}

}  // namespace dtn

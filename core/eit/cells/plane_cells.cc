#include "core/eit/cells/plane_cells.h"

namespace dtn {
namespace {

constexpr int kPlainPixels = 16;
constexpr int kUsualDegree = 3;

// The root of its width over its gap to the nearest other one, and 1 at least. Current crowds
// there, so its least resistance is smaller by that factor, and errs by as much more.
double crowding_of(const Domain& domain, std::span<const Footprint> electrodes,
                   const Footprint& one) {
  double crowding = 1;
  for (const Footprint& other : electrodes) {
    if (&other == &one || other.loop != one.loop) continue;
    const Loop& loop = domain.loops()[one.loop];
    const double gap =
        std::min(loop.wrapped(other.begin - one.end), loop.wrapped(one.begin - other.end));
    crowding = std::max(crowding, std::sqrt(one.width() / gap));
  }
  return crowding;
}

std::vector<Tie> ties_of(const Domain& domain, std::span<const Footprint> electrodes,
                         std::span<const BoundarySide> boundary, const Polynomials& polynomials) {
  const Matrix constant = polynomials.constant();
  std::vector<Tie> ties;
  for (int port = 0; const auto& [loop, begin, end] : electrodes) {
    const double lap = domain.loops()[loop].length();
    const auto offset = [&](const BoundarySide& side, double s) {
      return side.loop == loop ? std::abs(std::remainder(s - (begin + end) / 2, lap)) : kInfinity;
    };
    for (const BoundarySide& side : boundary) {
      if (offset(side, (side.begin + side.end) / 2) >= (end - begin) / 2) continue;
      ties.push_back({side.cell, port,
                      std::abs(side.end - side.begin) * polynomials.sides[side.opposite()].mass,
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

}  // namespace

PlaneCells::PlaneCells(std::shared_ptr<const Domain> domain, std::vector<Footprint> electrodes)
    : domain_(std::move(domain)),
      electrodes_(std::move(electrodes)),
      least_impedances_(electrodes_.size()) {
  for (Index l = 0; const Footprint& one : electrodes_) {
    const double own = crowding_of(*domain_, electrodes_, one);
    least_impedances_[l++] = kLeastResistance * (one.width() > 0 ? one.width() / own : 1);
    crowding_ = std::max(crowding_, own);
  }
}

Simplices PlaneCells::first_grid(const Partition* partition) const {
  const bool own = partition != nullptr;
  Simplices grid = own ? grid_over(*domain_, *partition, true)
                       : grid_over(*domain_, Partition(Pixels(*domain_, kPlainPixels)), false);
  // The user's cells meet in corners, where the field is singular.
  const double widest = 1.5 * domain_->diameter() / (own ? 2 * kPlainPixels : kPlainPixels);
  grid.bisect_around(*domain_, widest);
  std::vector<SizeDemand> demands = demands_of(domain_->loops());
  for (const auto& [loop, begin, end] : electrodes_) {
    const Loop& outline = domain_->loops()[loop];
    const double size =
        (end > begin ? end - begin : outline.length() / static_cast<double>(electrodes_.size())) /
        (own ? 32 : 16);
    demands.insert(demands.end(), {{outline.at(begin).point, size}, {outline.at(end).point, size}});
  }
  dtn::refine(grid, demands);
  return grid;
}

// Where the user's cells are many, they and not the degree resolve the field.
int PlaneCells::first_degree(const Partition* partition, std::optional<double> tolerance) const {
  if (tolerance.value_or(1) <= 1e-4) return Polynomials::kMaxDegree;
  const bool are_many = partition != nullptr && partition->size() > 1100;
  return are_many && tolerance.value_or(1) > 1e-3 ? kUsualDegree - 1 : kUsualDegree;
}

int PlaneCells::top_degree(double aim) const {
  return aim < kSmoothTolerance ? Polynomials::kMaxDegree : kUsualDegree;
}

void PlaneCells::resolve(Simplices& grid, const Inclusions& inclusions) const {
  dtn::refine(grid, demands_of(inclusions.loops()));
}

// Small steps near the aim take longer, and end on a smaller grid.
void PlaneCells::refine(Simplices& grid, const FittedMesh& mesh, const Vector& indicators,
                        double allowed, bool thrifty) const {
  const double total = indicators.sum();
  refine_marked(grid, mesh, indicators, thrifty && allowed > total / 4 ? total : allowed);
}

ClippedGrid PlaneCells::clipped(const Simplices& grid, const Medium& medium) const {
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

std::shared_ptr<const Space> PlaneCells::discretise(const Simplices& grid, const Medium& medium,
                                                    int degree) const {
  auto [mesh, boundary] = clipped(grid, medium);
  const Polynomials& polynomials = Polynomials::of(2, degree);
  return std::make_shared<Space>(std::move(mesh), polynomials,
                                 ties_of(*domain_, electrodes_, boundary, polynomials),
                                 std::ssize(electrodes_));
}

}  // namespace dtn

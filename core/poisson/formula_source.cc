#include "core/poisson/formula_source.h"

#include <algorithm>

#include "core/poisson/search.h"
#include "core/poisson/stencil.h"

namespace dtn {
namespace {

constexpr int kWholeDegree = 26;
constexpr int kTileDegree = 18;
static_assert(kTileDegree <= Potential::kMaxDegree);

// The first and the count of the ascending coordinates that lie within `half` of `center`.
std::pair<Index, Index> span_of(const Vector& coordinates, double center, double half) {
  const auto begin = std::lower_bound(coordinates.begin(), coordinates.end(), center - half);
  return {begin - coordinates.begin(),
          std::upper_bound(begin, coordinates.end(), center + half) - begin};
}

class FormulaSource {
 public:
  FormulaSource(const Region& region, const Expression& source, Stencils stencils)
      : region_(region),
        source_(source),
        stencils_(std::move(stencils)),
        scanned_(region.lattice().inside) {
    const Vector values = at(region.lattice().points);
    for (Index next = 0; double& entry : scanned_.reshaped())
      entry = entry == 0 ? 0 : values[next++];
  }

  Piece whole() const {
    const Frame frame = region_.bounds();
    const auto stencil = stencils_(frame, Extent::kWhole);
    Piece piece = fit(frame, *stencil, frame);
    const auto count = static_cast<double>(region_.lattice().points.size());
    piece.mass = region_.area() * (count > 0 ? scanned_.lpNorm<1>() / count : piece.largest);
    return piece;
  }

  std::optional<Piece> tile(const Frame& square) const {
    const bool covered = region_.covers(square);
    const Frame frame = covered ? square : square.scaled(Lifting::kOverhang);
    if (covered && !inner_) inner_ = stencils_(frame, Extent::kAnyInnerTile);
    const auto stencil = covered ? inner_ : stencils_(frame, Extent::kTile);
    if (stencil->fitted.empty()) return std::nullopt;
    Piece piece = fit(frame, *stencil, square);
    piece.on_boundary = !covered;
    if (!covered) piece.mass = 0;
    return piece;
  }

 private:
  Vector at(std::span<const Point> points) const {
    return tabulate({&source_, 1}, region_.domain(), points);
  }

  Vector at(const Frame& frame, std::vector<Point> points) const {
    for (Point& point : points) point = frame.place(point);
    return at(points);
  }

  // The fit on `frame` is used on `tile`.
  Piece fit(const Frame& frame, const Stencil& stencil, const Frame& tile) const {
    const Vector values = at(frame, stencil.fitted);
    const Vector terms = stencil.factors.solve(values);
    Piece piece{
        .polynomial = std::make_shared<Polynomial>(frame, stencil.degree, terms),
        .error = column_sizes(product(stencil.check_rows, terms) - at(frame, stencil.checks))[0],
        .largest = values.cwiseAbs().maxCoeff(),
        .mass = 4 * frame.half_x * frame.half_y * values.cwiseAbs().mean()};
    // A spike that only a fitted point has seen shows here.
    piece.error = std::max(piece.error, stencil.factors.remainder(values).cwiseAbs().maxCoeff());
    piece.error = std::max(piece.error, lattice_error(frame, *piece.polynomial));
    const double rounding = 1e-12 + 4 * region_.domain().resolution() / frame.half_x;
    piece.error = std::max(piece.error, hidden_error(tile, piece));
    piece.final = piece.error <= rounding * piece.largest;
    return piece;
  }

  // That of features between the samples, spread over the tile as if each were a ridge across it.
  double hidden_error(const Frame& tile, const Piece& piece) const {
    const double side = 2 * std::max(tile.half_x, tile.half_y);
    const double lattice_step =
        2 * std::sqrt(region_.bounds().half_x * region_.bounds().half_y / Region::Lattice::kPoints);
    const SearchLimits limits{.spacing = std::min(side / 16, lattice_step) * 1.01,
                              .height = 4 * piece.error + 1e-13 * piece.largest,
                              .reach = std::min(side, region_.inradius()) / 8};
    const std::vector<Sighting> sightings = search_source(region_.domain(), source_, tile, limits);
    double error = 0;
    for (std::span rest(sightings); !rest.empty();) {
      const std::span block = rest.first(std::min<std::size_t>(kTargetBlock, rest.size()));
      rest = rest.subspan(block.size());
      std::vector<Point> points;
      for (const Sighting& sighting : block) points.push_back(sighting.point);
      const Vector fitted = piece.polynomial->laplacian(points);
      for (Index i = 0; const auto& [point, width, value] : block)
        error =
            std::max(error, std::abs(value - fitted[i++]) * std::min(1.0, width / limits.reach));
    }
    return error;
  }

  double lattice_error(const Frame& frame, const Polynomial& polynomial) const {
    const Region::Lattice& lattice = region_.lattice();
    const auto [i, rows] = span_of(lattice.x, frame.center.real(), frame.half_x);
    const auto [j, cols] = span_of(lattice.y, frame.center.imag(), frame.half_y);
    if (rows == 0 || cols == 0) return 0;
    const Matrix fitted =
        polynomial.laplacian_on_lattice(lattice.x.segment(i, rows), lattice.y.segment(j, cols));
    return (fitted.cwiseProduct(lattice.inside.block(i, j, rows, cols)) -
            scanned_.block(i, j, rows, cols))
        .cwiseAbs()
        .maxCoeff();
  }

  const Region& region_;
  const Expression& source_;
  Stencils stencils_;
  Matrix scanned_;  // On the lattice, and 0 outside the domain.
  mutable std::shared_ptr<const Stencil> inner_;
};

}  // namespace

std::shared_ptr<Stencil> formula_stencil(const Region& region, const Frame& frame, Extent extent) {
  const int degree = extent == Extent::kWhole ? kWholeDegree : kTileDegree;
  const int count = region.covers(frame) ? degree + 2 : 3 * degree / 2;
  return std::make_shared<Stencil>(region.points_in(frame, count),
                                   region.points_in(frame, count - 5), degree,
                                   frame.half_x / frame.half_y);
}

Fitter formula_fitter(const Region& region, const Expression& source, Stencils stencils) {
  if (!stencils) stencils = std::bind_front(formula_stencil, std::cref(region));
  const auto shared = std::make_shared<const FormulaSource>(region, source, std::move(stencils));
  return {.whole = std::bind_front(&FormulaSource::whole, shared),
          .tile = std::bind_front(&FormulaSource::tile, shared)};
}

}  // namespace dtn

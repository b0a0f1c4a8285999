#include "core/poisson/formula_source.h"

#include <algorithm>

#include "core/data/branches.h"
#include "core/data/survey.h"
#include "core/poisson/cutting.h"
#include "core/poisson/search.h"
#include "core/poisson/stencil.h"

namespace dtn {
namespace {

constexpr int kWholeDegree = 26;
constexpr int kTileDegree = 18;
constexpr std::size_t kMostBreaks = 256;
// A sliver along a curve, a share δ of the half side wide, bends the gradient beside it by about
// δ ln δ. So would a misfit of this many times δ on the whole tile.
constexpr double kSliverWeight = 8;
static_assert(kTileDegree <= Potential::kMaxDegree);

// The rows and the columns of the lattice that lie within a frame.
struct Window {
  using Span = decltype(Eigen::seqN(Index(), Index()));

  Window(const Region::Lattice& lattice, const Frame& frame)
      : x(span_of(lattice.x, frame.center.real(), frame.half_x)),
        y(span_of(lattice.y, frame.center.imag(), frame.half_y)) {}

  static Span span_of(const Vector& coordinates, double center, double half) {
    const auto begin = std::lower_bound(coordinates.begin(), coordinates.end(), center - half);
    return Eigen::seqN(begin - coordinates.begin(),
                       std::upper_bound(begin, coordinates.end(), center + half) - begin);
  }

  Span x;
  Span y;
};

// A formula at a stencil's points, and in the window of its frame.
struct Readings {
  MatrixView fitted;
  MatrixView checks;
  MatrixView scanned;
};

bool tame(const MatrixView& values) { return (values.array().abs() <= kLargestValue).all(); }

class FormulaSource {
 public:
  FormulaSource(const Region& region, const Expression& source, Stencils stencils)
      : region_(region),
        source_(source),
        stencils_(std::move(stencils)),
        scanned_(region.lattice().inside) {
    const Vector values = at(source, region.lattice().points);
    for (Index next = 0; double& entry : scanned_.reshaped())
      entry = entry == 0 ? 0 : values[next++];
  }

  Piece whole() const {
    const Frame frame = region_.bounds();
    Piece piece = fit_source(source_, frame, frame, *stencils_(frame, Extent::kWhole));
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
    const Expression local =
        source_.part(confined(source_.program(), user_bounds(region_.domain(), frame)));
    // Even a curve along the boundary is kept, or it would end there and leave a singularity.
    std::optional<Piece> piece = fit_zones(local, square, frame, *stencil);
    if (!piece) {
      piece = fit_source(local, square, frame, *stencil);
      if (!covered) piece->mass = 0;
    }
    piece->on_boundary = !covered;
    return piece;
  }

 private:
  Vector at(const Expression& formula, std::span<const Point> points) const {
    return tabulate({&formula, 1}, region_.domain(), points);
  }

  static std::vector<Point> placed(const Frame& frame, std::vector<Point> points) {
    for (Point& point : points) point = frame.place(point);
    return points;
  }

  void raise_error(Piece& piece, const Frame& frame, double error) const {
    const double rounding = 1e-12 + 4 * region_.domain().resolution() / frame.half_x;
    piece.error = std::max(piece.error, error);
    piece.final = piece.rounded = piece.error <= rounding * piece.largest;
  }

  // The fit on `frame` is used on `tile`.
  Piece fit(const Expression& formula, const Readings& readings, const Frame& tile,
            const Frame& frame, const Stencil& stencil) const {
    const auto& [values, checks, scanned] = readings;
    const Vector terms = stencil.factors.solve(values);
    const Polynomial polynomial(frame, stencil.degree, terms);
    // A spike that only a fitted point has seen shows in the remainder.
    Piece piece{.parts = {{polynomial}},
                .error = std::max({column_sizes(product(stencil.check_rows, terms) - checks)[0],
                                   stencil.factors.remainder(values).cwiseAbs().maxCoeff(),
                                   lattice_error(frame, polynomial, scanned)}),
                .largest = values.cwiseAbs().maxCoeff(),
                .mass = 4 * frame.half_x * frame.half_y * values.cwiseAbs().mean()};
    raise_error(piece, frame, hidden_error(formula, tile, piece));
    return piece;
  }

  Piece fit_source(const Expression& source, const Frame& tile, const Frame& frame,
                   const Stencil& stencil) const {
    const Window window(region_.lattice(), frame);
    return fit(source,
               {at(source, placed(frame, stencil.fitted)),
                at(source, placed(frame, stencil.checks)), scanned_(window.x, window.y)},
               tile, frame, stencil);
  }

  // Each branch is fitted on the whole frame. Nothing if one runs wild beyond its zone.
  std::optional<Piece> fit_zones(const Expression& source, const Frame& square, const Frame& frame,
                                 const Stencil& stencil) const {
    const Domain& domain = region_.domain();
    std::optional<CutTile> cut = cut_tile(domain, source, square, frame);
    if (!cut) return std::nullopt;
    Piece all{.error = 0};
    for (Zone& zone : cut->zones) {
      const Vector values = zone.branch.at(domain, placed(frame, stencil.fitted));
      const Vector checks = zone.branch.at(domain, placed(frame, stencil.checks));
      const Matrix scanned = scan(zone.branch, frame);
      if (!tame(values) || !tame(checks) || !tame(scanned)) return std::nullopt;
      const Piece piece = fit(zone.branch, {values, checks, scanned}, square, frame, stencil);
      all.error = std::max(all.error, piece.error);
      measure(zone, square, all);
      if (piece.largest == 0) continue;
      for (Contour& contour : zone.contours)
        all.parts.push_back({piece.parts.front().polynomial, std::move(contour)});
    }
    if (all.largest > 0 && all.error > all.largest) return std::nullopt;
    const double sliver = cut->stray * all.largest;
    raise_error(all, square, sliver);
    all.error += kSliverWeight * sliver;
    return all;
  }

  // Adds the size and the mass of the source where the zone is inside the domain.
  void measure(const Zone& zone, const Frame& square, Piece& piece) const {
    std::vector<Point> points;
    std::vector<double> areas;
    for (const auto& [from, to, width] : zone.transects) {
      for (const auto& [first, last] : region_.clip(square.place(from), square.place(to))) {
        for (const double share : {0.25, 0.75}) {
          points.push_back(first + share * (last - first));
          areas.push_back(width * square.half_x * length(last - first) / 2);
        }
      }
    }
    if (points.empty()) return;
    const Vector sizes = at(zone.branch, points).cwiseAbs();
    piece.largest = std::max(piece.largest, sizes.maxCoeff());
    piece.mass += sizes.dot(Vector::Map(areas.data(), sizes.size()));
  }

  // That of features between the samples, spread over the tile as if each were a ridge across it.
  double hidden_error(const Expression& formula, const Frame& tile, const Piece& piece) const {
    const double side = 2 * std::max(tile.half_x, tile.half_y);
    const double lattice_step =
        2 * std::sqrt(region_.bounds().half_x * region_.bounds().half_y / Region::Lattice::kPoints);
    const SearchLimits limits{.spacing = std::min(side / 16, lattice_step) * 1.01,
                              .height = 4 * piece.error + 1e-13 * piece.largest,
                              .reach = std::min(side, region_.inradius()) / 8};
    const std::vector<Sighting> sightings = search_source(region_.domain(), formula, tile, limits);
    double error = 0;
    for (std::span rest(sightings); !rest.empty();) {
      const std::span block = rest.first(std::min<std::size_t>(kTargetBlock, rest.size()));
      rest = rest.subspan(block.size());
      std::vector<Point> points;
      for (const Sighting& sighting : block) points.push_back(sighting.point);
      const Vector fitted = piece.parts.front().polynomial.laplacian(points);
      for (Index i = 0; const auto& [point, width, value] : block)
        error =
            std::max(error, std::abs(value - fitted[i++]) * std::min(1.0, width / limits.reach));
    }
    return error;
  }

  double lattice_error(const Frame& frame, const Polynomial& polynomial,
                       const MatrixView& values) const {
    if (values.size() == 0) return 0;
    const Region::Lattice& lattice = region_.lattice();
    const Window window(lattice, frame);
    const Matrix fitted = polynomial.laplacian_on_lattice(lattice.x(window.x), lattice.y(window.y));
    return (fitted.cwiseProduct(lattice.inside(window.x, window.y)) - values).cwiseAbs().maxCoeff();
  }

  // As `scanned_` is for the source.
  Matrix scan(const Expression& branch, const Frame& frame) const {
    const Region::Lattice& lattice = region_.lattice();
    const Window window(lattice, frame);
    std::vector<Point> points;
    for (const double y : lattice.y(window.y)) {
      for (const double x : lattice.x(window.x)) points.emplace_back(x, y);
    }
    const auto inside = lattice.inside(window.x, window.y);
    const Vector values = branch.at(region_.domain(), points);
    return (inside.array() > 0).select(values.reshaped(inside.rows(), inside.cols()), 0);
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

std::vector<Place> source_breaks(const Domain& domain, const Expression& source) {
  const Survey found = survey(domain, source);
  // A curve that runs along the boundary seems to cross it everywhere.
  if (found.unresolved > 0 || found.breaks.size() > kMostBreaks) return {};
  std::vector<Place> places(found.breaks.size());
  std::ranges::transform(found.breaks, places.begin(), &Survey::Break::place);
  return places;
}

}  // namespace dtn

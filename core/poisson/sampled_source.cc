#include "core/poisson/sampled_source.h"

#include <algorithm>

#include "core/data/expression.h"
#include "core/error.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr int kHighestDegree = 18;
constexpr int kCheckGrid = 12;
constexpr std::size_t kFewestInAll = 6;
constexpr std::size_t kFewestInTile = 200;
constexpr std::size_t kMostInTile = 4000;
constexpr double kMostUncovered = 0.05;

// Tries every second degree, and takes the one that agrees best with the samples and, between them,
// with the next. Noise and gaps favour a low one.
Piece fit(const Stencil& stencil, const Vector& values) {
  const Vector known = values(stencil.samples);
  Piece piece{.largest = column_sizes(known)[0]};
  if (stencil.fitted.empty()) return piece;
  const int rungs = stencil.degree / 2;
  const Vector projected = stencil.factors.project(known);
  Matrix terms = Matrix::Zero(projected.size(), rungs);
  for (int rung = 0; rung < rungs; ++rung) {
    const Index count = count_terms(2 * rung + 2);
    terms.col(rung).head(count) =
        solve_triangle(stencil.factors.triangle.topLeftCorner(count, count), projected.head(count));
  }
  const Matrix fits = product(stencil.check_rows, terms);  // The samples come first.
  for (int rung = 0; rung < rungs; ++rung) {
    const int rival = rung + 1 < rungs ? rung + 1 : rung - 1;
    const double error = (fits.col(rung).head(known.size()) - known).cwiseAbs().maxCoeff() +
                         2 * (fits.col(rung) - fits.col(rival)).cwiseAbs().maxCoeff();
    if (error >= piece.error) continue;
    piece.error = error;
    piece.parts = {{Polynomial(stencil.frame, 2 * rung + 2, terms.col(rung))}};
  }
  piece.final = stencil.samples.size() < 3 * kFewestInTile;
  return piece;
}

}  // namespace

SourceSamples::SourceSamples(std::shared_ptr<const Region> region,
                             std::span<const Point> user_points)
    : region_(std::move(region)), count_(std::ssize(user_points)) {
  for (Index i = 0; i < count_; ++i) {
    if (!is_finite(user_points[i])) {
      throw Error(Fault::kPoint, "source sample {} is at {}; coordinates must be finite", i + 1,
                  to_string(user_points[i]));
    }
    if (const auto point = inside(region_->domain(), region_->domain().to_local(user_points[i]))) {
      points_.push_back(*point);
      numbers_.push_back(i);
    }
  }
  if (points_.size() < kFewestInAll) {
    throw Error(Fault::kData,
                "only {} of the source's {} samples lie inside the domain; give at least {}, in "
                "its coordinates",
                points_.size(), count_, kFewestInAll);
  }
  require_coverage();
}

void SourceSamples::require_coverage() const {
  const double diameter = region_->domain().diameter();
  const double even_spacing = std::sqrt(region_->area() / static_cast<double>(points_.size()));
  const double reach = std::clamp(2 * even_spacing, 0.08 * diameter, 0.25 * diameter);
  const std::vector<Point>& lattice = region_->lattice().points;
  double probes = 0;
  double uncovered = 0;
  std::pair<double, Point> loneliest;
  for (std::size_t i = 0; i < lattice.size(); i += 97, ++probes) {
    const auto gap = [&](Point sample) { return std::norm(sample - lattice[i]); };
    if (std::ranges::any_of(points_, [&](Point sample) { return gap(sample) < reach * reach; }))
      continue;
    ++uncovered;
    const double distance = std::sqrt(gap(std::ranges::min(points_, {}, gap)));
    if (distance > loneliest.first) loneliest = {distance, lattice[i]};
  }
  if (uncovered <= kMostUncovered * probes) return;
  throw Error(Fault::kData,
              "the source's samples leave {:.0f}% of the domain uncovered: none is within {:.3g} "
              "of {}; add samples there",
              100 * uncovered / probes, loneliest.first,
              region_->domain().describe(loneliest.second));
}

void SourceSamples::validate(const Vector& values) const {
  for (std::size_t i = 0; i < points_.size(); ++i) {
    const double value = values[numbers_[i]];
    if (std::abs(value) <= kLargestValue) continue;
    throw Error(Fault::kData, "source sample {} at {} is {}; it must be finite inside the domain",
                numbers_[i] + 1, region_->domain().describe(points_[i]),
                std::isnan(value) ? "NaN" : "infinite");
  }
}

std::vector<Index> SourceSamples::within(const Frame& frame) const {
  std::vector<Index> found;
  for (Index i = 0; i < std::ssize(points_); ++i) {
    if (frame.contains(points_[i])) found.push_back(i);
  }
  return found;
}

// One with too many samples has no fitted points, and must be split. One far from the domain has no
// samples either.
std::shared_ptr<Stencil> SourceSamples::stencil(const Frame& tile, Extent extent) const {
  const double overhang = region_->covers(tile) ? 1.2 : Lifting::kOverhang;
  Frame frame = tile.scaled(extent == Extent::kWhole ? 1 + 1e-9 : overhang);
  if (region_->points_in(frame, kCheckGrid).empty())
    return std::make_shared<Stencil>(std::vector<Point>(), std::vector<Point>(), 2, 1);
  std::vector<Index> samples = within(frame);
  while (samples.size() < std::min(kFewestInTile, points_.size()))
    samples = within(frame = frame.scaled(1.2));

  std::vector<Point> fitted;
  std::vector<Point> checks;
  if (samples.size() <= kMostInTile || tile.half_x < 1e-4 * region_->domain().diameter()) {
    for (const Index i : samples) fitted.push_back(frame.own(points_[i]));
    checks = fitted;
    for (const Point own : region_->points_in(tile, kCheckGrid))
      checks.push_back(frame.own(tile.place(own)));
  }
  int degree = 4;
  while (degree < kHighestDegree && 3 * count_terms(degree) < 2 * std::ssize(samples)) degree += 2;
  auto stencil = std::make_shared<Stencil>(std::move(fitted), std::move(checks), degree,
                                           frame.half_x / frame.half_y);
  for (Index& sample : samples) sample = numbers_[sample];
  stencil->samples = std::move(samples);
  stencil->frame = frame;
  return stencil;
}

Fitter SourceSamples::fitter(const Vector& values, const Stencils& stencils) const {
  const auto whole = [this, values, stencils] {
    Piece piece = fit(*stencils(region_->bounds(), Extent::kWhole), values);
    piece.mass = region_->area() * values(numbers_).cwiseAbs().mean();
    return piece;
  };
  const auto tile = [values, stencils](const Frame& square) -> std::optional<Piece> {
    const auto stencil = stencils(square, Extent::kTile);
    if (stencil->samples.empty()) return std::nullopt;
    return fit(*stencil, values);
  };
  return {.whole = whole, .tile = tile};
}

}  // namespace dtn

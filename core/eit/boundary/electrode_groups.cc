#include "core/eit/boundary/electrode_groups.h"

#include <algorithm>
#include <numeric>

namespace dtn {
namespace {

constexpr Index kMostUngroupedPieces = 36;
constexpr Index kGroupPieces = 16;
// The field of a quiet function, whose energy is about 1.
constexpr double kQuiet = ElectrodeBasis::kResolution / 200;
// Points on a circle of this many radii around a group stand for everything beyond it.
constexpr double kProxyRadii = 2;
constexpr int kProxies = 80;

// Beside a corner, the sources see most of a piece's functions.
bool is_plain(const Element& piece) { return !feels_corner(piece); }

struct Surroundings {
  std::vector<Index> pieces;
  std::vector<Place> places;
  std::vector<double> gaps;  // The length of boundary that each place stands for.
  std::vector<Point> proxies;
};

Surroundings surroundings_of(const ElectrodeLayer& layer, const Collocation& collocation,
                             std::span<const Index> pieces) {
  const std::span<const Element> elements = layer.elements();
  const Ring ring = layer.ring_around(pieces);
  const double radius = kProxyRadii * ring.radius;
  Surroundings around;
  for (Index piece = 0; piece < std::ssize(elements); ++piece) {
    if (length(elements[piece].middle() - ring.center) < radius + elements[piece].length() / 2 &&
        !std::ranges::binary_search(pieces, piece))
      around.pieces.push_back(piece);
  }
  const auto add = [&](std::span<const Place> places, const Vector& gaps) {
    for (Index i = 0; i < gaps.size(); ++i) {
      if (length(places[i].point - ring.center) > radius) continue;
      around.places.push_back(places[i]);
      around.gaps.push_back(gaps[i]);
    }
  };
  add(collocation.points, collocation.point_gaps());
  add(collocation.checks, collocation.check_gaps());
  for (int k = 0; k < kProxies; ++k)
    around.proxies.push_back(ring.center + std::polar(radius, 2 * kPi * k / kProxies));
  return around;
}

// A row for each thing that a quiet function must leave alone. That includes the group's charge,
// and each piece's first coefficient, so that even densities and points stay exact.
Matrix outer_effects(const ElectrodeLayer& layer, const Surroundings& around,
                     const ElectrodeGroup& group) {
  const std::vector<Index>& coefficients = group.coefficients;
  const Matrix potentials = layer.potentials(around.pieces, coefficients);
  const Matrix firsts = Matrix::NullaryExpr(
      std::ssize(group.pieces), std::ssize(coefficients),
      [&](Index i, Index j) { return coefficients[j] == layer.start(group.pieces[i]) ? 1 : 0; });
  const Index places = std::ssize(around.places);
  Matrix effects(potentials.rows() + places + kProxies + 1 + firsts.rows(), firsts.cols());
  effects << potentials,
      Vector::Map(around.gaps.data(), places).asDiagonal() *
          layer.flux_columns(around.places, coefficients),
      layer.columns({.points = around.proxies}, coefficients),
      layer.charges()(coefficients).transpose(), firsts;
  return effects;
}

}  // namespace

Matrix ElectrodeGroup::quiet_functions() const {
  Matrix functions = Matrix::Zero(skeleton.size(), skeleton.weights.cols());
  functions(skeleton.kept, Eigen::all) = -skeleton.weights;
  for (Index k = 0; const Index own : skeleton.redundant) functions(own, k++) = 1;
  return functions;
}

ElectrodeGroups::ElectrodeGroups(const ElectrodeLayer& layer, const Collocation& collocation) {
  if (std::ranges::count_if(layer.elements(), is_plain) <= kMostUngroupedPieces) {
    kept.resize(layer.size());
    std::iota(kept.begin(), kept.end(), 0);
    return;
  }
  for (const std::vector<Index>& pieces : layer.neighbours(kGroupPieces)) {
    ElectrodeGroup group{
        .pieces = pieces, .coefficients = layer.coefficients_of(pieces), .first = std::ssize(kept)};
    group.skeleton = Skeleton::of(
        outer_effects(layer, surroundings_of(layer, collocation, group.pieces), group), kQuiet);
    for (const Index own : group.skeleton.kept) kept.push_back(group.coefficients[own]);
    if (group.skeleton.redundant.empty()) continue;
    group.quiet_potentials =
        product(layer.potentials(group.pieces, group.coefficients), group.quiet_functions());
    groups.push_back(std::move(group));
  }
}

Matrix ElectrodeGroups::condense(const MatrixView& densities) const {
  Matrix result = densities(std::span(kept), Eigen::all);
  for (const ElectrodeGroup& group : groups) {
    result.middleRows(group.first, group.skeleton.rank()) =
        group.skeleton.condense(densities(std::span(group.coefficients), Eigen::all));
  }
  return result;
}

std::size_t ElectrodeGroups::bytes() const {
  std::size_t total = kept.size() * sizeof(Index);
  for (const ElectrodeGroup& group : groups)
    total += group.skeleton.bytes() + bytes_of(group.quiet_potentials);
  return total;
}

}  // namespace dtn

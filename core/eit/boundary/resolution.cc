#include "core/eit/boundary/resolution.h"

#include <algorithm>
#include <bit>

#include "core/eit/boundary/pieces.h"

namespace dtn {
namespace {

constexpr int kMostEvenNodes = 1024;
// An operator has about two check points to each source.
constexpr double kChecksPerSpacing = 2.2;

double spacing_of(const Patch& patch) { return kChecksPerSpacing * patch.length() / patch.checks; }

// On a dyadic lattice, so that inclusions that have hardly moved share an operator.
Detail detail_at(const Domain& domain, const Place& place, double spacing) {
  const double lap = domain.loops()[place.loop].length();
  spacing = std::ldexp(lap, static_cast<int>(std::lround(std::log2(spacing / lap))));
  const double s = std::min(lap, 2 * spacing * std::round(place.s / (2 * spacing)));
  return {.loop = place.loop, .begin = s, .end = s, .spacing = spacing};
}

}  // namespace

// The field of a panel's charge is singular at about a quarter of its length behind it, or else it
// would have been cut shorter.
std::vector<ClosePanel> close_panels(const Interfaces& interfaces, const Domain& domain,
                                     const Collocation& collocation) {
  const double widest = spacing_of(std::ranges::max(collocation.patches, {}, spacing_of));
  std::vector<ClosePanel> close;
  for (Index e = 0; e < std::ssize(interfaces.panels()); ++e) {
    const Element& panel = interfaces.layer().elements()[e];
    if (panel.length() / 4 > kSpacingsPerDepth * widest) continue;
    const Projection projection = domain.nearest(panel.nodes()[panel.nodes().size() / 2].point);
    const double depth = std::abs(projection.height) + panel.length() / 4;
    if (depth > kSpacingsPerDepth * widest) continue;
    const auto patch = std::ranges::min_element(collocation.patches, {}, [&](const Patch& one) {
      return std::norm(one.middle.point - projection.place.point);
    });
    const double spacing = spacing_of(*patch);
    if (depth > 0.7 * kSpacingsPerDepth * spacing) continue;
    close.push_back({.panel = e,
                     .patch = patch - collocation.patches.begin(),
                     .detail = detail_at(domain, projection.place, depth / kSpacingsPerDepth),
                     .unseen = kChecksPerSpacing * depth < spacing});
  }
  return close;
}

bool Resolution::add_sources(const Domain& domain, std::span<const ClosePanel> close,
                             const Patch& worst) {
  std::vector<Detail> wanted{detail_at(domain, worst.middle, spacing_of(worst) / 2)};
  for (const ClosePanel& one : close) wanted.push_back(one.detail);
  std::ranges::sort(wanted, {},
                    [](const Detail& one) { return std::tie(one.spacing, one.loop, one.begin); });
  const double even = std::max(2.0 * nodes, 0.99 * domain.perimeter() / wanted.front().spacing);
  if (even <= kMostEvenNodes) {
    nodes = static_cast<int>(std::bit_ceil(static_cast<unsigned>(even)));
    return true;
  }
  const std::size_t before = details.size();
  for (const Detail& one : wanted) {
    const double lap = domain.loops()[one.loop].length();
    const bool served = std::ranges::any_of(details, [&](const Detail& other) {
      const double apart = std::abs(std::remainder(one.begin - other.begin, lap));
      return other.loop == one.loop && other.spacing + apart / 5 <= 1.5 * one.spacing;
    });
    if (!served && details.size() < kMaxDetails) details.push_back(one);
  }
  return details.size() > before;
}

}  // namespace dtn

#include "core/laplace/singularity.h"

#include <algorithm>

namespace dtn {
namespace {

// Line sources do best at about three times the length of the edges beside them.
constexpr double kReachInEdges = 3;
constexpr int kMostMultiples = 6;
constexpr double kStrongRobin = 5;  // Times the inverse of an edge's length.
constexpr double kDepthInLayer = 1e-2;
constexpr double kThinnestLayer = 1e-13;  // Relative to the loop.

// Walks out along the bisector until some other part of the boundary comes near.
double free_reach(const Domain& domain, const Singularity& at) {
  const double opening = std::sin(std::min(kPi, kPi + at.turn) / 2);
  const double growth = 1 + std::max(0.5 * opening, 0.01);
  const double longest = std::min(kReachInEdges * at.scale, domain.diameter());
  // Beside a cusp the gap is too thin to measure until further out.
  double next = opening < 0.02 ? 1e-3 * at.scale : std::min(1e-9 * domain.diameter(), longest);
  double reach = 0;
  while (reach < longest &&
         domain.nearest(at.place.point + next * at.place.normal).height > 0.6 * opening * next) {
    reach = next;
    next = std::min(longest, next * growth);
  }
  return reach;
}

Singularity from_joint(const Joint& joint) {
  Singularity result{.place = joint.place,
                     .turn = joint.turn,
                     .sharp = joint.kind == Joint::Kind::kCorner,
                     .curved = joint.curved,
                     .roughness = joint.roughness,
                     .shorter_edge = joint.shorter_edge};
  result.lowest_exponent = result.sharp ? 0 : joint.kind == Joint::Kind::kTangent ? 2 : 3;
  return result;
}

void sharpen(Singularity& singularity) {
  singularity.sharp = true;
  singularity.lowest_exponent = 0;
  singularity.roughness = 1;
}

// A function of r^β has its multiples too. Each family takes in the powers a whole number higher.
void add_powers(Singularity& singularity, double exponent) {
  std::vector<double>& known = singularity.extra_exponents;
  for (int k = 1; k <= kMostMultiples && (k == 1 || k * exponent < 3); ++k) {
    const auto same = std::ranges::find_if(known, [&](double other) {
      return std::abs(std::remainder(other - k * exponent, 1.0)) < 1e-7;
    });
    if (same == known.end()) {
      known.push_back(k * exponent);
    } else {
      *same = std::min(*same, k * exponent);
    }
  }
}

// The one at this place, which is added if it is new.
Singularity& find_or_add(std::vector<Singularity>& found, const Singularity& added,
                         const Domain& domain) {
  const Place& place = added.place;
  const auto same = [&](const Singularity& other) {
    return length(other.place.point - place.point) <
           1e-9 * domain.diameter() + 1e3 * domain.resolution();
  };
  const auto match = std::ranges::find_if(found, same);
  return match == found.end() ? found.emplace_back(added) : *match;
}

void add_break(std::vector<Singularity>& found, const Survey::Break& added, const Domain& domain) {
  Singularity& match =
      find_or_add(found, {.place = added.place, .curved = true, .shorter_edge = kInfinity}, domain);
  sharpen(match);
  for (const double exponent : added.exponents) add_powers(match, exponent);
}

Singularity from_weak_break(const Place& place) {
  return {.place = place,
          .weak_break = true,
          .curved = true,
          .lowest_exponent = 2,
          .roughness = 20,  // As strong as a corner, in choose_order.
          .shorter_edge = kInfinity};
}

// A Robin condition couples each power to the next, as curvature does. If its coefficient is large,
// the edge acts as a held one down to a distance of its inverse.
void adapt_to_condition(const Domain& domain, const BoundaryCondition& condition, Singularity& at) {
  const Loop& loop = domain.loops()[at.place.loop];
  const Place behind = loop.at(at.place.s - at.scale / 2);
  const Place ahead = loop.at(at.place.s + at.scale / 2);
  if (condition.edge_at(behind) != condition.edge_at(ahead)) sharpen(at);
  const auto robin_at = [&](const Place& place) {
    const double robin = condition.robin_at(place);
    return robin * kThinnestLayer * loop.length() > 1 ? kHeld : robin;
  };
  const auto [weaker, stronger] = std::minmax({robin_at(behind), robin_at(ahead)});
  if (weaker == kHeld) return;
  at.may_jump = false;
  at.mixed = stronger == kHeld;
  const double robin = at.mixed ? weaker : stronger;
  at.curved |= robin > 0;
  if (!at.sharp || robin * at.scale < kStrongRobin) return;
  at.layer = 1 / robin;
  at.mixed_beyond_layer = weaker * at.scale < kStrongRobin;
  at.innermost = std::max(kDepthInLayer * at.layer, 1e-13 * loop.length());
}

}  // namespace

void Singularity::choose_order(double digits) {
  // Flux aims two digits lower than values, and a smooth joint disturbs it far less than a corner.
  const double strength = std::min(1.0, sharp ? roughness : roughness / 20);
  const double needed = digits - 2 + std::log10(strength + 1e-300);
  const double base = sharp ? 0 : lowest_exponent - 1;
  order = needed > 0 ? std::min(kMaxOrder, static_cast<int>(std::ceil(base + 0.8 * needed))) : 0;
}

bool Singularity::raise_order(int steps) {
  if (order == kMaxOrder) return false;
  order = std::clamp(order + steps, static_cast<int>(lowest_exponent), kMaxOrder);
  return true;
}

// Near a corner, solutions are sums of r^(kα + j), with logarithms where two exponents meet.
LineSource Singularity::line_source() const {
  LineSource line{.root = place.point, .tip = tip(), .jump = sharp && may_jump, .families = {}};
  const double smoothness = std::max(1.0, lowest_exponent - 1);
  for (int k = 1; exponent(k) <= order + 0.5; ++k) {
    // An exponent that nearly repeats earlier ones adds little, and so stops sooner.
    int near = 0;
    int equal = 0;
    for (int earlier = 1; earlier < k; ++earlier) {
      const double offset = std::abs(std::remainder((k - earlier) * alpha(), 1.0));
      near += offset < 0.25 ? 1 : 0;
      equal += offset < 1e-4 ? 1 : 0;
    }
    // Between straight edges, equal exponents give one function.
    if (equal > (curved ? 2 : 0)) continue;
    const double first = sharp ? exponent(k) : 1 + k * smoothness;
    const int count = static_cast<int>(std::floor(order + 1.5 - near - first));
    if (count > 0) line.families.push_back({.exponent = first, .count = count, .logs = equal});
  }
  for (const double first : extra_exponents) {
    const int count = static_cast<int>(std::floor(0.6 * order + 1.5 - first));
    if (count > 0) line.families.push_back({.exponent = first, .count = count});
  }
  return line;
}

std::vector<LineSource> Singularity::line_sources() const {
  if (!active() || reach == 0) return {};
  if (layer == 0 || reach < 2 * layer) return {line_source()};
  Singularity within = *this;
  within.reach = std::min(reach, kReachInEdges * layer);
  Singularity beyond = *this;
  beyond.place.point += layer * place.normal;
  beyond.reach -= layer;
  beyond.mixed = mixed_beyond_layer;
  beyond.may_jump = !beyond.mixed;
  return {within.line_source(), beyond.line_source()};
}

std::vector<Point> Singularity::cluster(double outermost) const {
  const Point aside = std::polar(1.0, std::min((kPi + turn) / 16, 0.4));
  std::vector<Point> charges;
  for (double distance = std::min(outermost, reach); innermost > 0 && distance > innermost;
       distance *= std::exp(-cluster_step())) {
    for (const Point side : {aside, std::conj(aside)})
      charges.push_back(place.point + distance * side * place.normal);
  }
  return charges;
}

std::vector<Singularity> find_singularities(const Domain& domain,
                                            std::span<const Survey::Break> breaks,
                                            const BoundaryCondition& condition,
                                            std::span<const Place> weak_breaks) {
  std::vector<Singularity> all;
  for (int index = 0; const Loop& loop : domain.loops()) {
    std::vector<Singularity> found;
    for (const Joint& joint : loop.joints()) found.push_back(from_joint(joint));
    for (const Survey::Break& one : breaks) {
      if (one.place.loop == index) add_break(found, one, domain);
    }
    for (const Place& place : weak_breaks) {
      if (place.loop == index) find_or_add(found, from_weak_break(place), domain);
    }
    std::ranges::sort(found, {}, [](const Singularity& one) { return one.place.s; });
    for (std::size_t i = 0; i < found.size(); ++i) {
      Singularity& one = found[i];
      const double ahead = found[(i + 1) % found.size()].place.s - one.place.s;
      const double behind = one.place.s - found[(i + found.size() - 1) % found.size()].place.s;
      one.scale = found.size() == 1 ? loop.length() / 2
                                    : std::min(loop.wrapped(ahead), loop.wrapped(behind));
      if (std::isinf(one.shorter_edge)) one.shorter_edge = one.scale;
      one.reach = free_reach(domain, one);
      adapt_to_condition(domain, condition, one);
    }
    all.insert(all.end(), found.begin(), found.end());
    ++index;
  }
  return all;
}

}  // namespace dtn

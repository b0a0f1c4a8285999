#include "core/eit/inclusions.h"

#include "core/error.h"
#include "core/geometry/canonical.h"
#include "core/geometry/contact.h"

namespace dtn {
namespace {

constexpr double kContactGap = 1e-9;

Point point_on(const Loop& loop) { return loop.chords().front().from; }

std::uint64_t bit_of(std::size_t inclusion) { return std::uint64_t{1} << inclusion; }

// It may touch the other from inside.
bool lies_within(const Loop& inner, const Loop& outer) {
  const double rounding = kContactGap * outer.length();
  const auto is_inside = [&](const Chord& chord) {
    return outer.height_above(chord.from) < rounding &&
           outer.height_above(chord.edge->at((chord.t0 + chord.t1) / 2).point) < rounding;
  };
  const auto is_outside = [&](const Chord& chord) {
    return inner.height_above(chord.from) > -rounding;
  };
  return std::ranges::all_of(inner.chords(), is_inside) &&
         std::ranges::all_of(outer.chords(), is_outside);
}

// Few of a large shell's own samples are in the body, so a lattice there is moved onto it too.
std::vector<Position> samples_for(const Solid& solid, const Shell& shell) {
  constexpr int kSide = 12;
  std::vector<Position> points = shell.samples();
  if (solid.extent().contains(shell.bounds())) return points;
  const Bounds shared = solid.extent().intersection(shell.bounds());
  const LevelSet level = shell.level();
  for (int k = 0; !shared.isEmpty() && k < kSide * kSide * kSide; ++k) {
    const Eigen::Array3i place(k % kSide, k / kSide % kSide, k / (kSide * kSide));
    const Position share = (place.cast<double>() + 0.5) / kSide;
    const auto foot = project(shared.min() + shared.sizes().cwiseProduct(share), {{&level}});
    if (foot && std::abs(shell.at(*foot).height) < kContactGap * solid.diameter() / 2)
      points.push_back(*foot);
  }
  return points;
}

Complex contrast(Complex outside, Complex inside) {
  if (outside == inside) return 0;
  if (std::isinf(inside.real())) return -1;
  if (std::isinf(outside.real())) return 1;
  const double size = std::max(std::abs(outside), std::abs(inside));
  return (outside / size - inside / size) / (outside / size + inside / size);
}

}  // namespace

void require_physical(Complex conductivity, std::string_view owner, bool may_be_ideal) {
  const bool ordinary = conductivity.real() >= 1e-100 && std::abs(conductivity) <= 1e100;
  const bool ideal = conductivity.real() >= 0 && std::isfinite(conductivity.imag());
  if (ordinary || (may_be_ideal && ideal)) return;
  throw Error(Fault::kData,
              "the conductivity of {} is {}{}, which is not physical; its real part must be {}",
              owner, conductivity.real(),
              conductivity.imag() == 0 ? "" : fmt::format("{:+}i", conductivity.imag()),
              may_be_ideal ? "0 or more" : "positive and finite");
}

Inclusions::Inclusions(const Domain& domain, std::span<const Curve> curves,
                       std::span<const Footprint> electrodes) {
  if (curves.size() > kMaxInclusions)
    throw Error(Fault::kLimit, "there are {} inclusions; the limit is {}", curves.size(),
                kMaxInclusions);
  for (const Curve& given : curves) add(domain, given);
  note_nesting([&](std::size_t inner, std::size_t outer) {
    return lies_within(loops_[inner], loops_[outer]);
  });
  note_surrounded(domain, electrodes);
}

Inclusions::Inclusions(const Solid& solid, std::vector<std::shared_ptr<const Shell>> shells)
    : shells_(std::move(shells)) {
  std::vector<std::vector<Position>> samples;
  const double rounding = kContactGap * solid.diameter();
  for (const auto& shell : shells_) {
    signatures_.push_back(shell->signature());
    solid.require_within_reach(shell->bounds(), fmt::format("inclusion {}", signatures_.size()));
    const auto is_inside = [&](const Position& at) { return solid.height_above(at) < -rounding; };
    if (std::ranges::any_of(samples.emplace_back(samples_for(solid, *shell)), is_inside)) continue;
    throw Error(Fault::kGeometry,
                "inclusion {}, through {}, lies outside the body, or all around it", samples.size(),
                solid.describe(samples.back().front()));
  }
  // Only what is in the body counts.
  const auto reaches = [&](std::size_t of, std::size_t side_of, double sign) {
    return std::ranges::any_of(samples[of], [&](const Position& at) {
      return sign * shells_[side_of]->at(at).height > rounding && solid.height_above(at) < 0;
    });
  };
  note_nesting([&](std::size_t inner, std::size_t outer) {
    return !reaches(inner, outer, 1) && !reaches(outer, inner, -1);
  });
}

// Of two that coincide, the later one shows.
void Inclusions::note_nesting(const std::function<bool(std::size_t, std::size_t)>& is_within) {
  nested_.resize(signatures_.size());
  for (std::size_t i = 0; i < nested_.size(); ++i) {
    for (std::size_t j = 0; j < nested_.size(); ++j) {
      if (j != i && is_within(j, i) && (j > i || !is_within(i, j))) nested_[i] |= bit_of(j);
    }
  }
}

void Inclusions::add(const Domain& domain, const Curve& given) {
  const std::string name = fmt::format("inclusion {}", loops_.size() + 1);
  const Curve curve = canonical(curves_.emplace_back(given), name);
  signatures_.push_back(signature(curve));
  const Loop& loop = loops_.emplace_back(edges_of(curve, domain.to_user(0)),
                                         kFirstLoop + static_cast<int>(loops_.size()));
  domain.require_within_reach(to_bounds(loop.box()), name);
  const double gap = kContactGap * domain.diameter() + domain.resolution();
  if (const auto point = find_contact(loop, loop, gap))
    throw Error(Fault::kGeometry, "{} crosses or touches itself at {}", name,
                domain.describe(*point));
  const auto meets = [&](const Loop& other, const std::string& other_name) {
    const auto point = find_contact(loop, other, gap);
    if (point && overlap_.empty())
      overlap_ =
          fmt::format("{} crosses or touches {} at {}", name, other_name, domain.describe(*point));
    return point.has_value();
  };
  const bool on_boundary = std::ranges::any_of(
      domain.loops(), [&](const Loop& other) { return meets(other, "the boundary"); });
  if (!on_boundary && domain.nearest(point_on(loop)).height > 0) {
    throw Error(Fault::kGeometry, "{}, through {}, lies outside the body, or all around it", name,
                domain.describe(point_on(loop)));
  }
  for (std::size_t other = 0; overlap_.empty() && other + 1 < loops_.size(); ++other)
    meets(loops_[other], fmt::format("inclusion {}", other + 1));
}

void Inclusions::note_surrounded(const Domain& domain, std::span<const Footprint> electrodes) {
  for (std::size_t l = 0; overlap_.empty() && l < electrodes.size(); ++l) {
    const int around = electrodes[l].loop == 0
                           ? -1
                           : at(to_position(point_on(domain.loops()[electrodes[l].loop])));
    if (around >= 0)
      overlap_ = fmt::format("inclusion {} surrounds electrode {}", around + 1, l + 1);
  }
}

int Inclusions::uppermost(std::uint64_t around) const {
  for (int i = static_cast<int>(nested_.size()); i-- > 0;) {
    if ((around & bit_of(i)) != 0 && (around & nested_[i]) == 0) return i;
  }
  return -1;
}

int Inclusions::at(const Position& position) const {
  std::uint64_t around = 0;
  for (std::size_t i = 0; i < loops_.size(); ++i)
    around |= loops_[i].height_above(to_point(position)) < 0 ? bit_of(i) : 0;
  for (std::size_t i = 0; i < shells_.size(); ++i)
    around |= shells_[i]->at(position).height < 0 ? bit_of(i) : 0;
  return uppermost(around);
}

ComplexVector Inclusions::contrasts(const ComplexVector& conductivities) const {
  ComplexVector result(loops_.size());
  for (std::size_t i = 0; i < loops_.size(); ++i) {
    std::uint64_t around = 0;
    for (std::size_t j = 0; j < loops_.size(); ++j)
      around |= (nested_[j] & bit_of(i)) != 0 ? bit_of(j) : 0;
    const int parent = uppermost(around);
    result(static_cast<Index>(i)) =
        contrast(parent < 0 ? 1 : conductivities[parent], conductivities(static_cast<Index>(i)));
  }
  return result;
}

std::size_t Inclusions::bytes() const {
  std::size_t total = 0;
  for (const Loop& loop : loops_)
    total += 3 * loop.chords().size_bytes() + loop.joints().size() * sizeof(Edge);
  for (const auto& shell : shells_) total += 2 * shell->bytes();
  return total;
}

}  // namespace dtn

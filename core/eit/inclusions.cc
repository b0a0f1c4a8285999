#include "core/eit/inclusions.h"

#include "core/error.h"
#include "core/geometry/canonical.h"
#include "core/geometry/contact.h"

namespace dtn {
namespace {

constexpr double kContactGap = 1e-9;

Point point_on(const Loop& loop) { return loop.chords().front().from; }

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
  for (const Curve& given : curves) {
    const Curve curve = canonical(given, fmt::format("inclusion {}", loops_.size() + 1));
    signatures_.push_back(signature(curve));
    loops_.emplace_back(edges_of(curve, domain.to_user(0)),
                        kFirstLoop + static_cast<int>(loops_.size()));
    require_apart(domain, loops_.size() - 1);
  }
  parents_.resize(loops_.size(), -1);
  for (int i = 0; i < std::ssize(loops_); ++i) {
    double nearest = -kInfinity;
    for (int j = 0; j < std::ssize(loops_); ++j) {
      const double height = j == i ? 1 : loops_[j].height_above(point_on(loops_[i]));
      if (height > 0 || height < nearest) continue;
      nearest = height;
      parents_[i] = j;
    }
    for (std::size_t l = 0; l < electrodes.size(); ++l) {
      if (electrodes[l].loop == 0 ||
          loops_[i].height_above(point_on(domain.loops()[electrodes[l].loop])) > 0)
        continue;
      throw Error(Fault::kGeometry,
                  "inclusion {} surrounds electrode {}; electrodes must touch the background",
                  i + 1, l + 1);
    }
  }
}

void Inclusions::require_apart(const Domain& domain, std::size_t last) const {
  const double gap = kContactGap * domain.diameter() + domain.resolution();
  const auto refuse_contact = [&](const Loop& other, const std::string& name) {
    if (const auto point = find_contact(loops_[last], other, gap)) {
      throw Error(Fault::kGeometry, "inclusion {} crosses or touches {} at {}; leave a gap there",
                  last + 1, name, domain.describe(*point));
    }
  };
  refuse_contact(loops_[last], "itself");
  for (const Loop& loop : domain.loops()) refuse_contact(loop, "the boundary");
  for (std::size_t other = 0; other < last; ++other)
    refuse_contact(loops_[other], fmt::format("inclusion {}", other + 1));
  if (const Point point = point_on(loops_[last]); domain.nearest(point).height > 0) {
    throw Error(Fault::kGeometry, "inclusion {}, through {}, lies outside the body", last + 1,
                domain.describe(point));
  }
}

ComplexVector Inclusions::contrasts(Complex background,
                                    std::span<const Complex> conductivities) const {
  ComplexVector result(loops_.size());
  for (Index i = 0; i < result.size(); ++i) {
    require_physical(conductivities[i], fmt::format("inclusion {}", i + 1), true);
    result[i] =
        contrast(parents_[i] < 0 ? background : conductivities[parents_[i]], conductivities[i]);
  }
  return result;
}

std::size_t Inclusions::bytes() const {
  std::size_t total = 0;
  for (const Loop& loop : loops_)
    total += 3 * loop.chords().size_bytes() + loop.joints().size() * sizeof(Edge);
  return total;
}

}  // namespace dtn

#include "core/eit/electrodes.h"

#include "core/error.h"
#include "core/geometry/locate.h"

namespace dtn {
namespace {

constexpr double kFurthest = 0.05;  // From the boundary, in diameters.

Box box_of(std::span<const Electrode> electrodes) {
  Box box;
  for (const Electrode& electrode : electrodes) box.include(electrode.center);
  return box;
}

std::string likely_cause(const Body& body, const Bounds& spread) {
  const double ratio = spread.diagonal().norm() / body.extent().diagonal().norm();
  if (ratio > 0.2 && ratio < 1.5) return "move it onto the boundary";
  return fmt::format(
      "the electrodes are on {:.3g} times the scale of the outline, so check their units", ratio);
}

// An end that misses a vertex by rounding is meant to be on it.
double snapped(const Loop& loop, double s, double rounding) {
  for (const Joint& joint : loop.joints()) {
    const double miss = std::remainder(joint.place.s - s, loop.length());
    if (std::abs(miss) < rounding) return s + miss;
  }
  return s;
}

void require_apart(const Domain& domain, std::span<const Footprint> all) {
  for (std::size_t j = 0; j < all.size(); ++j) {
    const Loop& loop = domain.loops()[all[j].loop];
    for (std::size_t i = 0; i < j; ++i) {
      const double apart = std::remainder(
          (all[j].begin + all[j].end - all[i].begin - all[i].end) / 2, loop.length());
      const double needed = (all[i].width() + all[j].width()) / 2;
      if (all[i].loop != all[j].loop || std::abs(apart) > needed + 1e-9 * loop.length()) continue;
      throw Error(Fault::kGeometry,
                  "electrodes {} and {} overlap or touch near {}: their centres are {:.6g} apart "
                  "along the boundary, and their "
                  "half widths add up to {:.6g}",
                  i + 1, j + 1,
                  domain.describe(loop.at(apart > 0 ? all[i].end : all[i].begin).point),
                  std::abs(apart), needed);
    }
  }
}

}  // namespace

void require_electrode_count(std::int64_t count) {
  if (count < 2 || count > kMaxElectrodes) {
    throw Error(count < 2 ? Fault::kGeometry : Fault::kLimit,
                "there are {} electrodes; there must be from 2 to {}", count, kMaxElectrodes);
  }
}

void require_near_boundary(const Body& body, std::span<const Position> user_centers) {
  Bounds spread;
  for (const Position& center : user_centers) spread.extend(center);
  for (std::size_t number = 1; const Position& center : user_centers) {
    const std::string place = to_string(center, body.dimension());
    if (!std::isfinite(center.squaredNorm()))
      throw Error(Fault::kGeometry, "electrode {} is at {}; coordinates must be finite", number,
                  place);
    const double distance = std::abs(body.height_above(center - body.origin()));
    if (distance > kFurthest * body.diameter()) {
      throw Error(Fault::kGeometry,
                  "electrode {} at {} is {:.3g} from the boundary, which is more than {:g}% of the "
                  "body's size; {}",
                  number, place, distance, 100 * kFurthest, likely_cause(body, spread));
    }
    ++number;
  }
}

Vector widths_of(std::span<const Footprint> electrodes) {
  return Vector::NullaryExpr(std::ssize(electrodes),
                             [&](Index l) { return electrodes[l].width(); });
}

Place outline_start(const Domain& domain, std::optional<Point> user_point) {
  const Loop& outline = domain.loops().front();
  if (user_point) {
    Projection projection;
    if (is_finite(*user_point)) outline.approach(domain.to_local(*user_point), projection);
    if (std::abs(projection.height) <= kFurthest * domain.diameter()) return projection.place;
    throw Error(Fault::kPoint, "the first point {} is far from the outline; give one on it",
                to_string(*user_point));
  }
  // The outline runs counter-clockwise, so at its rightmost the normal turns from downwards to
  // upwards.
  Place best = outline.at(0);
  for (int i = 0; i < std::ssize(outline.chords()); ++i) {
    double low = outline.start_of(i);
    double high = outline.start_of(i + 1);
    for (int step = 0; step < 60; ++step)
      (outline.at((low + high) / 2).normal.imag() < 0 ? low : high) = (low + high) / 2;
    const Place place = outline.at(high);
    const Point gain = (place.point - best.point) / domain.diameter();
    if (gain.real() > 1e-14 || (gain.real() > -1e-14 && gain.imag() < -1e-6)) best = place;
  }
  return best;
}

std::vector<Electrode> even_electrodes(const Domain& domain, int count, double width,
                                       std::optional<Point> first, bool clockwise) {
  const Loop& outline = domain.loops().front();
  const double start = outline_start(domain, first).s;
  const double pitch = (clockwise ? -1 : 1) * outline.length() / count;
  std::vector<Electrode> electrodes(count);
  for (int k = 0; k < count; ++k)
    electrodes[k] = {domain.to_user(outline.at(start + k * pitch).point), width};
  return electrodes;
}

std::vector<Footprint> place_electrodes(const Domain& domain,
                                        std::span<const Electrode> electrodes) {
  require_electrode_count(std::ssize(electrodes));
  std::vector<Position> centers(electrodes.size());
  std::ranges::transform(electrodes, centers.begin(),
                         [](const Electrode& one) { return to_position(one.center); });
  require_near_boundary(domain, centers);
  std::vector<Footprint> all;
  for (const auto& [center, width] : electrodes) {
    const std::size_t number = all.size() + 1;
    const Projection projection = domain.nearest(domain.to_local(center));
    const Loop& loop = domain.loops()[projection.place.loop];
    if (!(width == 0 || (width >= 1e-5 * loop.length() && width < loop.length()))) {
      throw Error(Fault::kGeometry,
                  "electrode {} has the width {}; it must be 0 for a point, or else from {:.3g} to "
                  "under {:.6g}, the length of its loop",
                  number, width, 1e-5 * loop.length(), loop.length());
    }
    const double rounding = 1e-9 * loop.length() + domain.resolution();
    all.push_back({projection.place.loop, snapped(loop, projection.place.s - width / 2, rounding),
                   snapped(loop, projection.place.s + width / 2, rounding)});
  }
  require_apart(domain, all);
  return all;
}

void require_on_wall(const Domain& domain, std::span<const Electrode> electrodes) {
  const double extent = box_of(electrodes).diagonal();
  std::vector<Projection> projections;
  for (const Electrode& one : electrodes)
    projections.push_back(domain.nearest(domain.to_local(one.center)));
  for (std::size_t l = 0; l < projections.size(); ++l) {
    const Place& place = projections[l].place;
    const double offset = std::abs(projections[l].height);
    if (offset <= 1e-7 * domain.diameter() + domain.resolution()) continue;
    const auto refuse = [&](std::string_view measure) {
      throw Error(Fault::kGeometry,
                  "electrode {} at {} is {:.3g} from the boundary, which is {}; electrodes lie on "
                  "the boundary, so move it there",
                  l + 1, to_string(electrodes[l].center), offset, measure);
    };
    for (std::size_t other = 0; other < projections.size(); ++other) {
      if (other != l && offset >= 0.99 * length(projections[other].place.point - place.point))
        refuse("as far as the next electrode");
    }
    if (offset > 0.1 * extent) refuse("more than 10% of the electrodes' spread");
    if (projections[l].height < 0 && !inside(domain, place.point - 4 * offset * place.normal))
      refuse("more than a quarter of the way across the body");
  }
}

bool on_an_end(const Domain& domain, std::span<const Footprint> electrodes, Point point) {
  return std::ranges::any_of(electrodes, [&](const Footprint& electrode) {
    const Loop& loop = domain.loops()[electrode.loop];
    return std::min(length(loop.at(electrode.begin).point - point),
                    length(loop.at(electrode.end).point - point)) <=
           1e-6 * electrode.width() + domain.resolution();
  });
}

std::vector<Point> electrode_ends(const Domain& domain, std::span<const Footprint> electrodes) {
  std::vector<Point> ends;
  for (const auto& [loop, begin, end] : electrodes) {
    for (const double s : {begin, end}) ends.push_back(domain.loops()[loop].at(s).point);
  }
  return ends;
}

}  // namespace dtn

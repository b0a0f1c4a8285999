#include "core/poisson/region.h"

#include "core/geometry/crossings.h"

namespace dtn {
namespace {

// The middles of equal parts.
Vector spaced(double center, double half, double spacing) {
  const double count = std::clamp(std::round(2 * half / spacing), 16.0, 4096.0);
  const double end = half * (1 - 1 / count);
  return Vector::LinSpaced(static_cast<Index>(count), center - end, center + end);
}

}  // namespace

Region::Region(std::shared_ptr<const Domain> domain) : domain_(std::move(domain)) {
  for (const Loop& loop : domain_->loops()) {
    for (const Chord& chord : loop.chords()) {
      const Point middle = chord.first_half().to;
      area_ += cross(chord.from, chord.to) / 2 +
               2 * cross(middle - chord.from, chord.to - chord.from) / 3;
    }
  }
  inradius_ = area_ / domain_->perimeter();

  const Frame box = bounds();
  const double spacing = 2 * std::sqrt(box.half_x * box.half_y / Lattice::kPoints);
  auto& [x, y, inside, points] = lattice_;
  x = spaced(box.center.real(), box.half_x, spacing);
  y = spaced(box.center.imag(), box.half_y, spacing);
  inside = Matrix::Zero(x.size(), y.size());
  for (Index j = 0; j < y.size(); ++j) {
    for (Index i = 0; i < x.size();) {
      // One distance settles every point that is nearer than the boundary.
      const double depth = -domain_->nearest({x[i], y[j]}).height;
      const double settled = x[i] + std::abs(depth) - 1e-9 * domain_->diameter();
      inradius_ = std::max(inradius_, depth);
      const bool within = depth > 1e-9 * domain_->diameter() + domain_->resolution();
      do {
        inside(i, j) = within ? 1 : 0;
        if (within) points.emplace_back(x[i], y[j]);
        ++i;
      } while (i < x.size() && x[i] < settled);
    }
  }
}

Frame Region::bounds() const {
  const Point half = (domain_->bounds().high - domain_->bounds().low) / 2.0;
  return {domain_->bounds().center(), half.real(), half.imag()};
}

bool Region::covers(const Frame& square) const {
  return -domain_->nearest(square.center).height > std::hypot(square.half_x, square.half_y);
}

std::vector<std::pair<Point, Point>> Region::clip(Point from, Point to) const {
  std::vector<double> ends{1};
  for (const Loop& loop : domain_->loops()) {
    for (const Crossing& crossing : find_crossings(loop, from, to)) ends.push_back(crossing.along);
  }
  std::ranges::sort(ends);
  std::vector<std::pair<Point, Point>> stretches;
  for (Point first = from; const double end : ends) {
    const Point last = from + end * (to - from);
    if (strictly_inside((first + last) / 2.0)) stretches.emplace_back(first, last);
    first = last;
  }
  return stretches;
}

std::vector<Point> Region::points_in(const Frame& frame, int count) const {
  std::vector<Point> own;
  const double height = domain_->nearest(frame.center).height;
  const double radius = std::hypot(frame.half_x, frame.half_y);
  if (height > radius) return own;
  for (int j = 0; j < count; ++j) {
    for (int i = 0; i < count; ++i) {
      const Point point(std::cos(kPi * (i + 0.5) / count), std::cos(kPi * (j + 0.5) / count));
      if (height < -radius || strictly_inside(frame.place(point))) own.push_back(point);
    }
  }
  if (height >= -radius) add_boundary_rows(frame, count, own);
  return own;
}

void Region::add_boundary_rows(const Frame& frame, int count, std::vector<Point>& own) const {
  const double step = 2 * std::max(frame.half_x, frame.half_y) / count;
  const double deepest = std::min(step / 2, inradius_);
  const auto add = [&](const Place& place) {
    for (const double share : {1e-4, 0.3, 1.0}) {
      const Point point = place.point - share * deepest * place.normal;
      if (frame.contains(point) && strictly_inside(point)) own.push_back(frame.own(point));
    }
  };
  for (const Loop& loop : domain_->loops()) {
    const double pace = std::min(step, loop.length() / count);
    for (double s = pace / 3; s < loop.length();) {
      const Place place = loop.at(s);
      add(place);
      s += std::max(pace, frame.distance(place.point));
    }
    for (const Joint& joint : loop.joints()) {
      if (joint.turn > 0.3) add(joint.place);
    }
  }
}

}  // namespace dtn

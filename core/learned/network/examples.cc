#include "core/learned/network/examples.h"

#include <algorithm>

#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"

namespace dtn {
namespace {

// A stretch between neighbouring nodes, or the fan of directions around a convex corner.
struct Section {
  Place start;
  double length = 0;
  double turn = 0;
  double spacing = 0;
};

std::vector<Section> sections_of(const Domain& domain, std::span<const Place> nodes) {
  std::vector<Section> sections;
  for (const std::vector<int>& order : order_along_loops(domain, nodes)) {
    const Loop& loop = domain.loops()[nodes[order.front()].loop];
    const std::size_t count = order.size();
    const auto gap = [&](std::size_t k) {
      const double from = nodes[order[k % count]].s;
      return count == 1 ? loop.length() : loop.wrapped(nodes[order[(k + 1) % count]].s - from);
    };
    for (std::size_t k = 0; k < count; ++k) {
      const Place& start = nodes[order[k]];
      const double spacing = (gap(k + count - 1) + gap(k) + gap(k + 1)) / 3;
      sections.push_back({.start = start, .length = gap(k), .spacing = spacing});
      for (const Joint& joint : loop.joints()) {
        if (joint.turn > 0 && loop.wrapped(joint.place.s - start.s) < gap(k)) {
          sections.push_back({.start = joint.place, .turn = joint.turn, .spacing = spacing});
        }
      }
    }
  }
  return sections;
}

class Rings {
 public:
  Rings(const Domain& domain, std::span<const Place> nodes)
      : domain_(domain),
        sections_(sections_of(domain, nodes)),
        furthest_(kFurthestRing * domain.perimeter() / static_cast<double>(nodes.size())) {}

  // `level` runs from 0 for the nearest ring to 1 for the furthest. Along a ring, sources are
  // spaced in proportion to their distance from the boundary.
  void add(double level, Index count) {
    const auto distance = [&](const Section& section) {
      return std::pow(kNearestRing * section.spacing, 1 - level) * std::pow(furthest_, level);
    };
    std::vector<double> marks{0};
    for (const Section& section : sections_) {
      marks.push_back(marks.back() + section.turn + section.length / distance(section));
    }
    for (Index k = 0; k < count; ++k) {
      const double mark =
          marks.back() * (static_cast<double>(k) + 0.5) / static_cast<double>(count);
      const auto i = std::ranges::upper_bound(marks, mark) - marks.begin() - 1;
      const Section& section = sections_[i];
      const double share = (mark - marks[i]) / (marks[i + 1] - marks[i]);
      Place site = section.start;
      if (section.turn == 0) site = domain_.loops()[site.loop].at(site.s + share * section.length);
      site.normal *= std::polar(1.0, section.turn * (share - 0.5));
      place(site, distance(section));
    }
  }

  // The first example is the constant function, which no source quite gives.
  Examples examples(const NetworkTask& task, bool scaled, double output_unit) const {
    const Sources sources{.scale = domain_.diameter(), .charges = charges_};
    Examples result{.inputs = sources.rows({.points = points_of(task.nodes())}),
                    .outputs = output_unit * sources.rows(task.outputs())};
    if (scaled) {
      const auto weights = Vector::Map(weights_.data(), std::ssize(weights_)).asDiagonal();
      result.inputs *= weights;
      result.outputs *= weights;
    }
    return result;
  }

 private:
  void place(const Place& site, double distance) {
    const auto source_at = [&](double away) {
      return to_position(site.point + away * site.normal);
    };
    distance = clear_distance(domain_, source_at, distance);
    charges_.push_back(site.point + distance * site.normal);
    weights_.push_back(example_weight(distance, furthest_));
  }

  const Domain& domain_;
  std::vector<Section> sections_;
  double furthest_;
  std::vector<Point> charges_;
  std::vector<double> weights_{1};
};

}  // namespace

double clear_distance(const Body& body, const std::function<Position(double)>& source_at,
                      double distance) {
  while (distance > 1e-9 * body.diameter() &&
         body.height_above(source_at(distance)) < 0.7 * distance)
    distance *= 0.7;
  return distance;
}

Dataset make_dataset(const NetworkTask& task, Index count, bool scaled) {
  const double unit = task.outputs().derivative() ? kFluxUnit * task.domain().diameter() : 1;
  const auto examples = [&](Index total) {
    Rings rings(task.domain(), task.nodes());
    for (int ring = 0; ring < kRings; ++ring) {
      rings.add(static_cast<double>(ring) / (kRings - 1), (total - 1 + ring) / kRings);
    }
    return rings.examples(task, scaled, unit);
  };
  return {.training = examples(count),
          .validation = examples(validation_count(count)),
          .output_unit = unit};
}

double loss_of(const Matrix& matrix, const Examples& examples) {
  return (product(matrix, examples.inputs) - examples.outputs).array().square().mean();
}

}  // namespace dtn

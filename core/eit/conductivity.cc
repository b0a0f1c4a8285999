#include "core/eit/conductivity.h"

#include <map>
#include <set>

#include "core/data/enclosure.h"
#include "core/error.h"
#include "core/geometry/solid.h"

namespace dtn {
namespace {

// How far inside the body a side of a mesh's rim may be, over its length: at its ends, and where it
// is a chord of the outline.
constexpr double kMostEndGap = 0.02;
constexpr double kMostChordGap = 0.15;

bool is_passive(Complex value) { return value.real() >= 0 && std::norm(value) <= 1e200; }

[[noreturn]] void refuse_value(Complex value, const std::string& place) {
  const std::string shown =
      std::isnan(std::norm(value))
          ? "missing"
          : fmt::format("{:g}{}", value.real(),
                        value.imag() == 0 ? "" : fmt::format("{:+g}i", value.imag()));
  throw Error(
      Fault::kData,
      "the conductivity {} is {}; in the body it must be finite, and its real part 0 or more",
      place, shown);
}

// Of those that are not zero.
Complex geometric_mean(std::span<const Complex> values) {
  Complex sum = 0;
  double count = 0;
  for (const Complex value : values) {
    if (std::norm(value) == 0) continue;
    sum += Complex(std::log(std::norm(value)) / 2, value.imag() == 0 ? 0 : std::arg(value));
    ++count;
  }
  if (count == 0) throw Error(Fault::kData, "the conductivity is 0 throughout the body");
  return std::exp(sum / count);
}

void require_rim_outside(const Body& body, const Partition& partition) {
  const auto require = [&](bool holds, Index cell, const Position& point) {
    if (holds) return;
    throw Error(Fault::kData,
                "the mesh does not cover the body: no element is joined to {} at {}; check the "
                "mesh's units and position",
                partition.name(cell), body.describe(point));
  };
  const auto require_outside = [&](Index cell, Index from, Index to) {
    const Position& a = partition.vertices()[from];
    const Position& b = partition.vertices()[to];
    require(body.height_above(a) > -kMostEndGap * (b - a).norm(), cell, a);
    require(body.height_above((a + b) / 2) > -kMostChordGap * (b - a).norm(), cell, (a + b) / 2);
  };
  std::set<Index> starts;
  for (const auto& [from, to, left, right] : partition.borders()) {
    if (right >= 0) continue;
    require(starts.insert(from).second, left, partition.vertices()[from]);
    require_outside(left, from, to);
  }
  for (const auto& [face, cell] : partition.rim()) {
    for (int k = 0; k < 3; ++k) require_outside(cell, face.at(k), face.at((k + 1) % 3));
  }
}

}  // namespace

// Every cell is counter-clockwise here, so at a fold two of them run along a side the same way.
void require_unfolded(const Partition& partition) {
  std::map<std::pair<Index, Index>, Index> owners;
  for (const auto& [from, to, left, right] : partition.borders()) {
    const auto [first, added] = owners.try_emplace({from, to}, left);
    const auto twin = owners.find({to, from});
    if (added && twin == owners.end()) continue;
    throw Error(Fault::kData, "the mesh is folded: {} overlaps {}", partition.name(left),
                partition.name((added ? twin : first)->second));
  }
}

Covering::Covering(const Body& body, Partition of)
    : partition(std::move(of)), stand_ins(partition.size(), -1) {
  if (!partition.pixels()) {
    require_unfolded(partition);
    require_rim_outside(body, partition);
  }
  std::vector<double> heights(partition.size());
  for (Index cell = 0; cell < partition.size(); ++cell)
    heights[cell] = body.height_above(partition.center(cell));
  for (int cell = 0; cell < partition.size(); ++cell) {
    const double size = partition.box(cell).diagonal().norm();
    if (heights[cell] > 1.5 * size) continue;
    std::pair nearest{kInfinity, cell};
    const Position center = partition.center(cell);
    if (heights[cell] > 0) {
      partition.tree().for_each_meeting(bounds_around(center, 4 * size), [&](int other) {
        if (heights[other] <= 0)
          nearest = std::min(nearest, {(partition.center(other) - center).squaredNorm(), other});
      });
    }
    stand_ins[cell] = nearest.second;
  }
  if (std::ranges::max(stand_ins) < 0) {
    throw Error(Fault::kData,
                "the mesh does not cover the body: {} and all the others are outside it",
                partition.name(0));
  }
}

ConductivityMap::ConductivityMap(std::shared_ptr<const Covering> covering, ComplexVector values)
    : covering_(std::move(covering)), values_(values.size()), sources_(covering_->stand_ins) {
  std::vector<Complex> inner;
  for (int cell = 0; cell < values.size(); ++cell) {
    if (sources_[cell] == cell) inner.push_back(values[cell]);
    if (sources_[cell] == cell && !is_passive(values[cell]))
      refuse_value(values[cell], "of " + covering_->partition.name(cell));
    if (sources_[cell] < 0 || is_passive(values[cell])) sources_[cell] = cell;
  }
  scale_ = geometric_mean(inner);
  values_ = values(sources()) * (1.0 / scale_);
}

ConductivityMap::ConductivityMap(std::shared_ptr<const Body> body,
                                 std::vector<Expression> real_and_imaginary)
    : body_(std::move(body)), parts_(std::move(real_and_imaginary)) {
  std::vector<Position> lattice;
  for (int count = 32; lattice.size() < 100 && count <= 2048; count *= 4)
    lattice = pixels_inside(*body_, Pixels::suited(*body_, count, count * count)).second;
  const ComplexVector samples = at(lattice);
  scale_ = geometric_mean({samples.data(), lattice.size()});
}

bool ConductivityMap::is_rough() const {
  const auto jumps = [](const Instruction& step) {
    return step.op >= Op::kLess || step.op == Op::kSign || step.op == Op::kFloor ||
           step.op == Op::kCeil || step.op == Op::kAtan2;
  };
  return covering_ || std::ranges::any_of(parts_, [&](const Expression& part) {
           return std::ranges::any_of(part.program(), jumps);
         });
}

ComplexVector ConductivityMap::at(std::span<const Position> points) const {
  ComplexVector result(points.size());
  if (covering_) {
    const Partition& partition = covering_->partition;
    for (Index i = 0; const Position& point : points) {
      std::vector<Index> cells = partition.containing(point);
      // A mesh's chords leave slivers of the body to the elements beside them.
      for (double margin = 1e-6 * partition.box(0).diagonal().norm(); cells.empty(); margin *= 2)
        partition.tree().for_each_meeting(bounds_around(point, margin),
                                          [&](Index cell) { cells = {cell}; });
      result[i++] = values_[cells.front()];
    }
    return result;
  }
  result = parts_.front().at(*body_, points);
  if (is_complex()) result.imag() = parts_.back().at(*body_, points);
  for (Index i = 0; i < result.size(); ++i) {
    if (is_passive(result[i])) continue;
    if (body_->height_above(points[i]) < 0)
      refuse_value(result[i], "at " + body_->describe(points[i]));
    result[i] = 0;
  }
  return result * (1.0 / scale_);
}

double ConductivityMap::roughness(const Bounds& box) const {
  double sum = 0;
  for (const Expression& part : parts_)
    sum += dtn::roughness(part.program(), box.translated(body_->origin()));
  return sum / std::abs(scale_);
}

}  // namespace dtn

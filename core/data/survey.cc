#include "core/data/survey.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/data/enclosure.h"
#include "core/data/power_law.h"

namespace dtn {
namespace {

constexpr std::size_t kMaxPieces = 1 << 17;
constexpr double kLongestPiece = 1.0 / 32;  // Relative to the perimeter.
constexpr double kStepsInFinePiece = 4;     // Of the scan.
constexpr double kPowerLawDistance = 1e-3;  // Relative to an edge.
// These two are relative to the data's size.
constexpr double kNegligible = 1e-14;
constexpr double kLively = 1e-10;
// Chebyshev points of the second kind on [0, 1], and the weights that give the last coefficient.
constexpr std::array kShares{0.0, 0.0669872981077807, 0.25, 0.5, 0.75, 0.9330127018922193, 1.0};
constexpr std::array kLastCoefficient{1.0 / 12, -1.0 / 6, 1.0 / 6, -1.0 / 6,
                                      1.0 / 6,  -1.0 / 6, 1.0 / 12};

struct Piece {
  const Loop* loop = nullptr;
  double begin = 0;
  double end = 0;
  double curvature = 0;  // At most.

  // What inspection finds.
  Place middle;
  double value = 0;
  double roughness = kInfinity;
  double wiggle = 0;  // Its distance from a polynomial of degree five.

  double length() const { return end - begin; }
  double distance(const Place& place) const {
    return place.loop == middle.loop ? std::abs(std::remainder(place.s - middle.s, loop->length()))
                                     : kInfinity;
  }
  Piece part(int index, int count) const {
    return {.loop = loop,
            .begin = std::lerp(begin, end, 1.0 * index / count),
            .end = std::lerp(begin, end, (index + 1.0) / count),
            .curvature = curvature};
  }
};

class Surveyor {
 public:
  Surveyor(const Domain& domain, const Expression& expression, const Covers& covers)
      : domain_(domain),
        expression_(expression),
        covers_(covers),
        grain_(std::max(1e-10 * domain.diameter(), 1e3 * domain.resolution())) {}

  Survey run() && {
    std::vector<Piece> pieces;
    for (const Loop& loop : domain_.loops()) add_suspects(loop, loop.tree().front(), pieces);
    bisect(std::move(pieces));
    for (const Loop& loop : domain_.loops()) {
      for (const Joint& joint : loop.joints()) {
        if (joint.kind == Joint::Kind::kCorner) inspect_corner(joint);
      }
    }
    find_breaks();
    find_power_laws();
    for (const Survey::Break& one : result_.breaks) absorb_step(one.place, 10 * grain_);
    for (const Piece& piece : fine_) {
      result_.witnesses.push_back({.place = piece.middle, .value = piece.value});
      if (is_detail(piece))
        result_.details.push_back({piece.middle.loop, piece.begin, piece.end, piece.length() / 3});
    }
    return std::move(result_);
  }

 private:
  void add_suspects(const Loop& loop, const Loop::Branch& branch, std::vector<Piece>& all) const {
    const Box box{domain_.to_user(branch.box.low), domain_.to_user(branch.box.high)};
    if (roughness(expression_.program(), to_bounds(box)) == 0) return;
    if (!branch.leaf()) {
      add_suspects(loop, loop.tree()[branch.left], all);
      add_suspects(loop, loop.tree()[branch.right], all);
      return;
    }
    const Chord& chord = loop.chords()[branch.begin];
    const Piece whole{.loop = &loop,
                      .begin = loop.start_of(branch.begin),
                      .end = loop.start_of(branch.end),
                      .curvature = 8 * chord.bend / chord.length()};
    if (covers_ && !covers_(loop.at((whole.begin + whole.end) / 2))) return;
    const int count = 1 + static_cast<int>(whole.length() / (kLongestPiece * domain_.perimeter()));
    for (int k = 0; k < count; ++k) all.push_back(whole.part(k, count));
  }

  // A level at a time, so that the data's size is known before anything is called negligible.
  void bisect(std::vector<Piece> pieces) {
    const double step = kStepsInFinePiece * domain_.perimeter() / Survey::kScanPoints;
    const double shortest = 4 * kEpsilon * domain_.perimeter();
    for (std::size_t spent = 0; !pieces.empty();) {
      for (Piece& piece : pieces) inspect(piece);
      spent += pieces.size();
      for (const Piece& piece : std::exchange(pieces, {})) {
        const bool settled =
            piece.roughness <= kNegligible * result_.size || piece.length() < shortest;
        if (!settled && spent < kMaxPieces) {
          pieces.insert(pieces.end(), {piece.part(0, 2), piece.part(1, 2)});
        } else if (!settled && piece.roughness > result_.unresolved) {
          result_.unresolved = std::min(piece.roughness, kLargestValue);
          result_.unresolved_point = piece.middle.point;
        } else if (settled && piece.length() < step && std::abs(piece.value) <= kLargestValue) {
          fine_.push_back(piece);
        }
      }
    }
  }

  void inspect(Piece& piece) {
    std::array<Point, kShares.size()> points;
    for (std::size_t k = 0; k < points.size(); ++k) {
      const Place place = piece.loop->at(std::lerp(piece.begin, piece.end, kShares[k]));
      points[k] = domain_.to_user(place.point);
      if (k == points.size() / 2) piece.middle = place;
    }
    execute(expression_.program(), to_positions(points), steps_);
    const auto values = steps_.col(steps_.cols() - 1);
    piece.value = values[values.size() / 2];
    piece.wiggle = std::abs(values.dot(Vector::Map(kLastCoefficient.data(), values.size())));
    if (std::isfinite(piece.value)) result_.size = std::max(result_.size, std::abs(piece.value));

    Box box;
    const double sag = piece.curvature * piece.length() * piece.length() / 8;
    for (const Point end : {points.front(), points.back()}) box.include(end, sag);
    piece.roughness = roughness(expression_.program(), to_bounds(box), steps_);
  }

  double value_near(const Place& place, double offset) const {
    return expression_(domain_.to_user(domain_.loops()[place.loop].at(place.s + offset).point));
  }

  std::vector<double> exponents_at(const Place& place, double scale) const {
    std::vector<double> found;
    for (const double side : {-1.0, 1.0}) {
      const double distance = kPowerLawDistance * scale;
      if (covers_ && !covers_(domain_.loops()[place.loop].at(place.s + side * distance))) continue;
      const auto value = [&](double r) { return value_near(place, side * r); };
      const double slope = std::abs(value(distance / 128) - value(distance / 256)) * 256 / distance;
      const double noise = 4 * kEpsilon * result_.size + slope * domain_.resolution();
      if (const auto exponent = leading_exponent(value, distance, noise))
        found.push_back(*exponent);
    }
    return found;
  }

  void inspect_corner(const Joint& corner) {
    const double blind_spot = kCornerBlindSpot * corner.shorter_edge;
    const auto near = [&](const Piece& piece) { return piece.distance(corner.place) < blind_spot; };
    if (std::ranges::none_of(fine_, near)) return;
    std::vector<double> exponents = exponents_at(corner.place, corner.shorter_edge);
    if (!exponents.empty()) result_.breaks.push_back({corner.place, std::move(exponents)});
    absorb_step(corner.place, blind_spot);
  }

  // Drops the pieces around a place, as far out as the data there only step from the value on one
  // side to that on the other. A spike stays.
  void absorb_step(const Place& place, double radius) {
    const auto near = [&](const Piece& piece) { return piece.distance(place) < radius; };
    for (; std::ranges::any_of(fine_, near); radius /= 8) {
      // The lesser of two changes is a slope, and not a further step.
      const auto drift = [&](double offset) {
        const double middle = value_near(place, 2 * offset);
        return std::min(std::abs(middle - value_near(place, offset)),
                        std::abs(middle - value_near(place, 4 * offset)));
      };
      const double before = value_near(place, -4 * radius);
      const double after = value_near(place, 4 * radius);
      const double range = std::abs(after - before) / 2 +
                           4 * (drift(-4 * radius) + drift(4 * radius)) + kLively * result_.size;
      const auto strays = [&](const Piece& piece) {
        return near(piece) && std::abs(piece.value - (before + after) / 2) > range;
      };
      if (std::ranges::none_of(fine_, strays)) std::erase_if(fine_, near);
    }
  }

  // Bisection runs into every branch point, but at some the data are smooth all the same.
  void find_breaks() {
    std::vector<Piece> suspects;
    std::ranges::copy_if(fine_, std::back_inserter(suspects), [&](const Piece& piece) {
      return piece.roughness > 0 && piece.length() < grain_ / 4;
    });
    std::ranges::sort(suspects, std::greater(),
                      [](const Piece& piece) { return piece.roughness / piece.length(); });
    for (const Piece& piece : suspects) {
      if (near_a_break(piece, grain_)) continue;
      const double before = value_near(piece.middle, -grain_);
      const double after = value_near(piece.middle, grain_);
      const double slope = result_.size / domain_.diameter() + std::abs(after - before) / grain_;
      if (std::abs(before - 2 * piece.value + after) > 4 * slope * domain_.resolution())
        result_.breaks.push_back({piece.middle, exponents_at(piece.middle, domain_.diameter())});
    }
  }

  // One such as r^1.5 is too flat to show as a kink.
  void find_power_laws() {
    std::vector<Piece> suspects;
    std::ranges::copy_if(fine_, std::back_inserter(suspects), [&](const Piece& piece) {
      return piece.roughness > 0 && piece.length() < 1e3 * grain_;
    });
    std::ranges::sort(suspects, {}, &Piece::length);
    const double apart = kPowerLawDistance * domain_.diameter();
    while (!suspects.empty()) {
      const Piece finest = suspects.front();
      std::erase_if(suspects,
                    [&](const Piece& one) { return one.distance(finest.middle) < apart; });
      if (near_a_break(finest, apart)) continue;
      std::vector<double> exponents = exponents_at(finest.middle, domain_.diameter());
      if (!exponents.empty()) result_.breaks.push_back({finest.middle, std::move(exponents)});
    }
  }

  bool near_a_break(const Piece& piece, double reach) const {
    return std::ranges::any_of(result_.breaks, [&](const Survey::Break& one) {
      return piece.distance(one.place) < reach;
    });
  }

  // What happens beside a break is left to its line source.
  bool is_detail(const Piece& piece) const {
    return piece.wiggle > kLively * result_.size && piece.length() > grain_ &&
           !near_a_break(piece, 8 * piece.length());
  }

  const Domain& domain_;
  const Expression& expression_;
  const Covers& covers_;
  double grain_;  // What happens within this length happens at one point.
  Matrix steps_;
  std::vector<Piece> fine_;  // The settled pieces that the scan would hardly see.
  Survey result_;
};

}  // namespace

void Survey::add(const Survey& other) {
  breaks.insert(breaks.end(), other.breaks.begin(), other.breaks.end());
  witnesses.insert(witnesses.end(), other.witnesses.begin(), other.witnesses.end());
  details.insert(details.end(), other.details.begin(), other.details.end());
  if (other.unresolved > unresolved) unresolved_point = other.unresolved_point;
  unresolved = std::max(unresolved, other.unresolved);
  size = std::max(size, other.size);
}

Survey survey(const Domain& domain, const Expression& expression, const Covers& covers) {
  return Surveyor(domain, expression, covers).run();
}

}  // namespace dtn

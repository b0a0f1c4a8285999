#include "core/eit/boundary/pieces.h"

#include <algorithm>

namespace dtn {
namespace {

constexpr double kMostBend = 0.4;
// The basis's poles lie beyond its ends. They resolve a singularity there that is no nearer than
// the piece's length over this.
constexpr double kMostLengthInGaps = 300;
// Any other singularity must be outside the ellipse of this semi-axis, for the polynomials' sake.
constexpr double kLeastAxis = 1.3;
constexpr double kShortestPiece = 1e-7;  // Relative to the loop's length.

std::vector<Point> singular_points(const Domain& domain, std::span<const Footprint> electrodes,
                                   std::span<const Detail> details) {
  std::vector<Point> points = electrode_ends(domain, electrodes);
  for (const Loop& loop : domain.loops()) {
    for (const Joint& joint : loop.joints()) {
      if (joint.kind == Joint::Kind::kCorner) points.push_back(joint.place.point);
    }
  }
  for (const Detail& detail : details) {
    const Place place = domain.loops()[detail.loop].at(detail.begin);
    points.push_back(place.point - kSpacingsPerDepth * detail.spacing * place.normal);
  }
  return points;
}

class Cutter {
 public:
  Cutter(const Loop& loop, std::span<const Point> singular, int parts,
         std::vector<ElectrodePiece>& pieces)
      : loop_(loop), singular_(singular), parts_(parts), pieces_(pieces) {}

  void add(const ElectrodePiece& piece, int parts) {
    const double share = parts > 1 || bend(piece) > kMostBend ? 0.5 : share_to_cut(piece);
    if (share == 0) return pieces_.push_back(piece);
    const double cut = std::lerp(piece.begin, piece.end, share);
    add({piece.electrode, piece.begin, cut}, (parts + 1) / 2);
    add({piece.electrode, cut, piece.end}, (parts + 1) / 2);
  }

 private:
  double bend(const ElectrodePiece& piece) const {
    const auto normal = [&](double share) {
      return loop_.at(std::lerp(piece.begin, piece.end, share)).normal;
    };
    double most = 0;
    for (const double share : {0.01, 0.25, 0.75, 0.99})
      most = std::max(most, std::abs(angle(normal(0.5), normal(share))));
    return most;
  }

  // How far along the piece to cut it; 0 if it needs no cut.
  double share_to_cut(const ElectrodePiece& piece) const {
    const double span = piece.end - piece.begin;
    if (span < kShortestPiece * loop_.length()) return 0;
    const std::array ends{loop_.at(piece.begin).point, loop_.at(piece.end).point};
    const double least_gap = parts_ * parts_ / kMostLengthInGaps;
    for (const Point point : singular_) {
      const std::array gaps{length(point - ends[0]) / span, length(point - ends[1]) / span};
      const int near = gaps[0] < gaps[1] ? 0 : 1;
      if (gaps[0] + gaps[1] > kLeastAxis || gaps[near] * span < 1e-10 * loop_.length()) continue;
      const bool beyond = std::abs(angle(ends[1 - near] - ends[near], point - ends[near])) > 2.2;
      if (beyond && gaps[near] >= least_gap) continue;
      const double share = beyond             ? std::min(0.1, 0.5 * gaps[near] / least_gap)
                           : gaps[near] < 0.3 ? 0.25
                                              : 0.5;
      return near == 0 ? share : 1 - share;
    }
    return 0;
  }

  const Loop& loop_;
  std::span<const Point> singular_;
  int parts_;
  std::vector<ElectrodePiece>& pieces_;
};

}  // namespace

std::vector<ElectrodePiece> cut_electrodes(const Domain& domain,
                                           std::span<const Footprint> electrodes, int parts,
                                           std::span<const Detail> details) {
  const std::vector<Point> singular = singular_points(domain, electrodes, details);
  std::vector<ElectrodePiece> pieces;
  for (int number = 0; const auto& [index, begin, end] : electrodes) {
    const Loop& loop = domain.loops()[index];
    std::vector<double> cuts{begin, end};
    for (const Joint& joint : loop.joints()) {
      const double s = begin + loop.wrapped(joint.place.s - begin);
      if (joint.kind != Joint::Kind::kKnot && std::min(s - begin, end - s) > 1e-11 * loop.length())
        cuts.push_back(s);
      // An end on a re-entrant corner is more singular than the poles were placed for.
      for (const auto& [tip, other] : {std::pair(begin, end), {end, begin}}) {
        if (joint.turn < -kMostBend && begin < end &&
            std::abs(std::remainder(s - tip, loop.length())) <= 1e-11 * loop.length())
          cuts.push_back(std::lerp(tip, other, 0.004));
      }
    }
    std::ranges::sort(cuts);
    for (std::size_t i = 1; i < cuts.size(); ++i)
      Cutter(loop, singular, parts, pieces)
          .add({number, cuts[i - 1], cuts[i]}, begin < end ? parts : 1);
    ++number;
  }
  return pieces;
}

}  // namespace dtn

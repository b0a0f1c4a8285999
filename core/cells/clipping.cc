#include "core/cells/clipping.h"

#include <algorithm>

#include "core/cells/tracer.h"
#include "core/error.h"
#include "core/numerics/lists.h"

namespace dtn {
namespace {

constexpr std::size_t kWitnesses = 64;
// What a parabola misses has no mean, and so counts for less than its area.
constexpr double kWobbleShare = 0.2;

// How a curve lies beside the chord that stands for it: its offsets at three Gauss points.
struct Offsets {
  Offsets(const Loop& loop, const Trace& trace, Point from, Point to) {
    for (int k = 0; k < 3; ++k) {
      const Point on_curve = loop.at(std::lerp(trace.s[0], trace.s[1], kNodes.at(k))).point;
      values.at(k) = dot(on_curve - from, turned_right(unit(to - from)));
    }
  }

  // The bulge of the parabola that encloses the same area.
  double bulge() const { return 1.5 * (5 * values[0] + 8 * values[1] + 5 * values[2]) / 18; }
  // The mean distance by which a parabola misplaces material.
  double miss(double taken) const {
    const double wobble = std::abs(values[0] - values[2]) / 3 + std::abs(values[1] - bulge());
    return std::abs(bulge() - taken) / 1.5 + kWobbleShare * wobble;
  }

  static constexpr std::array kNodes{0.1127016653792583, 0.5, 0.8872983346207417};
  std::array<double, 3> values{};
};

class Clipper {
 public:
  Clipper(const Simplices& grid, const Clipping& clipping)
      : clipping_(clipping),
        loops_(static_cast<int>(clipping.domain.loops().size())),
        tracer_(grid, clipping.domain) {
    for (int l = 0; l < loops_; ++l) tracer_.trace(clipping.domain.loops()[l], clipping.stops[l]);
    for (const Loop& loop : clipping.inclusions) tracer_.trace(loop, {});
    tracer_.flip_edges();
  }

  ClippedGrid run() {
    const std::vector<int> body = body_cells();
    const std::vector<std::uint64_t> inclusions = inclusions_of(body);
    std::vector<int> vertex_numbers(grid().vertices().size(), -1);
    numbers_.assign(grid().cells().size(), -1);
    for (const int cell : body) {
      for (const int corner : grid().corners(cell)) vertex_numbers[corner] = 0;
    }
    for (std::size_t v = 0; v < vertex_numbers.size(); ++v) {
      if (vertex_numbers[v] < 0) continue;
      vertex_numbers[v] = static_cast<int>(mesh().vertices.size());
      mesh().vertices.push_back(grid().vertices()[v]);
    }
    for (const int cell : body) {
      numbers_[cell] = mesh().size();
      FittedMesh::Cell& added = mesh().cells.emplace_back(grid().cells()[cell]);
      for (int k = 0; k < 3; ++k) added.corners.at(k) = vertex_numbers[added.corners.at(k)];
      std::ranges::sort(std::span(added.corners).first<3>());
      if (inclusions[cell] != 0) added.inclusion = clipping_.uppermost(inclusions[cell]);
    }
    for (const int cell : body) {
      for_each_side(cell, [&](int a, int b) { follow_curves(cell, a, b); });
    }
    return std::move(result_);
  }

 private:
  const Simplices& grid() const { return tracer_.grid(); }
  FittedMesh& mesh() { return result_.mesh; }
  Point center(int cell) const {
    Position sum = Position::Zero();
    for (const int corner : grid().corners(cell)) sum += grid().vertices()[corner];
    return to_point(sum / 3);
  }
  void for_each_side(int cell, const auto& visit) const {
    const std::span<const int> corners = grid().corners(cell);
    for (int k = 0; k < 3; ++k) visit(corners[k], corners[(k + 1) % 3]);
  }

  // Crossing a curve switches sides. Spreads those switches from the seed to all the cells that are
  // `open`, and returns the cells in the order reached.
  std::vector<int> flood(int seed, std::vector<bool> open, const auto& switch_of,
                         std::vector<std::uint64_t>& sides) const {
    sides.assign(open.size(), 0);
    std::vector<int> reached{seed};
    open[seed] = false;
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const int cell = reached[next];
      for_each_side(cell, [&](int a, int b) {
        const int other = tracer_.left_of(b, a);
        if (other < 0 || !open[other]) return;
        sides[other] = sides[cell];
        for (const Trace& trace : tracer_.traces(a, b)) sides[other] ^= switch_of(trace.curve);
        open[other] = false;
        reached.push_back(other);
      });
    }
    return reached;
  }

  // Whether the cells with this bit are the ones outside, going by one that is clear of the curve.
  bool is_inverted(std::span<const int> cells, std::span<const std::uint64_t> sides,
                   std::uint64_t bit, const auto& height_of) const {
    std::pair<double, bool> clearest;
    for (std::size_t k = 0; k < cells.size(); k += 1 + cells.size() / kWitnesses) {
      const double height = height_of(center(cells[k]));
      clearest =
          std::max(clearest, {std::abs(height), (height < 0) != ((sides[cells[k]] & bit) != 0)});
    }
    return clearest.second;
  }

  std::vector<int> body_cells() const {
    int seed = -1;
    for (int cell = 0; seed < 0 && cell < std::ssize(grid().cells()); ++cell) {
      for_each_side(cell, [&](int a, int b) {
        if (!tracer_.traces(a, b).empty() && tracer_.traces(a, b).front().curve == 0) seed = cell;
      });
    }
    if (seed < 0) throw Error(Fault::kData, "the mesh does not cover the body");
    std::vector<std::uint64_t> sides;
    std::vector<int> cells = flood(
        seed, std::vector(grid().cells().size(), true),
        [&](int curve) { return curve < loops_ ? 1U : 0U; }, sides);
    const bool inverted = is_inverted(
        cells, sides, 1, [&](Point point) { return clipping_.domain.nearest(point).height; });
    std::erase_if(cells, [&](int cell) { return (sides[cell] != 0) == inverted; });
    grid().put_in_order(cells);
    return cells;
  }

  std::vector<std::uint64_t> inclusions_of(std::span<const int> body) const {
    std::vector<std::uint64_t> sides(grid().cells().size());
    if (clipping_.inclusions.empty()) return sides;
    std::vector<bool> open(sides.size());
    for (const int cell : body) open[cell] = true;
    const auto bit_of = [&](int curve) {
      return curve < loops_ ? 0 : std::uint64_t{1} << (curve - loops_);
    };
    const std::vector<int> reached = flood(body.front(), open, bit_of, sides);
    std::uint64_t inverted = 0;
    for (int curve = loops_; const Loop& loop : clipping_.inclusions) {
      const std::uint64_t bit = bit_of(curve++);
      if (is_inverted(reached, sides, bit, [&](Point point) { return loop.height_above(point); }))
        inverted |= bit;
    }
    for (const int cell : reached) sides[cell] ^= inverted;
    return sides;
  }

  // Where a vertex of the grid's cell is among that cell's ascending corners.
  int rank_in(int cell, int vertex) const {
    return static_cast<int>(
        std::ranges::count_if(grid().corners(cell), [&](int corner) { return corner < vertex; }));
  }

  // False if that would fold the cell.
  bool bend(int cell, int a, int b, Point bulge) {
    FittedMesh::Cell& fitted = mesh().cells[numbers_[cell]];
    if (fitted.bulges < 0) {
      fitted.bulges = static_cast<int>(mesh().bulges.size());
      mesh().bulges.emplace_back().fill(Position::Zero());
    }
    mesh().bulges[fitted.bulges].at(rank_in(cell, a) + rank_in(cell, b) - 1) = to_position(bulge);
    return mesh().shape(numbers_[cell]).is_regular();
  }

  // For the side from a to b of a cell of the body.
  void follow_curves(int cell, int a, int b) {
    const std::span<const Trace> traces = tracer_.traces(a, b);
    if (traces.empty()) return;
    std::vector<int> cells{cell};
    if (const int other = tracer_.left_of(b, a); other >= 0 && numbers_[other] >= 0) {
      if (a > b) return;
      cells.push_back(other);
    } else {
      const auto& [curve, s] = traces.front();
      result_.boundary.push_back({.cell = numbers_[cell],
                                  .corners = {rank_in(cell, a), rank_in(cell, b)},
                                  .loop = curve,
                                  .begin = s.at(a < b ? 0 : 1),
                                  .end = s.at(a < b ? 1 : 0)});
    }
    const Point from = to_point(grid().vertices()[std::min(a, b)]);
    const Point to = to_point(grid().vertices()[std::max(a, b)]);
    const double span = length(to - from);
    const auto offsets = [&](const Trace& trace) {
      return Offsets(tracer_.loop(trace.curve), trace, from, to);
    };
    double bulge = offsets(traces.front()).bulge();
    if (std::abs(bulge) < 1e-10 * span) bulge = 0;
    const auto bends = [&](int one) {
      return bend(one, a, b, bulge * turned_right(to - from) / span);
    };
    for (int tries = 0; bulge != 0 && !std::ranges::all_of(cells, bends); ++tries) {
      bulge = tries < 4 ? bulge / 2 : 0;
      std::ranges::for_each(cells, bends);
    }
    double miss = 0;
    for (const Trace& trace : traces) {
      miss += offsets(trace).miss(bulge);
      // A slit or a sliver has collapsed onto this edge, and could matter however thin it is.
      if (std::ranges::count(traces, trace.curve, &Trace::curve) > 1) miss = span;
    }
    for (const int one : cells) {
      const CellShape shape = mesh().shape(numbers_[one]);
      if (miss > 1e-10 * span)
        mesh().cells[numbers_[one]].misplaced += miss * span / shape.measure(shape.center());
    }
  }

  const Clipping& clipping_;
  int loops_;
  Tracer tracer_;
  std::vector<int> numbers_;  // Of the grid's cells in the result, or -1.
  ClippedGrid result_;
};

}  // namespace

ClippedGrid clip(const Simplices& grid, const Clipping& clipping) {
  return Clipper(grid, clipping).run();
}

}  // namespace dtn

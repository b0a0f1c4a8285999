#include "core/cells/cutter.h"

namespace dtn {
namespace {

// Shares of an edge. A vertex this near the surface is moved onto it. If that fails and it is
// nearer than the next, it counts as on it all the same.
constexpr double kSnapShare = 0.4;
constexpr double kLeastShare = 1e-3;
// Likewise, the most that an edge may bulge, and that a move may make it.
constexpr double kMostBulge = 0.25;
constexpr double kMostSnappedBulge = 0.13;

// Boole's rule for the mean along an edge of what is 0 at its ends: shares of the way, and weights.
constexpr std::array<std::pair<double, double>, 3> kBooleRule{
    {{0.5, 12.0 / 90}, {0.25, 32.0 / 90}, {0.75, 32.0 / 90}}};

// The cosine between the normals on the two sides of a thin layer is under this.
constexpr double kOpposed = -0.3;

// A change may leave each cell this share of its quality, or else a decent quality. A sixth of a
// cube has 0.19.
struct Leeway {
  double share = 0;
  double decent = 0;
};
constexpr Leeway kToSnap{0.9, 0.04};
constexpr Leeway kToBend{0.2, 0.02};

class QualityGuard {
 public:
  QualityGuard(const CurvedGrid& grid, std::span<const int> cells, Leeway leeway)
      : grid_(grid), cells_(cells), bars_(cells.size()) {
    std::ranges::transform(cells, bars_.begin(), [&](int cell) {
      const double quality = grid.quality(cell);
      return std::clamp(leeway.share * quality, -leeway.decent, leeway.decent);
    });
  }

  bool holds() const {
    return std::ranges::equal(cells_, bars_, [&](int cell, double bar) {
      return bar != 0 && grid_.quality(cell) / bar >= 1;
    });
  }

 private:
  const CurvedGrid& grid_;
  std::span<const int> cells_;
  std::vector<double> bars_;
};

template <typename Item>
void make_distinct(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

}  // namespace

Cutter::Cutter(CurvedGrid& grid, bool fixed_boundary)
    : grid_(grid),
      fixed_boundary_(fixed_boundary),
      has_owners_(std::ranges::any_of(grid.straight().cells(), &Simplex::owner)),
      lies_on_(grid.straight().vertices().size()),
      reaches_(lies_on_.size()) {
  for (int cell = 0; cell < grid.size(); ++cell) {
    const double diameter = grid.straight().diameter(cell);
    for (const int corner : grid.corners(cell))
      reaches_[corner] = std::max(reaches_[corner], diameter);
  }
}

double Cutter::height(int vertex) const {
  double& height = heights_[vertex];
  if (!std::isnan(height)) return height;
  const Sheet& sheet = cuts_.back().sheet;
  const double outside = sheet.bounds.exteriorDistance(grid_.vertex(vertex));
  if (!sheet.distance && outside > 2 * reaches_[vertex]) return height = outside;
  const Level level = sheet.level(grid_.vertex(vertex));
  height = level.height;
  normals_[vertex] = level.normal;
  if (std::abs(height) < 1e-7 * reaches_[vertex]) height = 0;
  return height;
}

std::vector<int> Cutter::cells_near() const {
  const Bounds& bounds = cuts_.back().sheet.bounds;
  std::vector<int> cells;
  std::vector<bool> listed(grid_.size());
  for (int vertex = 0; vertex < std::ssize(reaches_); ++vertex) {
    const double reach = reaches_[vertex];
    if (bounds.squaredExteriorDistance(grid_.vertex(vertex)) > reach * reach) continue;
    for (const int cell : grid_.straight().star(vertex)) {
      if (!listed[cell]) cells.push_back(cell);
      listed[cell] = true;
    }
  }
  return cells;
}

bool Cutter::reaches_curve(std::span<const int> corners) const {
  const Sheet& sheet = cuts_.back().sheet;
  if (!sheet.distance) return true;
  Position center = Position::Zero();
  for (const int corner : corners) center += grid_.vertex(corner) / corners.size();
  const double distance = sheet.distance(center);
  return std::ranges::any_of(
      corners, [&](int v) { return 1.1 * (grid_.vertex(v) - center).norm() > distance; });
}

// Those of the cells, or for a rim of the boundary's faces, that the surface meets. A vertex on it
// is listed as an edge to itself.
std::vector<Cutter::Ends> Cutter::edges_to_cut() const {
  std::vector<Ends> edges;
  const auto consider = [&](std::span<const int> corners) {
    const auto [low, high] = std::ranges::minmax(corners, {}, [&](int v) { return height(v); });
    if (height(low) > 0 || height(high) < 0 || !reaches_curve(corners)) return;
    const bool is_cut = height(low) < 0 && height(high) > 0;
    for (const int a : corners) {
      for (const int b : corners) {
        if (a <= b && (is_cut || (height(a) == 0 && height(b) == 0))) edges.push_back({a, b});
      }
    }
  };
  for (const int cell : cells_near()) {
    if (cuts_.back().kind != Kind::kRim) consider(grid_.corners(cell));
    for (int k = 0; cuts_.back().kind == Kind::kRim && k < 4; ++k) {
      if (grid_.tags(cell).sides.at(k) != CurvedGrid::kInner) consider(grid_.face(cell, k));
    }
  }
  make_distinct(edges);
  return edges;
}

std::vector<int> Cutter::shared_cuts(std::span<const int> vertices) const {
  std::vector<int> shared = lies_on_[vertices.front()];
  for (const int vertex : vertices.subspan(1))
    std::erase_if(shared, [&](int cut) { return std::ranges::count(lies_on_[vertex], cut) == 0; });
  return shared;
}

bool Cutter::is_on(int vertex, Kind kind) const {
  return std::ranges::any_of(lies_on_[vertex], [&](int cut) { return cuts_[cut].kind == kind; });
}

const LevelSet* Cutter::shared_level(std::span<const int> vertices, Kind kind) const {
  const LevelSet* found = nullptr;
  double least = kInfinity;
  Position center = Position::Zero();
  for (const int vertex : vertices) center += grid_.vertex(vertex) / vertices.size();
  const std::vector<int> shared = shared_cuts(vertices);
  for (const int cut : shared) {
    if (cuts_[cut].kind != kind) continue;
    const LevelSet& level = cuts_[cut].sheet.level;
    const double distance = shared.size() == 1 ? 0 : std::abs(level(center).height);
    if (distance < least) found = &level;
    least = std::min(least, distance);
  }
  return found;
}

// The planes, through the point, of the faces that have all these vertices and must stay put.
std::vector<LevelSet> Cutter::seams_at(std::span<const int> vertices, const Position& point) const {
  std::vector<LevelSet> planes;
  if (!has_owners_ && !fixed_boundary_) return planes;
  const std::span<const Simplex> cells = grid_.straight().cells();
  const std::vector<int> around = grid_.ring(vertices.front(), vertices.back());
  const auto differs = [&](int cell) { return cells[cell].owner != cells[around[0]].owner; };
  if (!fixed_boundary_ && std::ranges::none_of(around, differs)) return planes;
  for (const int cell : around) {
    for (int k = 0; k < 4; ++k) {
      if (std::ranges::count(vertices, grid_.corners(cell).at(k)) > 0) continue;
      const int other = grid_.beyond(cell, k);
      if (other < 0 ? !fixed_boundary_ : cells[other].owner <= cells[cell].owner) continue;
      const auto [a, b, c] = grid_.face(cell, k);
      const Position normal =
          (grid_.vertex(b) - grid_.vertex(a)).cross(grid_.vertex(c) - grid_.vertex(a));
      planes.push_back(plane_through(point, normal.normalized()));
    }
  }
  return planes;
}

// Onto all that the vertices share, and if given to a height above the last surface.
std::optional<Position> Cutter::projected(const Position& point, std::span<const int> vertices,
                                          std::optional<double> last_height) const {
  const std::vector<LevelSet> seams = seams_at(vertices, point);
  std::vector<const LevelSet*> levels;
  levels.reserve(seams.size() + 4);
  for (const LevelSet& seam : seams) levels.push_back(&seam);
  for (const int cut : shared_cuts(vertices)) {
    if (!last_height || cut != last()) levels.push_back(&cuts_[cut].sheet.level);
  }
  if (last_height) levels.push_back(&cuts_.back().sheet.level);
  return project(point, levels, last_height);
}

void Cutter::put_on(int vertex) {
  heights_[vertex] = 0;
  std::vector<int>& own = lies_on_[vertex];
  if (own.empty() || own.back() != last()) own.push_back(last());
}

bool Cutter::try_snap(int vertex) {
  // A cell or a face with all its corners on the surface would be on neither side.
  const int too_many = cuts_.back().kind == Kind::kRim ? 2 : 3;
  const std::span<const int> star = grid_.straight().star(vertex);
  std::vector<int> bound;
  for (const int cell : star) {
    const auto is_on_it = [&](int corner) { return heights_[corner] == 0; };
    if (std::ranges::count_if(grid_.corners(cell), is_on_it) >= too_many) return false;
    for (const int corner : grid_.corners(cell)) {
      if (corner != vertex && !lies_on_[corner].empty()) bound.push_back(corner);
    }
  }
  const Position before = grid_.vertex(vertex);
  const std::optional<Position> target = projected(before, {&vertex, 1}, 0);
  if (!target || !((*target - before).norm() < 2.5 * std::abs(heights_[vertex]))) return false;
  const QualityGuard guard(grid_, star, kToSnap);
  grid_.move(vertex, *target);
  lies_on_[vertex].push_back(last());
  make_distinct(bound);
  std::vector<std::pair<int, Position>> bulges;
  bool is_gentle = true;
  for (const int other : bound) {
    const Ends edge{vertex, other};
    if (shared_cuts(edge).empty()) continue;
    const Position old = bulges.emplace_back(other, grid_.bulge(vertex, other)).second;
    const Position bulge = old + offset(edge, 0.5, {});
    grid_.set_bulge(vertex, other, bulge);
    is_gentle &= bulge.norm() < kMostSnappedBulge * (*target - grid_.vertex(other)).norm();
  }
  if (is_gentle && guard.holds()) return true;
  grid_.move(vertex, before);
  lies_on_[vertex].pop_back();
  for (const auto& [other, bulge] : bulges) grid_.set_bulge(vertex, other, bulge);
  return false;
}

// The nearest ones go first, and spare their neighbours the move.
void Cutter::snap_vertices() {
  std::vector<std::pair<double, Ends>> crossings;
  for (const auto [a, b] : edges_to_cut()) {
    if (height(a) == 0) put_on(a);
    if (!crosses({a, b})) continue;
    const double share = height(a) / (height(a) - height(b));
    crossings.insert(crossings.end(), {{share, {a, b}}, {1 - share, {b, a}}});
  }
  std::ranges::sort(crossings);
  std::vector<bool> tried(heights_.size());
  for (const auto& [share, edge] : crossings) {
    if (share > kSnapShare) break;
    if (!crosses(edge) || tried[edge[0]]) continue;
    tried[edge[0]] = true;
    if (try_snap(edge[0]) || share < kLeastShare) put_on(edge[0]);
  }
}

Position Cutter::offset(const Ends& edge, double share, std::optional<double> last_height) const {
  const Position point = grid_.along(edge[0], edge[1], share);
  return projected(point, edge, last_height).value_or(point) - point;
}

void Cutter::try_bend(const Ends& edge, const Position& change) {
  const auto [a, b] = edge;
  const double length = (grid_.vertex(a) - grid_.vertex(b)).norm();
  const Position old = grid_.bulge(a, b);
  if (!(change.norm() > 1e-5 * length && (old + change).norm() < kMostBulge * length)) return;
  const std::vector<int> ring = grid_.ring(a, b);
  const QualityGuard guard(grid_, ring, kToBend);
  for (const double share : {1.0, 0.5}) {
    grid_.set_bulge(a, b, old + share * change);
    if (guard.holds()) return;
  }
  grid_.set_bulge(a, b, old);
}

int Cutter::add_vertex(const Ends& edge, double share, double own_height) {
  const auto [a, b] = edge;
  lies_on_.push_back(shared_cuts(edge));
  reaches_.push_back(std::max(reaches_[a], reaches_[b]));
  heights_.push_back(own_height);
  normals_.emplace_back(Position::Zero());
  return grid_.split(a, b, std::clamp(share, kLeastShare / 2, 1 - kLeastShare / 2));
}

// The share of the way and the height, where the edge passes through a thin layer of the other
// side.
std::optional<std::pair<double, double>> Cutter::dip_in(const Ends& edge) const {
  const auto [a, b] = edge;
  const Position way = grid_.vertex(b) - grid_.vertex(a);
  const double sum = height(a) + height(b);
  if (crosses(edge) || std::abs(sum) > 1.5 * way.norm() || normals_[a].dot(normals_[b]) > kOpposed)
    return std::nullopt;
  const double side = std::copysign(1, sum != 0 ? sum : -normals_[a].dot(way));
  if (side * normals_[a].dot(way) >= 0 || side * normals_[b].dot(way) <= 0) return std::nullopt;
  std::array ends{0.0, 1.0};
  std::pair deepest{0.0, 0.0};
  while (ends[1] - ends[0] > kLeastShare / 100) {
    const double share = (ends[0] + ends[1]) / 2;
    const auto [own, normal] = cuts_.back().sheet.level(grid_.along(a, b, share));
    if (side * own < side * deepest.second) deepest = {share, own};
    ends.at(side * normal.dot(way) < 0 ? 0 : 1) = share;
  }
  const bool is_clear = deepest.first > kLeastShare / 2 && deepest.first < 1 - kLeastShare / 2;
  return is_clear ? std::optional(deepest) : std::nullopt;
}

// A layer that is thinner than the cells gets vertices within it, and so shows in their signs.
void Cutter::split_dips() {
  std::vector<Ends> edges;
  for (const int cell : cells_near()) {
    for (const int a : grid_.corners(cell)) {
      for (const int b : grid_.corners(cell)) {
        if (a < b && normals_[a].dot(normals_[b]) <= kOpposed) edges.push_back({a, b});
      }
    }
  }
  make_distinct(edges);
  for (const Ends& edge : edges) {
    const auto dip = dip_in(edge);
    if (!dip) continue;
    const int middle = add_vertex(edge, dip->first, dip->second);
    std::erase(lies_on_[middle], last());
  }
}

// At the root, by the Illinois method.
void Cutter::split(const Ends& edge) {
  const auto [a, b] = edge;
  std::pair older{0.0, height(a)};
  std::pair newer{1.0, height(b)};
  for (int step = 0; step < 12 && std::abs(newer.second) > 1e-8 * reaches_[a]; ++step) {
    const double share =
        std::lerp(older.first, newer.first, older.second / (older.second - newer.second));
    const double value = cuts_.back().sheet.level(grid_.along(a, b, share)).height;
    older = value * newer.second < 0 ? newer : std::pair(older.first, older.second / 2);
    newer = {share, value};
  }
  put_on(add_vertex(edge, newer.first, 0));
}

void Cutter::cut(const Sheet& sheet, Kind kind) {
  cuts_.push_back({sheet, kind});
  heights_.assign(reaches_.size(), kNaN);
  normals_.assign(reaches_.size(), Position::Zero());
  snap_vertices();
  if (kind == Kind::kSurface) split_dips();
  std::vector<std::pair<double, Ends>> crossing;
  for (const Ends& edge : edges_to_cut()) {
    const auto [a, b] = edge;
    if (a == b) continue;
    // Beside a crease or a thin layer, the level has a kink that no parabola follows.
    if (!is_on(a, Kind::kCrease) && !is_on(b, Kind::kCrease) &&
        (kind == Kind::kRim || (kind == Kind::kSurface && normals_[a].dot(normals_[b]) > 0)))
      try_bend(edge, offset(edge, 0.5, (height(a) + height(b)) / 2));
    if (crosses(edge)) crossing.emplace_back((grid_.vertex(a) - grid_.vertex(b)).norm(), edge);
  }
  std::ranges::sort(crossing, std::greater());
  for (const auto& [length, edge] : crossing) split(edge);
}

bool Cutter::is_inside(int cell) const {
  double sum = 0;
  for (const int corner : grid_.corners(cell)) sum += height(corner);
  if (sum != 0) return sum < 0;
  const CellShape shape = grid_.shape(grid_.corners(cell));
  return cuts_.back().sheet.level(shape.at(shape.center())).height < 0;
}

void Cutter::smooth() {
  const auto is_new = [&](int v) {
    return !lies_on_[v].empty() && lies_on_[v].back() >= smoothed_;
  };
  std::vector<Ends> edges;
  for (int cell = 0; cell < grid_.size(); ++cell) {
    for (const int a : grid_.corners(cell)) {
      for (const int b : grid_.corners(cell)) {
        if (a < b && is_new(a) && is_new(b)) edges.push_back({a, b});
      }
    }
  }
  make_distinct(edges);
  for (const Ends& edge : edges) {
    if (shared_cuts(edge).empty()) continue;
    Position mean = Position::Zero();
    for (const auto& [share, weight] : kBooleRule) mean += weight * offset(edge, share, {});
    try_bend(edge, 1.5 * mean);
  }
  smoothed_ = last() + 1;
}

}  // namespace dtn

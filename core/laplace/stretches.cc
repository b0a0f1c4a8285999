#include "core/laplace/stretches.h"

#include <algorithm>
#include <utility>

#include "core/geometry/clusters.h"

namespace dtn {
namespace {

// In points and sources. Up to the first, one dense block is faster.
constexpr Index kLargestWhole = 2400;
constexpr Index kLargestStretch = 700;
// All that lies beyond this many radii of a stretch is represented by a circle of proxies there.
constexpr double kProxyRadius = 2;

Disk proxy_disk(std::span<const Point> points) {
  const Point center = box_around(points).center();
  double radius = 0;
  for (const Point point : points) radius = std::max(radius, length(point - center));
  return {center, kProxyRadius * radius};
}

bool meets(const Disk& disk, const std::array<Point, 2>& segment) {
  const auto [a, b] = segment;
  return (a == b ? length(a - disk.center) : distance_to_segment(disk.center, a, b)) <= disk.radius;
}

std::vector<Index> picked(const std::vector<Index>& all, const std::vector<Index>& places) {
  std::vector<Index> result(places.size());
  std::ranges::transform(places, result.begin(), [&](Index place) { return all[place]; });
  return result;
}

// Works upwards a level at a time. What a stretch has found redundant is then left out of its
// neighbours' work, which keeps the cost of each about the same.
class Compression {
 public:
  explicit Compression(const CompressionTask& task)
      : task_(task),
        proxies_(2 * static_cast<int>(std::log(task.tolerance) / -std::log(kProxyRadius)) + 4) {
    const Index rows = task.targets.size();
    std::vector<Point> anchors(task.targets.points.begin(), task.targets.points.end());
    for (Index j = 1; j < task.columns.size(); ++j) anchors.push_back(task.columns.support(j)[0]);
    for (Cluster& one :
         cluster(anchors, std::ssize(anchors) <= kLargestWhole ? kLargestWhole : kLargestStretch)) {
      Hierarchy::Block& block = result_.matrix.blocks.emplace_back();
      block.children = std::move(one.children);
      for (const Index i : one.members)
        (i < rows ? block.own_rows : block.own_columns).push_back(i < rows ? i : i - rows + 1);
    }
    std::vector<Index>& on_root = result_.matrix.blocks.back().own_columns;
    on_root.insert(on_root.begin(), 0);
    result_.matrix.row_count = rows;
    result_.matrix.column_count = task.columns.size();
  }

  Stretches run(const std::function<void(double)>& progress) && {
    std::vector<Hierarchy::Block>& blocks = result_.matrix.blocks;
    result_.sizes.setOnes(task_.columns.size());
    for (Hierarchy::Block& block : blocks) {
      progress(0);
      active_.push_back(block.children.empty() ? start(block) : Active{});
    }
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      progress(static_cast<double>(b) / static_cast<double>(blocks.size()));
      const Active all =
          blocks[b].children.empty() ? std::exchange(active_[b], {}) : join(blocks[b]);
      const Disk disk = proxy_disk(supports(all.columns));
      const bool is_root = b + 1 == blocks.size();
      blocks[b].columns = is_root || all.columns.empty() ? Skeleton::empty(std::ssize(all.columns))
                                                         : of_columns(all.columns, disk);
      blocks[b].rows =
          is_root || all.rows.empty() ? Skeleton::empty(std::ssize(all.rows)) : of_rows(all.rows);
      active_[b] = activated(picked(all.rows, blocks[b].rows.kept),
                             picked(all.columns, blocks[b].columns.kept));
      add_view(blocks[b], active_[b].columns, disk);
    }
    return std::move(result_);
  }

 private:
  // The rows and columns that a stretch still shows to the others.
  struct Active {
    std::vector<Index> rows;
    std::vector<Index> columns;
    Box box;
  };

  Matrix entries(std::span<const Index> rows, std::span<const Index> columns) const {
    Matrix result = task_.columns.rows(TargetList::chosen(task_.targets, rows), columns);
    const auto constant = std::ranges::find(columns, 0);
    if (constant != columns.end())
      result.col(constant - columns.begin()) = task_.first_column(rows);
    return result;
  }

  std::vector<Point> supports(std::span<const Index> columns) const {
    std::vector<Point> ends;
    for (const Index j : columns) {
      if (j > 0) std::ranges::copy(task_.columns.support(j), std::back_inserter(ends));
    }
    return ends;
  }

  Active activated(std::vector<Index> rows, std::vector<Index> columns) const {
    Box box = box_around(supports(columns));
    for (const Index i : rows) box.include(task_.targets.points[i]);
    return {.rows = std::move(rows), .columns = std::move(columns), .box = box};
  }

  // A source whose points are in the next stretch is no smaller for that.
  Active start(Hierarchy::Block& leaf) {
    leaf.entries = entries(leaf.own_rows, leaf.own_columns);
    const double least = result_.matrix.blocks.size() > 1 ? 0.1 : 0;
    const Vector lengths = leaf.entries.colwise().norm() / std::numbers::sqrt2;
    result_.sizes(leaf.own_columns) = (lengths.array() > 0).select(lengths.cwiseMax(least), 1);
    return activated(leaf.own_rows, leaf.own_columns);
  }

  Active join(Hierarchy::Block& parent) {
    const Active left = std::exchange(active_[parent.children[0]], {});
    const Active right = std::exchange(active_[parent.children[1]], {});
    Active all = left;
    std::ranges::copy(right.rows, std::back_inserter(all.rows));
    std::ranges::copy(right.columns, std::back_inserter(all.columns));
    std::ranges::copy(parent.own_columns, std::back_inserter(all.columns));
    parent.entries.resize(std::ssize(all.rows), std::ssize(all.columns));
    parent.entries << Matrix::Zero(std::ssize(left.rows), std::ssize(left.columns)),
        entries(left.rows, right.columns), entries(left.rows, parent.own_columns),
        entries(right.rows, left.columns),
        Matrix::Zero(std::ssize(right.rows), std::ssize(right.columns)),
        entries(right.rows, parent.own_columns);
    return all;
  }

  // The other stretches' rows or columns of which `within` holds.
  std::vector<Index> near(const Disk& disk, std::vector<Index> Active::* list,
                          const auto& within) const {
    std::vector<Index> found;
    for (const Active& other : active_) {
      if (other.box.distance(disk.center) <= disk.radius)
        std::ranges::copy_if(other.*list, std::back_inserter(found), within);
    }
    return found;
  }

  // Its points, and radii of such a length that derivatives along them are like values.
  TargetList circle(const Disk& disk) const {
    TargetList proxies;
    for (int k = 0; k < proxies_; ++k) {
      const Point radius = std::polar(disk.radius, 2 * kPi * k / proxies_);
      proxies.points.push_back(disk.center + radius);
      proxies.directions.push_back(radius / 2.0);
    }
    return proxies;
  }

  Skeleton of_columns(const std::vector<Index>& columns, const Disk& disk) const {
    if (disk.radius == 0) return whole(columns);
    const std::vector<Index> rows = near(disk, &Active::rows, [&](Index i) {
      return length(task_.targets.points[i] - disk.center) <= disk.radius;
    });
    const Vector sizes = result_.sizes(columns);
    Matrix seen(std::ssize(rows) + proxies_, sizes.size());
    seen << entries(rows, columns), task_.columns.rows(circle(disk), columns);
    Skeleton skeleton = Skeleton::of(seen * sizes.cwiseInverse().asDiagonal(), task_.tolerance);
    skeleton.weights = sizes(skeleton.kept).cwiseInverse().asDiagonal() * skeleton.weights *
                       sizes(skeleton.redundant).asDiagonal();
    return skeleton;
  }

  Skeleton of_rows(const std::vector<Index>& rows) const {
    const TargetList targets = TargetList::chosen(task_.targets, rows);
    const Disk disk = proxy_disk(targets.points);
    if (disk.radius == 0) return whole(rows);
    std::vector<Index> columns = near(
        disk, &Active::columns, [&](Index j) { return meets(disk, task_.columns.support(j)); });
    columns.push_back(0);
    const Sources far{.scale = disk.radius, .charges = circle(disk).points};
    Matrix seen(std::ssize(columns) + far.size(), rows.size());
    seen << (entries(rows, columns) * result_.sizes(columns).cwiseInverse().asDiagonal())
                .transpose(),
        far.rows(targets).transpose() / std::sqrt(proxies_);
    return Skeleton::of(std::move(seen), task_.tolerance);
  }

  static Skeleton whole(const std::vector<Index>& all) {
    return Skeleton::of(Matrix::Identity(std::ssize(all), std::ssize(all)), 0);
  }

  void add_view(const Hierarchy::Block& block, const std::vector<Index>& columns, Disk disk) {
    for (const int child : block.children) {
      const Disk& inner = result_.views[child].disk;
      if (disk.radius == 0 && !is_finite(disk.center)) disk = inner;
      if (is_finite(inner.center))
        disk.radius = std::max(disk.radius, length(inner.center - disk.center) + inner.radius);
    }
    result_.views.push_back({columns, disk});
  }

  const CompressionTask& task_;
  int proxies_;
  std::vector<Active> active_;
  Stretches result_;
};

}  // namespace

Stretches compress(const CompressionTask& task, const std::function<void(double)>& progress) {
  return Compression(task).run(progress);
}

}  // namespace dtn

#include "core/laplace/source_columns.h"

#include <algorithm>
#include <map>

namespace dtn {

SourceColumns::SourceColumns(Sources sources)
    : sources_(std::move(sources)), starts_{1 + std::ssize(sources_.charges)} {
  for (const LineSource& line : sources_.lines) starts_.push_back(starts_.back() + line.size());
}

Index SourceColumns::line_of(Index column) const {
  return std::ranges::upper_bound(starts_, column) - starts_.begin() - 1;
}

std::array<Point, 2> SourceColumns::support(Index column) const {
  if (column < starts_.front()) return {sources_.charges[column - 1], sources_.charges[column - 1]};
  const LineSource& line = sources_.lines[line_of(column)];
  return {line.root, line.tip};
}

Matrix SourceColumns::rows(const Targets& targets, std::span<const Index> columns) const {
  if (std::ssize(columns) == size() && std::ranges::is_sorted(columns))
    return sources_.rows(targets);
  Sources few{.scale = sources_.scale};
  std::vector<Index> places(columns.size(), 0);  // Among the columns of those few.
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (columns[j] == 0 || columns[j] >= starts_.front()) continue;
    few.charges.push_back(sources_.charges[columns[j] - 1]);
    places[j] = std::ssize(few.charges);
  }
  std::map<Index, Index> line_starts;
  Index next = few.size();
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (columns[j] < starts_.front()) continue;
    const Index line = line_of(columns[j]);
    const auto [start, added] = line_starts.try_emplace(line, next);
    if (added) next += few.lines.emplace_back(sources_.lines[line]).size();
    places[j] = start->second + columns[j] - starts_[line];
  }
  return few.rows(targets)(Eigen::all, places);
}

}  // namespace dtn

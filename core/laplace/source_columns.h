// The sources as single columns of a matrix, any few of which can be evaluated without the rest.
#pragma once

#include <array>

#include "core/laplace/sources.h"

namespace dtn {

class SourceColumns {
 public:
  SourceColumns() = default;
  explicit SourceColumns(Sources sources);

  const Sources& sources() const { return sources_; }
  Index size() const { return starts_.back(); }
  // The ends of the segment on which a column is singular. Not for the constant.
  std::array<Point, 2> support(Index column) const;
  // sources().rows(targets)(all, columns)
  Matrix rows(const Targets& targets, std::span<const Index> columns) const;

 private:
  Index line_of(Index column) const;

  Sources sources_;
  std::vector<Index> starts_;  // Of each line source's columns, and then their end.
};

}  // namespace dtn

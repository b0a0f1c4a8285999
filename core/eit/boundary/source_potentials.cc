#include "core/eit/boundary/source_potentials.h"

#include <algorithm>

namespace dtn {
namespace {

constexpr Index kBlockPieces = 8;
// With no more pieces, few sources are far from a block.
constexpr Index kMostPiecesInOneBlock = 48;

}  // namespace

SourcePotentials::SourcePotentials(const ElectrodeLayer& layer, const Sources& sources) {
  const SourceColumns columns(sources);
  const Index count = std::ssize(layer.elements());
  const bool whole = count <= kMostPiecesInOneBlock;
  for (const std::vector<Index>& pieces : layer.neighbours(whole ? count : kBlockPieces)) {
    const Ring ring = layer.ring_around(pieces);
    Block& block = blocks_.emplace_back(Block{.rows = layer.test_rows(pieces), .near = {0}});
    for (Index column = 1; column < columns.size(); ++column) {
      if (whole || ring.is_near(columns.support(column))) block.near.push_back(column);
    }
    block.from_near = layer.source_potentials(pieces, columns, block.near);
    if (std::ssize(block.near) == columns.size()) continue;
    block.from_ring = layer.ring_potentials(pieces, ring);
    block.on_ring = sources.rows({.points = ring.points()});
    block.on_ring(Eigen::all, block.near).setZero();
  }
}

void SourcePotentials::add(const MatrixView& strengths, Index first,
                           Eigen::Ref<Matrix> rows) const {
  for (const auto& [all, near, from_near, from_ring, on_ring] : blocks_) {
    const auto begin = std::ranges::lower_bound(all, first);
    std::vector<Index> own(begin, std::ranges::lower_bound(all, first + rows.rows()));
    for (Index& row : own) row -= first;
    const auto part = [&](const Matrix& of) {
      return of.middleRows(begin - all.begin(), std::ssize(own));
    };
    Matrix sum;
    if (on_ring.size() == 0) {
      sum = product(part(from_near), strengths);
    } else {
      sum = product(part(from_near), strengths(std::span(near), Eigen::all));
      sum += product(part(from_ring), product(on_ring, strengths));
    }
    rows(std::span(own), Eigen::all) += sum;
  }
}

std::size_t SourcePotentials::bytes() const {
  std::size_t total = 0;
  for (const Block& block : blocks_)
    total += bytes_of(block.from_near) + bytes_of(block.from_ring) + bytes_of(block.on_ring);
  return total;
}

}  // namespace dtn

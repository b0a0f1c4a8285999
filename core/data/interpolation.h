// Extends samples on the boundary to all of it, and says how far to trust the result.
//
// Each side is interpolated by local polynomials in arc length. Two sides share one value at their
// vertex, unless it is a corner and both have samples enough to stand alone: then data may jump.
#pragma once

#include <Eigen/SparseCore>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/geometry/domain.h"

namespace dtn {

using SparseRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;

// Refers to the domain, which must outlive it. Immutable, and so safe to share between threads.
class Interpolation {
 public:
  // Tells what quantity the samples on a place's side are. Only sides of one kind share values. On
  // those of none, samples are ignored and the result is 0.
  using Kinds = std::function<std::optional<double>(const Place&)>;

  // No two nodes may coincide.
  Interpolation(const Domain& domain, std::span<const Place> nodes, Kinds kinds = {});
  ~Interpolation();

  std::span<const Place> nodes() const { return nodes_; }
  bool ignores(Eigen::Index node) const { return !kinds_(nodes_[node]); }
  // The matrix from values at the nodes to values at the places. Throws for a place whose loop has
  // no node on a side of its kind.
  SparseRows weights(std::span<const Place> places) const;
  // The same, minus a rival that does without the nearest sample. The size of its product with the
  // values estimates the interpolation error.
  SparseRows interpolation_errors(std::span<const Place> places) const;

 private:
  class LoopCurves;
  SparseRows assemble(std::span<const Place> places, bool minus_rival) const;

  const Domain& domain_;
  std::vector<Place> nodes_;
  Kinds kinds_;
  std::map<std::pair<int, double>, std::unique_ptr<LoopCurves>> curves_;  // By loop and kind.
};

}  // namespace dtn

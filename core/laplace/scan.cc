#include "core/laplace/scan.h"

#include "core/data/survey.h"

namespace dtn {
namespace {

// Twelfth differences vanish to rounding for data that the operator resolves. Divided by their
// central coefficient, they give the height of a spike.
constexpr int kOrder = 12;
constexpr double kCentralCoefficient = 924;

}  // namespace

Scan::Scan(const Domain& domain, std::span<const Patch> patches) {
  // A patch is left to its check points only if they are at least half as dense.
  const double step = domain.perimeter() / (2 * Survey::kScanPoints);
  for (const Patch& patch : patches) {
    const int wanted = static_cast<int>(patch.length() / step);
    const int count = wanted < 2 * patch.checks ? 0 : std::max(wanted, 2 * kOrder);
    counts_.push_back(count);
    const Loop& loop = domain.loops()[patch.middle.loop];
    for (int k = 0; k < count; ++k) {
      places_.push_back(loop.at(std::lerp(patch.begin, patch.end, (k + 0.5) / count)));
    }
  }
}

Matrix Scan::roughness(const MatrixView& values) const {
  Matrix result = Matrix::Zero(std::ssize(counts_), values.cols());
  Vector differences(values.rows());
  for (Index column = 0; column < values.cols(); ++column) {
    differences = values.col(column);
    for (int order = 0; order < kOrder; ++order) {
      for (Index i = 0; i + 1 < differences.size(); ++i) differences[i] -= differences[i + 1];
    }
    // Differences that reach into the next patch mean nothing, and are left out.
    for (Index first = 0, patch = 0; patch < result.rows(); first += counts_[patch++]) {
      if (counts_[patch] == 0) continue;
      result(patch, column) =
          differences.segment(first, counts_[patch] - kOrder).cwiseAbs().maxCoeff();
    }
  }
  return result / kCentralCoefficient;
}

}  // namespace dtn

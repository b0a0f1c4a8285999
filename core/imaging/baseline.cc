#include "core/imaging/baseline.h"

namespace dtn {
namespace {

// `kept` has all of the reference's readings.
ComplexVector shared_part(const Baseline& baseline, const ComplexVector& kept) {
  const Background& background = *baseline.background;
  return baseline.protocol.without_grounds(
      background.conductivity *
      background.measured.with_signs(kept, baseline.signs)(std::span(baseline.shared)));
}

}  // namespace

std::vector<Index> shared_readings(const Background& background, const ComplexVector& frame) {
  const std::vector<Index>& kept = background.measured.kept;
  std::vector<Index> shared;
  shared.reserve(kept.size());
  for (Index i = 0; i < std::ssize(kept); ++i) {
    if (!std::isnan(frame[kept[i]].real())) shared.push_back(i);
  }
  return shared;
}

Baseline::Baseline(std::shared_ptr<const Background> of, std::vector<Index> readings)
    : background(std::move(of)),
      shared(std::move(readings)),
      protocol(background->measured.protocol.subset(shared)),
      signs(background->readings().values),
      modelled(protocol.without_grounds(protocol.read(solution().transfer()))),
      reference(shared_part(*this, background->measured.values)) {}

ComplexVector Baseline::normalised(const ComplexVector& frame) const {
  return shared_part(*this, frame(std::span(background->measured.kept)));
}

}  // namespace dtn

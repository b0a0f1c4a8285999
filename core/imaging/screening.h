// Finds electrodes whose readings no body could give (docs/theory.md#bad-electrodes). Immutable,
// and so safe to share between threads.
#pragma once

#include <cstdint>

#include "core/imaging/lattice.h"
#include "core/numerics/lists.h"

namespace dtn {

struct BadElectrode {
  // In the order of the API's.
  enum class Sign : std::uint8_t { kReciprocity, kFit, kSilence };

  Index electrode = 0;
  Sign sign = Sign::kFit;
  double error = 0;  // Of its readings, relative to their size.
};

// Frames are of the whole protocol, with NaN for a missing value.
class Screening {
 public:
  // `solution` need only be roughly that of the frames' body.
  Screening(const Protocol& given, const Protocol& grounded, const ForwardSolution& solution);

  // By reciprocity, and by how the frame differs from the model.
  std::vector<BadElectrode> in_frame(const ComplexVector& frame, bool magnitudes) const;
  // By how each column differs from the reference.
  std::vector<BadElectrode> in_changes(const ComplexMatrix& frames, const ComplexVector& reference,
                                       bool magnitudes) const;

  std::size_t bytes() const { return 2 * bytes_of(causes_) + readings_.bytes(); }

 private:
  struct Test;

  // What takes a frame to the model's size and phase, or 0 if nothing does.
  Complex scale_of(const ComplexVector& frame, bool magnitudes) const;
  // In units of each reading's size, and with the model's signs.
  Matrix weighted(const ComplexMatrix& frames, Complex scale, bool magnitudes) const;
  std::vector<BadElectrode> silent_in(const Matrix& weighted) const;
  Matrix asymmetry(const Matrix& weighted) const;
  // Among the readings for which `kept` is 1: the likeliest one, with its error over the others'.
  std::pair<BadElectrode, double> worst_of(const Test& test, const Vector& kept) const;
  // Adds to those that are found already.
  void search(const Test& test, std::vector<BadElectrode>& found) const;

  bool has_ground_ = false;
  Vector modelled_;
  Vector weights_;
  Lists readings_;  // Those that each electrode spoils.
  // For each reading, the one with drive and measure exchanged, or itself; and their ratio.
  std::vector<Index> partners_;
  Vector partner_signs_;
  // A row for each reading and a column for each ordinary cause of a change, at its usual size over
  // that of the noise. Then the same in a basis in which their fit is a projection.
  Matrix causes_;
  Matrix explained_;
};

}  // namespace dtn

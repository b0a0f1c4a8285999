// What an instrument measures: which currents it drives, and which voltages it combines.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/eit/electrodes.h"
#include "core/numerics/complex.h"

namespace dtn {

inline constexpr Index kMaxMeasurements = 1 << 18;

// Values with the estimated absolute error of each.
struct Phasors {
  ComplexMatrix values;
  Matrix errors;

  Phasors times(Complex factor) && {
    values *= factor;
    errors *= std::abs(factor);
    return std::move(*this);
  }
};

// Drive k goes from electrode k to electrode k + `drive_step`, and for each, measurement j is the
// voltage of electrode j + `measure_step` minus that of electrode j.
struct PairScan {
  int drive_step = 1;
  int measure_step = 1;
  double current = 1;
  // Swaps both pairs, as EIDORS does. The values stay the same.
  bool reversed = false;
  // Starts each drive's measurements at its own electrode, rather than at the first.
  bool rotate = false;
  bool keep_driven = false;
};

struct Protocol {
  struct Reading {
    Index drive = 0;
    Index measure = 0;
  };

  // A row for each electrode.
  Matrix drives;
  Matrix measures;
  std::vector<Reading> readings;
  // After `ground`: what each reading gains if the instrument's ground is lower by 1.
  Vector ground_gains;
  // For a scan: the place of each reading among those that `keep_driven` would give.
  std::vector<Index> padded_places;

  // Every measure for each drive in turn. Without measures, the voltage of each electrode. Throws,
  // naming the pattern, unless its currents sum to zero.
  static Protocol of_matrices(Matrix drives, Matrix measures, Index electrodes);
  static Protocol of_pairs(const PairScan& scan, int electrodes);
  // cos kθ for k up to half the count and then sin kθ, with θ = 0 at the first electrode.
  static Protocol trigonometric(double current, int electrodes);
  // Each column holds a source, a sink, a plus and a minus, numbered from `first`, and may end with
  // a current of its own, which `current` multiplies.
  static Protocol of_quadruples(const Matrix& quadruples, double current, int first,
                                int electrodes);

  Index size() const { return std::ssize(readings); }
  // Makes every measure sum to zero, by taking it from the mean of the electrodes that have a
  // voltage. A reading of a driven point electrode has none, and its measure becomes NaN.
  void ground(const Vector& electrode_sizes);
  // Whether a reading is of no use without an electrode: it measures on it, or drives a pair with
  // it. The protocol must not be grounded.
  bool depends_on(Index reading, Index electrode) const;
  // Only these readings.
  Protocol subset(std::span<const Index> kept) const;

  // Frames without the zeros or NaN that instruments write in place of the measurements on a driven
  // pair. Those that are among the readings become NaN. Frames of another size are left as they
  // are.
  ComplexMatrix without_padding(ComplexMatrix frames) const;
  // Measured values without whatever a shift of each drive's ground explains, since instruments
  // differ in it.
  ComplexVector without_grounds(ComplexVector values) const;

  // measureᵀ form drive for each reading, where the form's columns are unit patterns.
  ComplexVector read(const ComplexView& form) const;
  // The most that errors of these sizes in the form could change each reading.
  Vector read_errors(const MatrixView& errors) const;
  // A column for each reading: its drive, counted from 1; its source, sink, plus and minus, counted
  // from `first`, or NaN where more electrodes than that are involved; and its drive's largest
  // current.
  Matrix labels(int first) const;

  std::size_t bytes() const {
    return bytes_of(drives) + bytes_of(measures) + readings.size() * sizeof(Reading);
  }
};

}  // namespace dtn

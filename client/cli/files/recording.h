// The measured values in a table, apart from its labels, times and errors.
#pragma once

#include "client/cli/files/disk.h"
#include "dtn/v1/setup.pb.h"

namespace dtn::cli {

// In the setup's units.
struct Recording {
  Matrix real;
  // These are empty, or have the same shape. Resistances are the voltages for currents of 1.
  Matrix imag;
  Matrix currents;
  bool of_resistances = false;
};

// Laid out as the table has them. Throws, naming it, for a column that it cannot identify.
Recording recording_in(const Table& table, const v1::Units& units);
// The columns of currents, in the setup's unit.
Matrix currents_in(const Table& table, const v1::Units& units);

}  // namespace dtn::cli

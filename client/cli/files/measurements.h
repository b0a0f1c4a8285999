// Current patterns, protocols and measured frames, as instruments and data sets store them.
#pragma once

#include <optional>
#include <string>

#include "client/cli/files/table.h"
#include "dtn/v1/eit.pb.h"

namespace dtn::cli {

// A row for each pattern, from rows, columns, or one long list of them.
Matrix read_currents(const std::string& argument, Index electrodes);
Matrix read_measurement_patterns(const std::string& argument, Index electrodes);
// From a row (source, sink, plus, minus) for each measurement, and any column `current`.
v1::Protocol read_quadruples(const std::string& argument);

// The protocol that a file of frames holds itself, if any: the matrices of the KTC2023 and KIT4
// layouts, or the labels that `dtn eit forward` writes.
std::optional<v1::Protocol> protocol_in(const std::string& argument, Index electrodes);

// A row for each frame of `drives` × `measures` values. Unless the protocol is such a table,
// `drives` is 1.
v1::Frames read_frames(const std::string& argument, Index drives, Index measures);

}  // namespace dtn::cli

// Current patterns and protocols, as instruments and data sets store them.
#pragma once

#include <optional>
#include <string>

#include "client/cli/files/disk.h"
#include "dtn/v1/eit.pb.h"

namespace dtn::cli {

// A row for each pattern, from rows, columns, or one long list of them. Currents are in the setup's
// unit.
Matrix read_currents(const std::string& argument, const v1::Setup& setup);
Matrix read_measurement_patterns(const std::string& argument, const v1::Setup& setup);
// From a row (source, sink, plus, minus) for each measurement, and any column of currents.
v1::Protocol read_quadruples(const std::string& argument, const v1::Setup& setup);

// The protocol that a file of frames holds itself, if any: a device's, the matrices of the KTC2023
// and KIT4 layouts, or columns of electrodes. It has the file's current if there is only one.
std::optional<v1::Protocol> protocol_in(const std::string& argument, const v1::Setup& setup);

Table read_frame_table(const std::string& argument);
// Whether the array is called as in a public data set, which has a column for each pattern.
bool has_public_name(const Table& table);

}  // namespace dtn::cli

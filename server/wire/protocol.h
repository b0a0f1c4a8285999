// Protocols and measured frames from their messages.
#pragma once

#include "core/eit/protocol.h"
#include "dtn/v1/eit.pb.h"
#include "server/wire/setup.h"

namespace dtn::server {

inline int first_number(const v1::Protocol& protocol) { return protocol.zero_based() ? 0 : 1; }
Protocol read_protocol(const v1::Protocol& message, int electrodes, const UnitSizes& units);

// A column for each frame. A missing value is NaN, and an infinite one an error. `what` names them
// in errors.
ComplexMatrix read_frames(const v1::Frames& message, const Protocol& protocol,
                          std::string_view what);

// A column of `phasors` becomes a row of the message.
v1::Field write_field(const Phasors& phasors);

}  // namespace dtn::server

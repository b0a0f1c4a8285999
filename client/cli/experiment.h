// The medium and protocol that an `eit` command's flags and files describe.
#pragma once

#include "client/cli/session.h"

namespace dtn::cli {

// Without flags for it, the protocol comes from the files of frames. Several conductivities are an
// error, unless the caller makes a `batch` of them.
v1::Experiment read_experiment(Session& session, const Arguments& arguments, bool batch = false);

// From one value of --conductivity.
v1::Medium read_medium(const std::string& conductivity);

}  // namespace dtn::cli

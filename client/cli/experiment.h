// The medium and protocol that an `eit` command's flags and files describe.
#pragma once

#include "client/cli/session.h"

namespace dtn::cli {

// Without flags for it, the protocol comes from the files of frames.
v1::Experiment read_experiment(Session& session, const Arguments& arguments);

}  // namespace dtn::cli

// The medium, protocol and frames that an `eit` command's flags and files describe.
#pragma once

#include "client/cli/session.h"

namespace dtn::cli {

// Without flags for it, the protocol comes from the files of frames.
v1::Experiment read_experiment(Session& session, const Arguments& arguments);

v1::Frames read_frames(Session& session, const v1::Experiment& experiment, const std::string& file);
v1::Reference read_reference(Session& session, const Arguments& arguments,
                             const v1::Experiment& experiment);

}  // namespace dtn::cli

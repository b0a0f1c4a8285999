// The frames that an `eit` command's files hold, as voltages for its protocol's currents.
#pragma once

#include "client/cli/session.h"

namespace dtn::cli {

struct Measured {
  v1::Reference reference;
  v1::Frames data;  // Empty without --data.
};

Measured read_measured(Session& session, const Arguments& arguments,
                       const v1::Experiment& experiment);

}  // namespace dtn::cli

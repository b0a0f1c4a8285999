// The frames that an `eit` command's files hold, as voltages for its protocol's currents.
#pragma once

#include "client/cli/series.h"
#include "client/cli/session.h"

namespace dtn::cli {

struct Measured {
  v1::Reference reference;  // Without frames, unless the arguments name some.
  Series data;              // Empty without --data.
};

Measured read_measured(Session& session, const Arguments& arguments, v1::Experiment experiment);

}  // namespace dtn::cli

// The frames that an `eit` command's files hold, as voltages for its protocol's currents.
#pragma once

#include "client/cli/files/spool.h"
#include "client/cli/session.h"

namespace dtn::cli {

// A device's file stays on the disk.
struct Series {
  Eigen::Index count = 0;
  std::optional<double> rate;  // In frames a second.
  // From the number of a first frame, counted from 0, and how many.
  std::function<Rows(Eigen::Index, Eigen::Index)> read;

  v1::Frames frames(Eigen::Index first, Eigen::Index most) const;
  // Of these frames, over those that have each value.
  v1::Frames mean(Eigen::Index first, Eigen::Index end) const;
  // As ReconstructRequest.series.
  v1::Frames sample() const;
};

struct Measured {
  v1::Reference reference;  // Without frames, unless the arguments name some.
  Series data;              // Empty without --data.
};

Measured read_measured(Session& session, const Arguments& arguments, v1::Experiment experiment);

}  // namespace dtn::cli

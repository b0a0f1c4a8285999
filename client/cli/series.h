// Frames that are read a few at a time.
#pragma once

#include <functional>
#include <optional>

#include "client/cli/files/spool.h"
#include "dtn/v1/eit.pb.h"

namespace dtn::cli {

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
  // At most 64 of these frames.
  Rows evenly_from(Eigen::Index first, Eigen::Index end) const;
};

}  // namespace dtn::cli

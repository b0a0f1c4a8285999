// Finds the frames in a table: in its rows, in its columns, or as a table of drives and
// measurements.
#pragma once

#include <string>

#include "client/cli/files/recording.h"

namespace dtn::cli {

struct FrameShape {
  // Unless the protocol is such a table, `drives` is 1.
  Index drives = 1;
  Index measures = 0;
  Index electrodes = 0;

  Index size() const { return drives * measures; }
  // With a place for each measurement on a driven electrode too. The server takes those out.
  Index padded_size() const { return electrodes * electrodes; }
};

// With a row for each frame. Those of a reference are `averaged`, so all of them must be alike.
Recording read_frames(const std::string& argument, const FrameShape& shape, const v1::Units& units,
                      bool averaged);

}  // namespace dtn::cli

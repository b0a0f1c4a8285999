// A figure whose image changes, and its GIF.
#pragma once

#include <functional>
#include <optional>
#include <ostream>

#include "client/cli/files/picture.h"

namespace dtn::cli {

struct Film {
  // What stays. Its images are blank, and a line moves across the plot below it.
  Figure figure;
  Eigen::Index frames = 0;
  std::optional<double> rate;  // In frames a second.
  // Calls its argument with each frame's pixels or voxels in turn.
  std::function<void(const std::function<void(const double*)>&)> play;
};

void write_gif(const Film& film, std::ostream& to);

}  // namespace dtn::cli

// The images of a series, and how tables and pictures show them.
#pragma once

#include "client/cli/commands/figures.h"
#include "client/cli/files/output.h"

namespace dtn::cli {

struct ImageSeries {
  enum class Kind : std::uint8_t { kChange, kConductivity, kClasses };

  Kind kind = Kind::kChange;
  std::string title;
  int pixels = 0;
  client::Matrix points;  // In place of pixels.
  std::optional<double> rate;
  // A row for each frame. There are no estimates for classes.
  std::shared_ptr<Spool> values = std::make_shared<Spool>();
  std::shared_ptr<Spool> estimates = std::make_shared<Spool>();
  std::vector<double> misfits;
};

// With arrays, rows and pictures. Refers to the session.
Output show_images(Session& session, const std::shared_ptr<const ImageSeries>& series);

}  // namespace dtn::cli

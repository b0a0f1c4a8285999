// A recording in a device's own format. It may be long, so its frames are decoded piece by piece.
#pragma once

#include "formats/devices/device.h"

namespace dtn::formats {

class DeviceFile {
 public:
  // Whether it is named, or starts, as a device's file does.
  static bool is_one(const std::string& path, std::string_view head);

  // Throws if it is truncated, or of an unknown version.
  explicit DeviceFile(const FileStart& start);

  // Without frames.
  const v1::Recording& description() const { return description_; }
  // `piece` holds whole frames, of which the first has this number, from 0.
  v1::Frames frames(std::int64_t first, std::string_view piece) const;

 private:
  std::string path_;
  Device device_;
  v1::Recording description_;
};

}  // namespace dtn::formats

// A device's file on the user's disk, which is read piece by piece.
#pragma once

#include "formats/device_file.h"

namespace dtn::cli {

bool is_device_file(const std::string& path);

class DeviceRecording {
 public:
  explicit DeviceRecording(const std::string& path);

  const v1::Recording& description() const { return format_.description(); }
  // They are numbered from 0.
  v1::Frames frames(std::int64_t first, std::int64_t count) const;

 private:
  std::string path_;
  formats::DeviceFile format_;
};

}  // namespace dtn::cli

// The Sheffield Mk 1's .RAW files. They have no header. A frame is 104 float32: for each drive, the
// pairs that come after it, each through an amplifier with a gain of its own.

#include <array>

#include "formats/devices/device.h"

namespace dtn::formats {
namespace {

constexpr int kSheffieldValues = 104;
// These undo the gains, for pairs from 2 to 14 electrodes past the drive.
constexpr std::array kSheffieldWeights{849, 213, 87, 45, 28, 21, 19, 21, 28, 45, 87, 213, 849};

v1::Recording describe_sheffield(const FileStart& /*file*/) {
  v1::Recording recording;
  recording.set_device("Sheffield Mk 1");
  recording.set_electrodes(kBeltElectrodes);
  recording.set_frame_bytes(kSheffieldValues * sizeof(float));
  recording.set_uncalibrated(true);
  return recording;
}

Eigen::VectorXcd decode_sheffield(std::string_view frame) {
  const Eigen::VectorXd stored = numbers_at<float>(frame, 0, kSheffieldValues);
  Eigen::Matrix<double, 16, 16> table = Eigen::Matrix<double, 16, 16>::Zero();
  for (int next = 0, drive = 0; drive < kBeltElectrodes; ++drive) {
    for (int pair = drive + 2; pair < std::min(kBeltElectrodes, drive + kBeltElectrodes - 1);
         ++pair)
      table(drive, pair) = stored[next++] * kSheffieldWeights[pair - drive - 2];
  }
  return in_adjacent_order(table + table.transpose());
}

}  // namespace

Device sheffield() { return {describe_sheffield, decode_sheffield}; }

}  // namespace dtn::formats

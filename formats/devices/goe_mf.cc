// The Goe-MF II's .get files. They have no header. A frame is 256 float32: 208 magnitudes, the
// currents of the 16 drives, their voltages, and an auxiliary input.

#include "formats/devices/device.h"
#include "formats/failure.h"

namespace dtn::formats {
namespace {

constexpr int kGoeFrameBytes = 1024;
constexpr double kAmperesInUnit = 0.00512;

v1::Recording describe_goe(const FileStart& file) {
  if (file.head.starts_with("---Draeger"))
    throw Failure("{} is in Draeger's version of the get format, which is not known", file.path);
  v1::Recording recording;
  recording.set_device("Goe-MF II");
  recording.set_electrodes(kBeltElectrodes);
  recording.set_frame_bytes(kGoeFrameBytes);
  recording.set_magnitudes(true);
  recording.set_uncalibrated(true);
  if (const std::optional<double> rate = setting_in(file.settings, "Framerate", '='))
    recording.set_frame_rate(*rate);
  const double stated = setting_in(file.settings, "Number of frames", '=').value_or(0);
  if (stated * kGoeFrameBytes > static_cast<double>(file.size)) {
    throw Failure(
        "{} is truncated: it ends at byte {}, but the prl file beside it states {} frames",
        file.path, file.size, stated);
  }
  if (file.head.size() >= kGoeFrameBytes) {
    const auto currents = numbers_at<float>(file.head, kBeltReadings * sizeof(float), 16).eval();
    // A loose electrode lets little current through its own drives.
    std::vector<double> sorted(currents.begin(), currents.end());
    if (currents.allFinite()) std::ranges::sort(sorted);
    recording.mutable_protocol()->set_current(kAmperesInUnit * sorted[kBeltElectrodes / 2]);
  }
  return recording;
}

Eigen::VectorXcd decode_goe(std::string_view frame) {
  const auto table = unrotated(numbers_at<float>(frame, 0, kBeltReadings));
  if ((table.array() < 0).any()) throw Failure("it has a negative magnitude");
  // The fast mode measures only one of two reciprocal values, and leaves the other 0.
  return in_adjacent_order((table.array() == 0).select(table.transpose(), table));
}

}  // namespace

Device goe_mf() { return {describe_goe, decode_goe}; }

}  // namespace dtn::formats

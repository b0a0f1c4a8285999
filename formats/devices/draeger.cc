// The Dräger PulmoVista's .eit files. Three int32 come first: the format's version, where the
// frames start, and one of unknown use. Lines of text follow, and then the frames.

#include "formats/devices/device.h"
#include "formats/failure.h"

namespace dtn::formats {
namespace {

constexpr int kDraegerVersion = 51;
constexpr int kDraegerFrameBytes = 5495;
constexpr int kTextStart = 12;
constexpr std::size_t kSignatureWithin = 80;

v1::Recording describe_draeger(const FileStart& file) {
  if (file.head.size() < kSignatureWithin)
    throw Failure("{} is truncated: it ends at byte {}, within its header", file.path, file.size);
  if (file.head.substr(0, kSignatureWithin).find("---Draeger EIT-Software") == std::string::npos) {
    throw Failure("{} is not a Draeger recording: its first {} bytes do not name that software",
                  file.path, kSignatureWithin);
  }
  const Eigen::VectorXd words = numbers_at<std::int32_t>(file.head, 0, 2);
  if (words[0] != kDraegerVersion) {
    throw Failure("{} has version {} of Draeger's format, and only version {} is known", file.path,
                  words[0], kDraegerVersion);
  }
  if (words[1] < kSignatureWithin)
    throw Failure("{} is damaged: byte 4 gives its header the length {}", file.path, words[1]);
  v1::Recording recording;
  recording.set_device("Draeger PulmoVista");
  recording.set_electrodes(kBeltElectrodes);
  recording.set_first_byte(static_cast<std::int64_t>(words[1]) + 8);
  recording.set_frame_bytes(kDraegerFrameBytes);
  recording.set_uncalibrated(true);
  const std::string_view text = file.head.substr(kTextStart, recording.first_byte() - kTextStart);
  if (const std::optional<double> rate = setting_in(text, "Framerate [Hz]", ':'))
    recording.set_frame_rate(*rate);
  if (const std::optional<double> amplitude = setting_in(text, "Amplitude [uA]", ':'))
    recording.mutable_protocol()->set_current(1e-6 * *amplitude);
  return recording;
}

// A frame has two sets of values. Their weights are the EIDORS project's estimates.
Eigen::VectorXcd decode_draeger(std::string_view frame) {
  return in_adjacent_order(unrotated(0.00098242 * numbers_at<double>(frame, 8, kBeltReadings) -
                                     0.00019607 * numbers_at<double>(frame, 2584, kBeltReadings)));
}

}  // namespace

Device draeger() { return {describe_draeger, decode_draeger}; }

}  // namespace dtn::formats

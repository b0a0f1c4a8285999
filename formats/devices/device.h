// What the reader of one device's files provides, and what those readers share.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "dtn/v1/recording.pb.h"
#include "formats/table.h"

namespace dtn::formats {

// What is known of a file before its frames are read.
struct FileStart {
  static constexpr std::size_t kHeadBytes = 1 << 20;

  std::string_view path;
  std::int64_t size = 0;
  std::string_view head;
  std::string_view settings;  // Of the file beside it with the extension prl.
};

struct Device {
  // All but the protocol's order and the count of frames. Throws if the file is not this device's.
  v1::Recording (*describe)(const FileStart& file);
  // From a frame's bytes to its values, in the order of the adjacent protocol. Throws, with what is
  // wrong, if they are no frame.
  Eigen::VectorXcd (*decode)(std::string_view frame);
};

Device draeger();
Device goe_mf();
Device manchester();
Device sheffield();
// Its files have no extension of their own.
bool is_manchester_text(std::string_view head);

inline constexpr int kBeltElectrodes = 16;
inline constexpr int kBeltReadings = 208;

// Takes a value for each drive and pair, each of which is named by its first electrode, from 0.
Eigen::VectorXd in_adjacent_order(const Eigen::Matrix<double, 16, 16>& by_drive_and_pair);
// From 13 values for each drive, which start two past it and go on round the ring.
Eigen::Matrix<double, 16, 16> unrotated(const Eigen::VectorXd& values);

// The number on the first line that has this name before the `separator`.
std::optional<double> setting_in(std::string_view text, std::string_view name, char separator);

// Little-endian, like every processor that the project runs on. They need not be aligned.
template <typename Number>
Eigen::VectorXd numbers_at(std::string_view bytes, std::size_t offset, Index count) {
  Eigen::VectorX<Number> numbers(count);
  std::memcpy(numbers.data(), bytes.data() + offset, count * sizeof(Number));
  return numbers.template cast<double>();
}

}  // namespace dtn::formats

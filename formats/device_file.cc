#include "formats/device_file.h"

#include "formats/failure.h"
#include "formats/mesh_file.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

constexpr std::size_t kMostPieceBytes = 16 << 20;
// Bytes of another kind, read as numbers, soon pass this.
constexpr double kLargestVoltage = 1e12;

std::optional<Device> device_named(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == "get") return goe_mf();
  if (extension == "eit") return draeger();
  if (extension == "raw") return sheffield();
  return std::nullopt;
}

}  // namespace

bool DeviceFile::is_one(const std::string& path, std::string_view head) {
  return device_named(path) || is_manchester_text(head);
}

DeviceFile::DeviceFile(const FileStart& start)
    : path_(start.path), device_(device_named(path_).value_or(manchester())) {
  if (std::cmp_not_equal(start.head.size(),
                         std::min<std::int64_t>(start.size, FileStart::kHeadBytes)) ||
      start.settings.size() > FileStart::kHeadBytes)
    throw Failure("the head of {} must be its first MiB, and its settings no longer", path_);
  description_ = device_.describe(start);
  const std::int64_t bytes = start.size - description_.first_byte();
  const std::int64_t each = description_.frame_bytes();
  if (bytes < 0)
    throw Failure("{} is truncated: it ends at byte {}, within its header", path_, start.size);
  if (bytes == 0 || bytes % each != 0) {
    throw Failure("{} is truncated: it ends at byte {}, but frame {} takes the bytes from {} to {}",
                  path_, start.size, bytes / each + 1, start.size - bytes % each,
                  start.size - bytes % each + std::min(each, INT64_MAX - start.size));
  }
  description_.set_frame_count(bytes / each);
  v1::Protocol& protocol = *description_.mutable_protocol();
  protocol.mutable_scan();
  protocol.set_si_units(true);
  if (!std::isnormal(protocol.current()) || protocol.current() < 0) protocol.clear_current();
  if (!std::isnormal(description_.frame_rate()) || description_.frame_rate() < 0)
    description_.clear_frame_rate();
}

v1::Frames DeviceFile::frames(std::int64_t first, std::string_view piece) const {
  const std::int64_t each = description_.frame_bytes();
  const std::int64_t count = std::ssize(piece) / each;
  if (std::ssize(piece) % each != 0 || first < 0 || first > description_.frame_count() - count ||
      piece.size() > kMostPieceBytes)
    throw Failure("a piece of {} must hold whole frames of it, in at most {} MiB", path_,
                  kMostPieceBytes >> 20);
  const Index size = Index{description_.electrodes()} * (description_.electrodes() - 3);
  Matrix real(count, size);
  Matrix imag(count, size);
  for (Index k = 0; k < count; ++k) {
    try {
      const Eigen::VectorXcd values = device_.decode(piece.substr(k * each, each));
      if (values.size() != size ||
          (values.cwiseAbs2().array() > kLargestVoltage * kLargestVoltage).any())
        throw Failure("its numbers are no voltages");
      real.row(k) = values.real();
      imag.row(k) = values.imag();
    } catch (const Failure& failure) {
      throw Failure("{} is damaged or not from a {} in frame {}, at byte {}: {}", path_,
                    description_.device(), first + k + 1,
                    description_.first_byte() + (first + k) * each, failure.what());
    }
  }
  v1::Frames frames;
  *frames.mutable_values() = matrix_message(real);
  if (!imag.isZero(0)) *frames.mutable_values_imag() = matrix_message(imag);
  return frames;
}

}  // namespace dtn::formats

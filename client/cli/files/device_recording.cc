#include "client/cli/files/device_recording.h"

#include <filesystem>

#include "client/cli/files/file.h"

namespace dtn::cli {
namespace {

using formats::FileStart;

formats::DeviceFile open_device_file(const std::string& path) {
  const std::string head = read_piece(path, 0, FileStart::kHeadBytes);
  std::string settings;
  for (const char* extension : {"prl", "PRL"}) {
    const auto beside = std::filesystem::path(path).replace_extension(extension);
    if (std::filesystem::is_regular_file(beside))
      settings = read_piece(beside, 0, FileStart::kHeadBytes);
  }
  return formats::DeviceFile(
      {path, static_cast<std::int64_t>(std::filesystem::file_size(path)), head, settings});
}

}  // namespace

// A pipe would lose what is read here.
bool is_device_file(const std::string& path) {
  std::error_code ignored;
  const bool is_regular = std::filesystem::is_regular_file(path, ignored);
  return formats::DeviceFile::is_one(path, is_regular ? read_piece(path, 0, 64) : "");
}

DeviceRecording::DeviceRecording(const std::string& path)
    : path_(path), format_(open_device_file(path)) {}

v1::Frames DeviceRecording::frames(std::int64_t first, std::int64_t count) const {
  const std::int64_t each = description().frame_bytes();
  return format_.frames(first,
                        read_piece(path_, description().first_byte() + first * each, count * each));
}

}  // namespace dtn::cli

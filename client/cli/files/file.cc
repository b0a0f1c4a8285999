#include "client/cli/files/file.h"

#include <absl/cleanup/cleanup.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "client/cli/failure.h"

namespace dtn::cli {
namespace {

constexpr std::size_t kMaxFileBytes = std::size_t{512} << 20;

}  // namespace

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 1 << 16> block{}; file;) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), file.gcount());
    if (bytes.size() > kMaxFileBytes) {
      throw Failure("{} is larger than the limit of {} MiB", path, kMaxFileBytes >> 20);
    }
  }
  if (!file.eof()) throw Failure("cannot read {}: {}", path, std::strerror(errno));
  return bytes;
}

std::string read_piece(const std::string& path, std::int64_t offset, std::int64_t size) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(size, '\0');
  file.seekg(offset).read(bytes.data(), size);
  if (!file && !file.eof()) throw Failure("cannot read {}: {}", path, std::strerror(errno));
  bytes.resize(file.gcount());
  return bytes;
}

void write_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  const std::string target = std::filesystem::weakly_canonical(path);
  const std::string draft = fmt::format("{}.{}.part", target, getpid());
  const absl::Cleanup discard = [&] { std::remove(draft.c_str()); };
  std::ofstream file(draft, std::ios::binary);
  if (file) write(file);
  file.close();
  if (!file || std::rename(draft.c_str(), target.c_str()) != 0)
    throw Failure("cannot write {}: {}", path, std::strerror(errno));
}

}  // namespace dtn::cli

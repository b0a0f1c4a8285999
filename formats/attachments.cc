#include "formats/attachments.h"

#include <algorithm>

#include "formats/failure.h"
#include "formats/npy.h"

namespace dtn::formats {
namespace {

constexpr std::size_t kMaxBytes = std::size_t{16} << 20;

Failure missing(const std::string& path) {
  return Failure("cannot read {}: the client has sent no such file", excerpt(path));
}

}  // namespace

void Attachments::count(std::size_t size) const {
  bytes_read_ += size;
  if (bytes_read_ > kMaxBytes) throw Failure("the files pass the limit of {} MiB", kMaxBytes >> 20);
}

std::string Attachments::bytes(const std::string& path) const {
  const auto found = document_.files().find(path);
  if (found == document_.files().end()) throw missing(path);
  count(found->second.size());
  return found->second;
}

std::vector<std::string> Attachments::mat_variables(const std::string& path) const {
  const std::string prefix = path + ':';
  std::vector<std::string> names;
  for (const auto& file : document_.files()) {
    count(file.first.size());
    if (file.first.starts_with(prefix)) names.push_back(file.first.substr(prefix.size()));
  }
  if (names.empty()) throw missing(path);
  std::ranges::sort(names);
  return names;
}

Table Attachments::mat_array(const std::string& path, const std::string& name) const {
  const std::string label = path + ':' + name;
  return parse_npy(label, bytes(label));
}

}  // namespace dtn::formats

#include "server/cgroup.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

namespace dtn::server {
namespace {

// A limit that is absent, "max" or -1 gives 0.
double number_in(const std::filesystem::path& file, int position = 0) {
  std::ifstream text(file);
  double number = 0;
  for (int i = 0; i <= position; ++i) text >> number;
  return text ? std::max(number, 0.0) : 0;
}

void narrow(Machine& share, const std::filesystem::path& group) {
  const auto narrow_cores = [&](double quota, double period) {
    if (quota > 0 && quota < share.cores * period)
      share.cores = static_cast<int>(std::ceil(quota / period));
  };
  narrow_cores(number_in(group / "cpu.max"), number_in(group / "cpu.max", 1));
  narrow_cores(number_in(group / "cpu.cfs_quota_us"), number_in(group / "cpu.cfs_period_us"));
  for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
    const double bytes = number_in(group / name);
    if (bytes > 0 && bytes < static_cast<double>(share.memory))
      share.memory = static_cast<std::size_t>(bytes);
  }
}

}  // namespace

// Each line is NUMBER:CONTROLLERS:PATH. A group's ancestors limit it too, and a container sees its
// own group at the top.
Machine within_cgroups(Machine whole) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    std::filesystem::path group = std::filesystem::path("/sys/fs/cgroup") / fields.at(1);
    narrow(whole, group);
    for (const auto& child : std::filesystem::path(fields.at(2)).relative_path())
      narrow(whole, group /= child);
  }
  return whole;
}

std::size_t resident_bytes() {
  return static_cast<std::size_t>(number_in("/proc/self/statm", 1)) * sysconf(_SC_PAGESIZE);
}

}  // namespace dtn::server

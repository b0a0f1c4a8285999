// What the fuzzers share: their starting inputs, and libFuzzer's own mutations.
#pragma once

#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace dtn::fuzz {

// From the root of the checkout. Each seed follows a line "== KIND".
inline std::vector<std::pair<std::string, std::string>> read_seeds(const std::string& name) {
  std::ifstream file("tests/fuzz/" + name);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  std::vector<std::pair<std::string, std::string>> seeds;
  for (const auto part : absl::StrSplit(text, "== ", absl::SkipEmpty())) {
    seeds.push_back(absl::StrSplit(part, absl::MaxSplits('\n', 1)));
  }
  return seeds;
}

inline std::string mutated(std::string bytes) {
  const std::size_t size = bytes.size();
  bytes.resize(size + 64);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

// An input is one byte for its kind, and then its content.
inline std::size_t write_input(std::size_t kind, const std::string& content, std::uint8_t* data,
                               std::size_t room) {
  data[0] = static_cast<std::uint8_t>(kind);
  return 1 + content.copy(reinterpret_cast<char*>(data + 1), room - 1);
}

}  // namespace dtn::fuzz

// A secret that callers must show.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace dtn::server {

class Token {
 public:
  // If there is no such file, writes a random token to it, for its owner's eyes only.
  explicit Token(const std::filesystem::path& file);

  // In a time that says nothing of the token.
  bool matches(std::string_view offered) const;

 private:
  std::string hash_;
};

// Throws if the file cannot be read.
std::string file_content(const std::filesystem::path& file);

}  // namespace dtn::server

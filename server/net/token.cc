#include "server/net/token.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "server/wire/names.h"

namespace dtn::server {
namespace {

constexpr std::size_t kShortest = 16;
constexpr std::size_t kLongest = 1024;

// The file appears whole or not at all, and of two servers that start at once, one wins.
void create(const std::string& file) {
  if (file.size() >= kShortest && std::ranges::all_of(file, absl::ascii_isxdigit))
    throw std::runtime_error("give the name of the token's file, and not the token itself");
  std::array<unsigned char, 32> random{};
  if (RAND_bytes(random.data(), random.size()) != 1) throw std::runtime_error("no random bytes");
  const std::string text = fmt::format("{:02x}\n", fmt::join(random, ""));
  std::string draft = file + ".XXXXXX";
  const int descriptor = mkstemp(draft.data());
  const absl::Cleanup remove = [&] {
    close(descriptor);
    unlink(draft.c_str());
  };
  if (descriptor >= 0 && write(descriptor, text.data(), text.size()) == std::ssize(text) &&
      fsync(descriptor) == 0 && link(draft.c_str(), file.c_str()) == 0) {
    spdlog::info("wrote a new token to {}", file);
  } else if (errno != EEXIST) {
    throw std::system_error(errno, std::generic_category(), "cannot write a token to " + file);
  }
}

}  // namespace

std::string file_content(const std::filesystem::path& file) {
  if (std::filesystem::is_directory(file)) throw std::runtime_error(file.string() + " is a folder");
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + file.string());
  }
  return {std::istreambuf_iterator<char>(stream), {}};
}

Token::Token(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) create(file);
  const std::string token(
      absl::StripAsciiWhitespace(absl::StripPrefix(file_content(file), "\xEF\xBB\xBF")));
  if (token.size() < kShortest || token.size() > kLongest ||
      !std::ranges::all_of(token, absl::ascii_isgraph)) {
    throw std::runtime_error(
        fmt::format("the token in {} must be {} to {} ASCII characters without spaces; name a new "
                    "file to have one made",
                    file.string(), kShortest, kLongest));
  }
  hash_ = content_hash(token);
}

bool Token::matches(std::string_view offered) const {
  return CRYPTO_memcmp(content_hash(offered).data(), hash_.data(), hash_.size()) == 0;
}

}  // namespace dtn::server

#include "server/wire/names.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "server/api_error.h"
#include "server/limits.h"

namespace dtn::server {
namespace {

constexpr std::size_t kHashBytes = 16;

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return std::iscntrl(c) != 0; });
}

}  // namespace

std::string name_in(std::string_view collection, std::string_view id) {
  return std::string(collection).append(id);
}

std::string id_in(std::string_view collection, std::string_view name) {
  if (!name.starts_with(collection) || name == collection || has_control_character(name)) {
    throw ApiError(v1::REASON_BAD_REQUEST, "the name {} is not of the form \"{}{{id}}\"",
                   in_quotes(name), collection);
  }
  return std::string(name.substr(collection.size()));
}

std::string content_hash(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(kHashBytes), ""));
}

void validate_alias(std::string_view alias) {
  const bool like_an_id = alias.size() == 2 * kHashBytes &&
                          alias.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  if (alias.size() > kMaxAliasBytes || alias.find('/') != std::string_view::npos ||
      has_control_character(alias) || like_an_id) {
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "{} cannot be a name: use at most {} bytes, no slash or control character, "
                   "and not the form of an id",
                   in_quotes(alias), kMaxAliasBytes);
  }
}

}  // namespace dtn::server

// Resource names such as "domains/{id}", and the hashes that serve as ids.
#pragma once

#include <string>
#include <string_view>

namespace dtn::server {

inline constexpr std::string_view kDomains = "domains/";
inline constexpr std::string_view kSetups = "setups/";
inline constexpr std::string_view kJobs = "jobs/";
inline constexpr std::string_view kOperators = "operators/";

std::string name_in(std::string_view collection, std::string_view id);
// Throws if the name is not in that collection.
std::string id_in(std::string_view collection, std::string_view name);

// The first half of the content's SHA-256, in hexadecimal.
std::string content_hash(std::string_view content);

// Throws unless the alias is one that a domain or a setup may have.
void validate_alias(std::string_view alias);

}  // namespace dtn::server

// A value in a user's JSON file that knows its own place, so that every complaint can name it.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/failure.h"
#include "formats/folder.h"

namespace dtn::formats {

// Each accessor throws if the value is of another kind.
class JsonNode {
 public:
  static JsonNode read(const Folder& folder, const std::string& path);

  bool is_list() const;
  bool is_object() const;
  bool is_text() const;

  // It may be in quotes, and must be finite.
  double number() const;
  // Takes null for NaN, and infinities too.
  double number_or_nan() const;
  std::string text() const;
  std::vector<JsonNode> items() const;

  // Throws for any other key, and suggests the nearest of these.
  void allow_keys(const std::vector<std::string_view>& known) const;
  std::optional<JsonNode> find(std::string_view key) const;
  JsonNode at(std::string_view key) const;
  std::vector<std::string> keys() const;
  std::vector<std::string> keys_of_lists() const;

  // A string as a path, which is relative to this file's folder.
  std::string path() const;

  // The file, and the keys that lead here.
  std::string place() const;
  Failure failure(std::string_view what) const;

 private:
  JsonNode(std::shared_ptr<const nlohmann::json> value, std::shared_ptr<const std::string> file,
           std::string place)
      : value_(std::move(value)), file_(std::move(file)), place_(std::move(place)) {}
  void require(bool holds, std::string_view kind) const;

  std::shared_ptr<const nlohmann::json> value_;
  std::shared_ptr<const std::string> file_;
  std::string place_;
};

}  // namespace dtn::formats

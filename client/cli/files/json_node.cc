#include "client/cli/files/json_node.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "client/cli/files/file.h"

namespace dtn::cli {
namespace {

using Json = nlohmann::json;

constexpr int kMaxDepth = 16;

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

// Left alone, the parser would let a repeated key silently replace the first.
class Guard : public nlohmann::detail::json_sax_acceptor<Json> {
 public:
  explicit Guard(const std::string& path) : path_(path) {}

  bool start_object(std::size_t /*size*/) { return enter(); }
  bool start_array(std::size_t /*size*/) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }
  bool key(const std::string& name) {
    if (keys_.back().insert(name).second) return true;
    throw Failure("{}: the key {} appears twice in one object", path_, excerpt(name));
  }

 private:
  bool enter() {
    keys_.emplace_back();
    if (keys_.size() <= kMaxDepth) return true;
    throw Failure("{} is nested more than {} deep", path_, kMaxDepth);
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  const std::string& path_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace

JsonNode JsonNode::read(const std::string& path) {
  const std::string text = read_file(path);
  try {
    Guard guard(path);
    Json::sax_parse(text, &guard, Json::input_format_t::json, true, /*ignore_comments=*/true);
    return {std::make_shared<Json>(Json::parse(text, nullptr, true, /*ignore_comments=*/true)),
            path, ""};
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();
    throw Failure("{} is not valid JSON: {}", path, what.substr(what.find(' ') + 1, 200));
  }
}

bool JsonNode::is_list() const { return value_->is_array(); }
bool JsonNode::is_object() const { return value_->is_object(); }
bool JsonNode::is_text() const { return value_->is_string(); }

double JsonNode::number() const {
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

double JsonNode::number_or_nan() const {
  return value_->is_null() ? std::numeric_limits<double>::quiet_NaN() : number();
}

std::string JsonNode::text() const {
  require(value_->is_string(), "a string");
  return value_->get<std::string>();
}

std::vector<JsonNode> JsonNode::items() const {
  require(is_list(), "a list");
  std::vector<JsonNode> nodes;
  for (const Json& item : *value_) {
    nodes.push_back({{value_, &item}, file_, fmt::format("{}[{}]", place_, nodes.size())});
  }
  return nodes;
}

void JsonNode::allow_keys(const std::vector<std::string_view>& known) const {
  require(is_object(), "an object");
  for (const auto& item : value_->items()) {
    if (std::ranges::count(known, item.key()) > 0) continue;
    const std::string typed = absl::AsciiStrToLower(item.key().substr(0, 64));
    const std::string_view nearest = std::ranges::min(
        known, {}, [&](std::string_view key) { return edit_distance(typed, key); });
    throw failure(fmt::format("unknown key {}; did you mean \"{}\"? The keys here are {}",
                              excerpt(item.key()), nearest, fmt::join(known, ", ")));
  }
}

std::optional<JsonNode> JsonNode::find(std::string_view key) const {
  require(is_object(), "an object");
  const auto found = value_->find(key);
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return JsonNode({value_, &*found}, file_,
                  fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", key));
}

JsonNode JsonNode::at(std::string_view key) const {
  std::optional<JsonNode> found = find(key);
  if (!found) throw failure(fmt::format("the key \"{}\" is missing", key));
  return std::move(*found);
}

std::vector<std::string> JsonNode::keys_of_lists() const {
  std::vector<std::string> keys;
  for (const auto& item : value_->items()) {
    if (item.value().is_array() && !item.key().ends_with("_imag")) keys.push_back(item.key());
  }
  return keys;
}

std::string JsonNode::path() const { return std::filesystem::path(file_).parent_path() / text(); }

Failure JsonNode::failure(std::string_view what) const {
  return Failure("{}{}{}: {}", file_, place_.empty() ? "" : ", at ", place_, what);
}

void JsonNode::require(bool holds, std::string_view kind) const {
  if (!holds)
    throw failure(fmt::format("expected {}, but found {}", kind, excerpt(value_->dump())));
}

}  // namespace dtn::cli

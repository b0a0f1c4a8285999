#include "formats/json_node.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "formats/number.h"

namespace dtn::formats {
namespace {

using Json = nlohmann::json;

constexpr int kMaxDepth = 16;
constexpr std::size_t kLongestKey = 64;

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

// The length of the string, comment, word or single character that the text starts with.
std::size_t token_length(std::string_view text) {
  const auto through = [&](std::string_view end) {
    return std::min(text.find(end, 2), text.size()) + end.size();
  };
  if (text.starts_with("//") || text.starts_with("```")) return through("\n") - 1;
  if (text.starts_with("/*")) return through("*/");
  for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (text.starts_with(word)) return word.size();
  }
  if (!text.starts_with('"')) return 1;
  std::size_t end = 1;
  while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
  return end + 1;
}

// Strict JSON from what people and Python write: without comments, a Markdown fence or a comma
// after the last item, and with NaN and Infinity in quotes. Every line keeps its number.
std::string strict_json(std::string_view text) {
  std::string strict;
  std::size_t last = 0;  // The last character that is not blank.
  while (!text.empty()) {
    const std::string_view token = text.substr(0, token_length(text));
    text.remove_prefix(token.size());
    if (token.size() > 1 && (token[0] == '/' || token[0] == '`')) {
      for (const char c : token) strict += c == '\n' ? c : ' ';
      continue;
    }
    if ((token == "]" || token == "}") && strict[last] == ',') strict[last] = ' ';
    const bool bare_word = token.size() > 1 && token[0] != '"';
    strict += bare_word ? fmt::format("\"{}\"", token) : std::string(token);
    if (!absl::ascii_isspace(token[0])) last = strict.size() - 1;
  }
  return strict;
}

}  // namespace

JsonNode JsonNode::read(const Folder& folder, const std::string& path) {
  const std::string text = strict_json(folder.bytes(path));
  try {
    Guard guard(path);
    Json::sax_parse(text, &guard);
    return {std::make_shared<Json>(Json::parse(text)), std::make_shared<std::string>(path), ""};
  } catch (const Json::exception& error) {
    // The message quotes the file, which need not be UTF-8.
    const std::string what = error.what();
    throw Failure("{} is not valid JSON: {:?}", path, what.substr(what.find(' ') + 1, 200));
  }
}

bool JsonNode::is_list() const { return value_->is_array(); }
bool JsonNode::is_object() const { return value_->is_object(); }
bool JsonNode::is_text() const { return value_->is_string(); }

double JsonNode::number() const {
  const double found = number_or_nan();
  require(std::isfinite(found), "a finite number");
  return found;
}

double JsonNode::number_or_nan() const {
  if (value_->is_null()) return std::numeric_limits<double>::quiet_NaN();
  if (value_->is_number()) return value_->get<double>();
  const std::optional<double> quoted = is_text() ? parse_number(text()) : std::nullopt;
  require(quoted.has_value(), "a number");
  return quoted.value_or(0);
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
    const std::string typed = absl::AsciiStrToLower(item.key().substr(0, kLongestKey));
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
  return JsonNode(
      {value_, &*found}, file_,
      fmt::format("{}{}{}", place_, place_.empty() ? "" : ".", key.substr(0, kLongestKey)));
}

JsonNode JsonNode::at(std::string_view key) const {
  std::optional<JsonNode> found = find(key);
  if (!found) throw failure(fmt::format("the key \"{}\" is missing", key));
  return std::move(*found);
}

std::vector<std::string> JsonNode::keys() const {
  require(is_object(), "an object");
  std::vector<std::string> all;
  for (const auto& item : value_->items()) all.push_back(item.key());
  return all;
}

std::vector<std::string> JsonNode::keys_of_lists() const {
  std::vector<std::string> keys;
  for (const auto& item : value_->items()) {
    if (item.value().is_array() && !item.key().ends_with("_imag")) keys.push_back(item.key());
  }
  return keys;
}

std::string JsonNode::path() const { return std::filesystem::path(*file_).parent_path() / text(); }

std::string JsonNode::place() const { return place_.empty() ? *file_ : *file_ + ", at " + place_; }

Failure JsonNode::failure(std::string_view what) const { return Failure("{}: {}", place(), what); }

void JsonNode::require(bool holds, std::string_view kind) const {
  if (holds) return;
  const std::string found = is_text() ? value_->get<std::string>() : value_->dump();
  throw failure(fmt::format("expected {}, but found {}", kind, excerpt(found)));
}

}  // namespace dtn::formats

#include "client/cli/commands/resources.h"

#include <google/protobuf/util/json_util.h>

#include <nlohmann/json.hpp>

#include "client/cli/session.h"

namespace dtn::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string json_of(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string text;
  static_cast<void>(google::protobuf::util::MessageToJsonString(message, &text, options));
  return text;
}

}  // namespace

Resource resource(const google::protobuf::Message& message, const std::string& name,
                  std::vector<std::pair<std::string, std::string>> cells) {
  Json object{{"id", id_of(name)}};
  object.update(Json::parse(json_of(message)));
  cells.emplace(cells.begin(), "id", id_of(name));
  return {.json = object.dump(), .cells = std::move(cells)};
}

Output show_one(const Resource& one) {
  Output output = show_all("", {one});
  output.facts = one.json;
  return output;
}

Output show_all(const std::string& key, const std::vector<Resource>& all) {
  Json list = Json::array();
  for (const Resource& one : all) list.push_back(Json::parse(one.json));
  Output output{.facts = Json{{key, list}}.dump()};
  for (std::size_t j = 0; !all.empty() && j < all.front().cells.size(); ++j) {
    std::vector<std::string> texts;
    texts.reserve(all.size());
    for (const Resource& one : all) texts.push_back(one.cells[j].second);
    output.columns.push_back({.name = all.front().cells[j].first, .cells = std::move(texts)});
  }
  return output;
}

}  // namespace dtn::cli

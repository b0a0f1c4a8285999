// Output for things that live on the server, such as domains and jobs.
#pragma once

#include <google/protobuf/message.h>

#include <string>
#include <utility>
#include <vector>

#include "client/cli/files/output.h"

namespace dtn::cli {

struct Resource {
  // The whole message, with "id" added.
  std::string json;
  // The titles and texts of what a table shows of it.
  std::vector<std::pair<std::string, std::string>> cells;
};

// `name` is the message's resource name, whose id becomes the first cell.
Resource resource(const google::protobuf::Message& message, const std::string& name,
                  std::vector<std::pair<std::string, std::string>> cells);

Output show_one(const Resource& one);
// JSON has the list under `key`.
Output show_all(const std::string& key, const std::vector<Resource>& all);

}  // namespace dtn::cli

// Picks a table's format, and its array in a file of several.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "formats/folder.h"
#include "formats/json_node.h"

namespace dtn::formats {

// Reads JSON, npy or MAT if the extension says so, and otherwise delimited text. "FILE:NAME" picks
// a variable of a MAT file or a key of a JSON object. Without a name, the first of `usual` that is
// there is taken, or else the only array.
Table read_table(const Folder& folder, const std::string& argument,
                 const std::vector<std::string>& usual = {});
// From the list itself, or the file that it names. A list of numbers is one column, and a list of
// lists is a list of rows.
Table read_table(const Folder& folder, const JsonNode& node,
                 const std::vector<std::string>& usual = {});
// These two also take an array of three dimensions.
Table read_layers(const Folder& folder, const std::string& argument,
                  const std::vector<std::string>& usual = {});
Table read_layers(const Folder& folder, const JsonNode& node,
                  const std::vector<std::string>& usual = {});

// The arrays in a MAT file or a JSON object; none for other formats.
std::vector<std::string> array_names(const Folder& folder, const std::string& path);
// The file and the name of "FILE:NAME".
std::pair<std::string, std::string> split_argument(const std::string& argument);
// In lower case, without the dot.
std::string extension_of(const std::string& path);

}  // namespace dtn::formats

// Where readers get their files: the disk for the command line, and a request for the server.
#pragma once

#include <string>
#include <vector>

#include "formats/table.h"

namespace dtn::formats {

// Each method throws a Failure if the file cannot be had.
class Folder {
 public:
  virtual ~Folder() = default;

  virtual std::string bytes(const std::string& path) const = 0;
  // MAT files are decoded on the user's side, since one can point into the reader's file system.
  // The fields of a struct are listed as "struct.field", and those of an array of structs as
  // "array(1).field".
  virtual std::vector<std::string> mat_variables(const std::string& path) const = 0;
  virtual Table mat_array(const std::string& path, const std::string& name) const = 0;
};

}  // namespace dtn::formats

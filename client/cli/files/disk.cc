#include "client/cli/files/disk.h"

#include <filesystem>

#include "client/cli/files/file.h"
#include "client/cli/files/mat.h"

namespace dtn::cli {
namespace {

class Disk : public formats::Folder {
 public:
  std::string bytes(const std::string& path) const override { return read_file(path); }
  std::vector<std::string> mat_variables(const std::string& path) const override {
    return cli::mat_variables(path);
  }
  Table mat_array(const std::string& path, const std::string& name) const override {
    return read_mat(path, name);
  }
};

}  // namespace

const formats::Folder& disk() {
  static const Disk folder;
  return folder;
}

bool names_a_file(const std::string& argument) {
  std::error_code ignored;
  const auto status = std::filesystem::status(formats::split_argument(argument).first, ignored);
  return std::filesystem::exists(status) && !std::filesystem::is_directory(status);
}

}  // namespace dtn::cli

// What a command has to say, and the formats that it can be said in.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "dtn/matrix.h"

namespace dtn::cli {

struct Output {
  // Named numbers, in row-major order.
  struct Array {
    std::string name;
    std::vector<Eigen::Index> shape;
    client::Matrix numbers;
  };
  struct Column {
    std::string name;  // If all are empty, there is no header.
    std::variant<Eigen::VectorXd, std::vector<std::string>> cells;
  };

  // JSON is this object with the arrays added. The first array is the answer itself.
  std::string facts = "{}";
  std::vector<Array> arrays;
  // For a table or CSV.
  std::vector<Column> columns;
};

enum class Format : std::uint8_t { kTable, kCsv, kJson };

// Throws if the extension names no format.
Format format_for(const std::string& path);
std::string render(const Output& output, Format format);

}  // namespace dtn::cli

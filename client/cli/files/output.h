// What a command has to say, and the formats that it can be said in.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "client/cli/files/picture.h"
#include "dtn/matrix.h"

namespace dtn::cli {

struct Output {
  // Named numbers, in row-major order.
  struct Array {
    std::string name;
    std::vector<Eigen::Index> shape;
    client::Matrix numbers;
    client::Matrix imag;  // Empty if they are real.
  };
  struct Column {
    std::string name;  // If all are empty, there is no header.
    std::variant<Eigen::VectorXd, std::vector<std::string>> cells;
  };

  // JSON is this object with the arrays added. The first array is the answer itself, and all that
  // npy holds.
  std::string facts = "{}";
  std::vector<Array> arrays;
  // For a table or CSV.
  std::vector<Column> columns;
  // For a picture; it may ask the server for more. Not every command has one.
  std::function<Figure()> draw;
  // Lines for standard error, with what only JSON would otherwise tell.
  std::string remarks;
};

enum class Format : std::uint8_t { kTable, kCsv, kJson, kNpy, kMat, kPng };

// Throws if the extension names no format.
Format format_for(const std::string& path);
std::string render(const Output& output, Format format);

}  // namespace dtn::cli

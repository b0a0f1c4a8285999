// What a command has to say, and the formats that it can be said in.
#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <string>
#include <variant>
#include <vector>

#include "client/cli/files/film.h"
#include "client/cli/files/spool.h"
#include "client/cli/files/vtk.h"

namespace dtn::cli {

struct Output {
  // Named numbers, in row-major order.
  struct Array {
    std::string name;
    std::vector<Eigen::Index> shape;
    client::Matrix numbers;
    client::Matrix imag;  // Empty if they are real.
    // In place of those two, for a series of any length.
    std::shared_ptr<const Spool> spool;

    bool is_complex() const { return spool ? spool->is_complex() : imag.size() > 0; }
    std::size_t blocks() const { return spool ? spool->blocks() : 1; }
    Rows block(std::size_t number) const {
      return spool ? spool->block(number) : Rows{numbers, imag};
    }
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
  // Their rows for each block of the first array, if it is spooled. A table then has the columns
  // above instead, if there are any.
  std::function<std::vector<Column>(std::size_t)> columns_of_block;
  // For a picture; it may ask the server for more. Not every command has one.
  std::function<Figure()> draw;
  std::function<Film()> animate;
  // Likewise, for VTK.
  std::function<Dataset()> locate;
  // Lines for standard error, with what only JSON would otherwise tell.
  std::string remarks;
};

enum class Format : std::uint8_t { kTable, kCsv, kJson, kNpy, kMat, kPng, kGif, kVtk };

// Throws if the extension names no format.
Format format_for(const std::string& path);
void render(const Output& output, Format format, std::ostream& to);

}  // namespace dtn::cli

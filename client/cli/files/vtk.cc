#include "client/cli/files/vtk.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "client/cli/files/output.h"

namespace dtn::cli {
namespace {

using Eigen::Index;

// VTK's numbers for cells of one, two and three points.
constexpr std::array kCellTypes{1, 3, 5};

template <typename Number, typename Numbers>
void write_section(const std::string& heading, const Numbers& numbers, std::ostream& to) {
  std::string bytes = heading + '\n';
  for (const auto number : numbers) {
    const auto little =
        std::bit_cast<std::array<char, sizeof(Number)>>(static_cast<Number>(number));
    bytes.append(little.rbegin(), little.rend());
  }
  to << bytes << '\n';
}

std::string scalars_heading(const std::string& name, std::string_view type) {
  return fmt::format("SCALARS {} {} 1\nLOOKUP_TABLE default", name, type);
}

void write_grid(const Dataset::Grid& grid, std::ostream& to) {
  to << fmt::format("DATASET STRUCTURED_POINTS\nDIMENSIONS {0} {0} {1}\nORIGIN {2}\nSPACING {3}\n",
                    grid.side, grid.layers, fmt::join(grid.origin, " "),
                    fmt::join(grid.spacing, " "));
}

void write_cells(const Dataset& dataset, std::ostream& to) {
  client::Matrix points = client::Matrix::Zero(dataset.points.rows(), 3);
  points.leftCols(dataset.points.cols()) = dataset.points;
  write_section<double>(fmt::format("DATASET UNSTRUCTURED_GRID\nPOINTS {} double", points.rows()),
                        points.reshaped<Eigen::RowMajor>(), to);
  std::vector<Index> lists;
  std::vector<int> types;
  std::vector<int> electrodes;
  std::vector<int> inclusions;
  const auto add = [&](const Dataset::Cell& cell) {
    lists.push_back(std::ssize(cell.points));
    lists.insert(lists.end(), cell.points.begin(), cell.points.end());
    types.push_back(kCellTypes.at(cell.points.size() - 1));
    electrodes.push_back(cell.electrode);
    inclusions.push_back(cell.inclusion ? 1 : 0);
  };
  std::ranges::for_each(dataset.cells, add);
  for (Index k = 0; dataset.cells.empty() && k < points.rows(); ++k) add({.points = {k}});
  write_section<std::int32_t>(fmt::format("CELLS {} {}", types.size(), lists.size()), lists, to);
  write_section<std::int32_t>(fmt::format("CELL_TYPES {}", types.size()), types, to);
  if (dataset.cells.empty()) return;
  to << "CELL_DATA " << types.size() << '\n';
  write_section<std::int32_t>(scalars_heading("electrode", "int"), electrodes, to);
  write_section<std::int32_t>(scalars_heading("inclusion", "int"), inclusions, to);
}

// VTK's rows run upwards.
void write_case(const Dataset& dataset, const std::string& name, Eigen::VectorXd values,
                std::ostream& to) {
  for (Index layer = 0; dataset.grid && layer < dataset.grid->layers; ++layer) {
    const Index side = dataset.grid->side;
    client::Matrix::Map(&values[layer * side * side], side, side).colwise().reverseInPlace();
  }
  write_section<double>(scalars_heading(name, "double"), values, to);
}

void write_field(const Dataset& dataset, const Output::Array& array, std::ostream& to) {
  const bool several = (array.spool ? array.spool->rows() : array.numbers.rows()) > 1;
  for (std::size_t number = 1, block = 0; block < array.blocks(); ++block) {
    const auto [real, imag] = array.block(block);
    for (Index row = 0; row < real.rows(); ++row, ++number) {
      const std::string suffix = several ? fmt::format("_{}", number) : "";
      write_case(dataset, array.name + suffix, real.row(row), to);
      if (imag.size() > 0)
        write_case(dataset, fmt::format("{}_imag{}", array.name, suffix), imag.row(row), to);
    }
  }
}

}  // namespace

void write_vtk(const Output& output, std::ostream& to) {
  const Dataset dataset = output.locate();
  const std::optional<Dataset::Grid>& grid = dataset.grid;
  to << "# vtk DataFile Version 3.0\ndtn\nBINARY\n";
  grid ? write_grid(*grid, to) : write_cells(dataset, to);
  if (dataset.fields.empty()) return;
  to << "POINT_DATA " << (grid ? grid->layers * grid->side * grid->side : dataset.points.rows())
     << '\n';
  for (const Output::Array& array : output.arrays) {
    if (std::ranges::count(dataset.fields, array.name) > 0) write_field(dataset, array, to);
  }
}

}  // namespace dtn::cli

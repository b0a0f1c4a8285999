// VTK's legacy format, for ParaView. It is binary, since the text form has no NaN.
#pragma once

#include <Eigen/Core>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "dtn/matrix.h"

namespace dtn::cli {

struct Output;

// Where an output's numbers are in space. The plane is at z = 0.
struct Dataset {
  // The centres of square layers of pixels, from the lowest z up, each with row 0 at the top.
  struct Grid {
    Eigen::Index side = 0;
    Eigen::Index layers = 1;
    Eigen::Vector3d origin;  // The centre with the least x, y and z.
    Eigen::Vector3d spacing;
  };
  // A point, a line or a triangle.
  struct Cell {
    std::vector<Eigen::Index> points;
    int electrode = 0;  // From 1.
    bool inclusion = false;
  };

  std::optional<Grid> grid;
  // In its place. Without cells, each point is one.
  client::Matrix points;
  std::vector<Cell> cells;
  // The output's arrays that have a row for each case, and a column for each point.
  std::vector<std::string> fields;
};

void write_vtk(const Output& output, std::ostream& to);

}  // namespace dtn::cli

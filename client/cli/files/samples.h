// What tables mean: lists of points, and boundary data.
#pragma once

#include <string>
#include <vector>

#include "client/cli/files/disk.h"
#include "dtn/v1/query.pb.h"
#include "formats/points.h"

namespace dtn::cli {

// Those of a body's points.
struct Coordinates {
  int axes = 2;  // 3 for a solid.
  formats::LengthUnit unit;
};

// Each argument is a file, or "X,Y", or for a solid "X,Y,Z".
Matrix read_points(const std::vector<std::string>& arguments, Coordinates coordinates = {});

// With columns x and y, or one more than the axes without names, the rows are samples at those
// points. Otherwise they are values at the nodes. Each other column is a case, unless only the rows
// have `node_count` values.
v1::BoundaryData boundary_data_in(const Table& table, Index node_count, int axes);

// Samples at the points in the columns x and y, or the first two. Each other column is a case.
v1::SourceData source_data_in(const Table& table);

}  // namespace dtn::cli

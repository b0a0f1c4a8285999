// What tables mean: lists of points, and boundary data.
#pragma once

#include <string>
#include <vector>

#include "client/cli/files/disk.h"
#include "dtn/v1/query.pb.h"
#include "formats/points.h"

namespace dtn::cli {

// Each argument is a file or "X,Y".
Matrix read_points(const std::vector<std::string>& arguments, formats::LengthUnit unit = {});

// With columns x and y, or three without names, the rows are samples at those points. Otherwise
// they are values at the nodes. Each other column is a case, unless only the rows have `node_count`
// values.
v1::BoundaryData boundary_data_in(const Table& table, Index node_count);

// Samples at the points in the columns x and y, or the first two. Each other column is a case.
v1::SourceData source_data_in(const Table& table);

}  // namespace dtn::cli

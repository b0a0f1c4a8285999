// Matrices on the wire have a row for each case, where `core` has a column. The bytes are the same.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/geometry/point.h"
#include "core/laplace/operator.h"
#include "dtn/v1/query.pb.h"

namespace dtn::server {

// Each row of the message becomes a column. `field` names the message in errors.
Matrix read_columns(const v1::Matrix& message, std::string_view field);
// Throws if there are none, or more than `limit`.
std::vector<Point> read_points(const v1::Matrix& message, std::string_view field, int limit);
// The same, with a column for each of `dimension` axes.
std::vector<Position> read_positions(const v1::Matrix& message, int dimension,
                                     std::string_view field, int limit);
// The same points, in the one form that they are stored in.
v1::Matrix canonical_points(const v1::Matrix& message, int dimension, std::string_view field,
                            int limit);

// Each column becomes a row of the message.
v1::Matrix write_columns(const Matrix& columns);
// Gives the message that shape, and returns its bytes for the columns to be written there.
Eigen::Map<Matrix> columns_in(v1::Matrix& message, Index rows, Index cols);
v1::Matrix write_points(std::span<const Point> points);
// In the user's coordinates.
v1::Matrix write_points(const Domain& domain, std::span<const Point> local);
v1::Matrix write_positions(const Body& body, std::span<const Position> local);
v1::Field write_field(const Answer& answer);

}  // namespace dtn::server

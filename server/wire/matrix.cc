#include "server/wire/matrix.h"

#include <bit>
#include <cstring>

#include "server/api_error.h"

namespace dtn::server {
namespace {

static_assert(std::endian::native == std::endian::little, "matrices are copied byte for byte");

struct Contents {
  Index rows = 0;
  Index cols = 0;
  const void* bytes = nullptr;
};

// `usual_cols` stands in for a shape that was left out; 0 means a single row.
Contents inspect(const v1::Matrix& message, std::string_view field, Index usual_cols) {
  const bool typed = !message.numbers().empty();
  if (typed && !message.data().empty()) {
    throw ApiError(v1::REASON_BAD_REQUEST, "{} has both data and numbers; give one", field);
  }
  const Index size = typed ? message.numbers_size() : std::ssize(message.data()) / 8;
  if (size == 0) throw ApiError(v1::REASON_BAD_REQUEST, "{} is empty", field);
  Index rows = message.rows();
  Index cols = message.cols();
  if (typed && rows == 0 && cols == 0) cols = usual_cols > 0 ? usual_cols : size;
  if (typed && rows == 0 && cols > 0) rows = size / cols;
  if (typed && cols == 0 && rows > 0) cols = size / rows;
  if (rows <= 0 || rows * cols != size || message.data().size() % 8 != 0) {
    throw ApiError(v1::REASON_BAD_REQUEST, "{} has the shape {} x {}, but holds {} {}", field, rows,
                   cols, typed ? size : std::ssize(message.data()), typed ? "numbers" : "bytes");
  }
  return {
      .rows = rows,
      .cols = cols,
      .bytes = typed ? static_cast<const void*>(message.numbers().data()) : message.data().data()};
}

Contents inspect_points(const v1::Matrix& message, int dimension, std::string_view field,
                        int limit) {
  const Contents contents = inspect(message, field, dimension);
  if (contents.cols != dimension) {
    throw ApiError(v1::REASON_BAD_REQUEST, "{} has {} columns; it needs {}", field, contents.cols,
                   dimension == 2 ? "two, x and y" : "three for a solid: x, y and z");
  }
  require_within(contents.rows, limit, field);
  return contents;
}

v1::Matrix write(const void* numbers, Index rows, Index cols) {
  v1::Matrix message;
  message.set_rows(static_cast<int>(rows));
  message.set_cols(static_cast<int>(cols));
  message.mutable_data()->assign(static_cast<const char*>(numbers), rows * cols * sizeof(double));
  return message;
}

}  // namespace

Matrix read_columns(const v1::Matrix& message, std::string_view field) {
  const Contents contents = inspect(message, field, 0);
  Matrix columns(contents.cols, contents.rows);
  std::memcpy(columns.data(), contents.bytes, bytes_of(columns));
  return columns;
}

std::vector<Position> read_positions(const v1::Matrix& message, int dimension,
                                     std::string_view field, int limit) {
  if (dimension == 2) return to_positions(read_points(message, field, limit));
  const Contents contents = inspect_points(message, 3, field, limit);
  std::vector<Position> positions(contents.rows);
  std::memcpy(positions.front().data(), contents.bytes, positions.size() * sizeof(Position));
  return positions;
}

std::vector<Point> read_points(const v1::Matrix& message, std::string_view field, int limit) {
  const Contents contents = inspect_points(message, 2, field, limit);
  std::vector<Point> points(contents.rows);
  std::memcpy(points.data(), contents.bytes, points.size() * sizeof(Point));
  return points;
}

v1::Matrix canonical_points(const v1::Matrix& message, int dimension, std::string_view field,
                            int limit) {
  const Contents contents = inspect_points(message, dimension, field, limit);
  return write(contents.bytes, contents.rows, contents.cols);
}

v1::Matrix write_columns(const Matrix& columns) {
  return write(columns.data(), columns.cols(), columns.rows());
}

Eigen::Map<Matrix> columns_in(v1::Matrix& message, Index rows, Index cols) {
  message.set_rows(static_cast<int>(cols));
  message.set_cols(static_cast<int>(rows));
  message.mutable_data()->resize(rows * cols * sizeof(double));
  return {reinterpret_cast<double*>(message.mutable_data()->data()), rows, cols};
}

v1::Matrix write_points(std::span<const Point> points) {
  return write(points.data(), std::ssize(points), 2);
}

v1::Matrix write_points(const Domain& domain, std::span<const Point> local) {
  std::vector<Point> points(local.begin(), local.end());
  for (Point& point : points) point = domain.to_user(point);
  return write_points(points);
}

v1::Matrix write_positions(const Body& body, std::span<const Position> local) {
  const Position origin = body.origin();
  Matrix columns(body.dimension(), local.size());
  for (Index i = 0; const Position& one : local)
    columns.col(i++) = (one + origin).head(columns.rows());
  return write_columns(columns);
}

v1::Field write_field(const Answer& answer) {
  v1::Field field;
  *field.mutable_values() = write_columns(answer.values);
  *field.mutable_error_estimate() = write_columns(answer.errors);
  return field;
}

}  // namespace dtn::server

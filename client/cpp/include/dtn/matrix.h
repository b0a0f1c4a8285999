// Eigen matrices to and from the API's messages.
#pragma once

#include <Eigen/Core>

#include "dtn/v1/query.pb.h"

namespace dtn::client {

// Row-major like the wire, so that conversion is a copy. Any Eigen matrix converts to it.
using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Numbers, and the estimated absolute error of each.
struct Field {
  Matrix values;
  Matrix error_estimate;
  Matrix values_imag;  // Empty unless the values are complex.
};

v1::Matrix to_message(const Matrix& matrix);
Matrix from_message(const v1::Matrix& message);
Field from_message(const v1::Field& message);

}  // namespace dtn::client

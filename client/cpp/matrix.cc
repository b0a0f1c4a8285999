#include "dtn/matrix.h"

#include <bit>
#include <stdexcept>

namespace dtn::client {

static_assert(std::endian::native == std::endian::little, "matrices are copied byte for byte");

v1::Matrix to_message(const Matrix& matrix) {
  v1::Matrix message;
  message.set_rows(static_cast<int>(matrix.rows()));
  message.set_cols(static_cast<int>(matrix.cols()));
  message.mutable_data()->assign(reinterpret_cast<const char*>(matrix.data()),
                                 matrix.size() * sizeof(double));
  return message;
}

Matrix from_message(const v1::Matrix& message) {
  const std::string& bytes = message.data();
  if (message.rows() < 0 || message.cols() < 0 ||
      bytes.size() != sizeof(double) * message.rows() * message.cols()) {
    throw std::invalid_argument("a matrix's shape does not match its data");
  }
  Matrix matrix(message.rows(), message.cols());
  bytes.copy(reinterpret_cast<char*>(matrix.data()), bytes.size());
  return matrix;
}

Field from_message(const v1::Field& message) {
  return {.values = from_message(message.values()),
          .error_estimate = from_message(message.error_estimate()),
          .values_imag = from_message(message.values_imag())};
}

}  // namespace dtn::client

#include "client/cli/files/npy.h"

#include <fmt/format.h>

#include "formats/npy.h"

namespace dtn::cli {

std::string as_npy(const Output::Array& array) {
  const bool complex = array.imag.size() > 0;
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   complex ? "c16" : "f8", fmt::join(array.shape, ", "),
                                   array.shape.size() == 1 ? "," : "");
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  client::Matrix parts(array.numbers.size(), complex ? 2 : 1);
  parts.col(0) = array.numbers.reshaped<Eigen::RowMajor>();
  if (complex) parts.col(1) = array.imag.reshaped<Eigen::RowMajor>();
  std::string bytes(formats::kNpyMagic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return bytes.append(header).append(reinterpret_cast<const char*>(parts.data()),
                                     parts.size() * sizeof(double));
}

}  // namespace dtn::cli

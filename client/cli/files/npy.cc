#include "client/cli/files/npy.h"

#include <fmt/format.h>

#include "formats/npy.h"

namespace dtn::cli {

void write_npy(const Output::Array& array, std::ostream& to) {
  const bool complex = array.is_complex();
  std::string header = fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   complex ? "c16" : "f8", fmt::join(array.shape, ", "),
                                   array.shape.size() == 1 ? "," : "");
  header.append(63 - (10 + header.size()) % 64, ' ').push_back('\n');
  std::string start(formats::kNpyMagic);
  start += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  to << start << header;
  for (std::size_t k = 0; k < array.blocks(); ++k) {
    auto [parts, imag] = array.block(k);
    if (complex) {
      client::Matrix both(parts.size(), 2);
      both << parts.reshaped<Eigen::RowMajor>(), imag.reshaped<Eigen::RowMajor>();
      parts = std::move(both);
    }
    to.write(reinterpret_cast<const char*>(parts.data()),
             static_cast<std::streamsize>(parts.size() * sizeof(double)));
  }
}

}  // namespace dtn::cli

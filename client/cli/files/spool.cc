#include "client/cli/files/spool.h"

#include <cstring>

#include "client/cli/failure.h"

namespace dtn::cli {
namespace {

void require_spooled(bool succeeded) {
  if (!succeeded) throw Failure("cannot use a temporary file: {}", std::strerror(errno));
}

}  // namespace

Spool::Spool() : file_(std::tmpfile(), std::fclose) { require_spooled(file_ != nullptr); }

void Spool::append(const v1::Matrix& real, const v1::Matrix& imag) {
  blocks_.push_back({bytes_, rows_, real.rows(), real.cols(), !imag.data().empty()});
  require_spooled(fseeko(file_.get(), bytes_, SEEK_SET) == 0);
  for (const std::string* bytes : {&real.data(), &imag.data()}) {
    require_spooled(std::fwrite(bytes->data(), 1, bytes->size(), file_.get()) == bytes->size());
    bytes_ += std::ssize(*bytes);
  }
  rows_ += real.rows();
  is_complex_ = is_complex_ || blocks_.back().is_complex;
}

Rows Spool::block(std::size_t number) const {
  const Block& stored = blocks_[number];
  require_spooled(fseeko(file_.get(), stored.offset, SEEK_SET) == 0);
  const auto next = [&] {
    client::Matrix part(stored.rows, stored.cols);
    require_spooled(std::cmp_equal(
        std::fread(part.data(), sizeof(double), part.size(), file_.get()), part.size()));
    return part;
  };
  Rows rows{next()};
  if (is_complex_) rows.imag = stored.is_complex ? next() : 0 * rows.real;
  return rows;
}

}  // namespace dtn::cli

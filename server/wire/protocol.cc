#include "server/wire/protocol.h"

#include "core/data/expression.h"
#include "core/error.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"

namespace dtn::server {
namespace {

constexpr double kEidorsAmperes = 0.01;

PairScan read_scan(const v1::Protocol::Scan& scan, int electrodes, double current) {
  require_range("the count of skipped electrodes", scan.skip(), 0, electrodes - 2);
  require_range("the count of electrodes that measurements skip", scan.measure_skip(), 0,
                electrodes - 2);
  return {.drive_step = scan.opposite() ? electrodes / 2 : scan.skip() + 1,
          .measure_step = (scan.has_measure_skip() ? scan.measure_skip() : scan.skip()) + 1,
          .current = current,
          .reversed = scan.eidors(),
          .rotate = scan.rotate(),
          .keep_driven = scan.keep_driven()};
}

}  // namespace

Protocol read_protocol(const v1::Protocol& message, int electrodes, const UnitSizes& units) {
  const double usual = message.scan().eidors() ? kEidorsAmperes / units.current : 1;
  const double current = message.has_current() ? message.current() : usual;
  if (message.has_scan())
    return Protocol::of_pairs(read_scan(message.scan(), electrodes, current), electrodes);
  if (message.trigonometric()) return Protocol::trigonometric(current, electrodes);
  if (message.has_quadruples()) {
    return Protocol::of_quadruples(read_columns(message.quadruples(), "quadruples"), current,
                                   first_number(message), electrodes);
  }
  if (!message.has_matrices())
    throw ApiError(v1::REASON_BAD_REQUEST, "give a protocol, or currents");
  const v1::Protocol::Matrices& matrices = message.matrices();
  return Protocol::of_matrices(current * read_columns(matrices.currents(), "currents"),
                               matrices.has_measurements()
                                   ? read_columns(matrices.measurements(), "measurements")
                                   : Matrix(),
                               electrodes);
}

ComplexMatrix read_frames(const v1::Frames& message, const Protocol& protocol,
                          std::string_view what) {
  ComplexMatrix frames = read_columns(message.values(), what);
  require_within(frames.cols(), kMaxCases, "frames");
  if (message.has_values_imag()) {
    const Matrix imag = read_columns(message.values_imag(), what);
    if (imag.rows() != frames.rows() || imag.cols() != frames.cols()) {
      throw ApiError(v1::REASON_BAD_DATA, "the real and imaginary parts of {} differ in shape",
                     what);
    }
    frames.imag() = imag;
  }
  for (Index k = 0; k < frames.size(); ++k) {
    const double size = std::abs(frames(k).real()) + std::abs(frames(k).imag());
    if (std::isnan(size)) frames(k) = kNaN;
    if (size > kLargestValue) {
      throw ApiError(
          v1::REASON_BAD_DATA,
          "value {} in row {} of {} is infinite or too large; mark a missing value with NaN",
          k % frames.rows() + 1, k / frames.rows() + 1, what);
    }
  }
  frames = protocol.without_padding(std::move(frames));
  if (frames.rows() != protocol.size()) {
    throw ApiError(v1::REASON_BAD_DATA, "{} has {} values, but the protocol has {} measurements",
                   what, frames.rows(), protocol.size());
  }
  return frames;
}

v1::Field write_field(const Phasors& phasors) {
  v1::Field field;
  *field.mutable_values() = write_columns(phasors.values.real());
  *field.mutable_error_estimate() = write_columns(phasors.errors);
  if ((phasors.values.imag().array().abs() > 0).any())
    *field.mutable_values_imag() = write_columns(phasors.values.imag());
  return field;
}

}  // namespace dtn::server

// The one way that `core` reports failure. Messages are written for the user: they name the
// cause, the place in the user's own coordinates, and the remedy.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace dtn {

enum class Fault : std::uint8_t {
  kGeometry,
  kExpression,
  kData,
  kPoint,
  kOptions,
  kLimit,
  kAccuracy,
  kCancelled,
};

class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(Fault fault, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), fault_(fault) {}

  Fault fault() const { return fault_; }

 private:
  Fault fault_;
};

// Throws if an option is out of its range, or NaN.
template <typename Number>
void require_range(std::string_view what, Number value, double least, double most) {
  if (!(static_cast<double>(value) >= least && static_cast<double>(value) <= most)) {
    throw Error(Fault::kOptions, "{} is {}; it must be from {:g} to {:g}", what, value, least,
                most);
  }
}

}  // namespace dtn

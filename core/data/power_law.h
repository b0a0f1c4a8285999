// Measures the exponent with which data such as √x leave a point.
#pragma once

#include <functional>
#include <optional>

namespace dtn {

// The least β for which f(r) is a polynomial plus about r^β, or for a whole number r^β ln r. It is
// taken near r = `distance`, and there is none if f is smooth there to within `noise`.
std::optional<double> leading_exponent(const std::function<double(double)>& f, double distance,
                                       double noise);

}  // namespace dtn

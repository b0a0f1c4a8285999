#include "core/data/power_law.h"

#include <cmath>

#include "core/numerics/matrix.h"

namespace dtn {
namespace {

constexpr int kDegree = 3;  // Of the polynomial. Higher powers need no sources of their own.
constexpr int kRatios = 3;
constexpr int kLargestDenominator = 12;

}  // namespace

// On distances that halve, each pass of Richardson's extrapolation removes one power. What is left
// falls by 2^β from one distance to the next.
std::optional<double> leading_exponent(const std::function<double(double)>& f, double distance,
                                       double noise) {
  Eigen::ArrayXd rest(kDegree + kRatios + 2);
  for (int k = 0; k < rest.size(); ++k) rest[k] = f(std::ldexp(distance, -k));
  for (int power = 0; power <= kDegree; ++power) {
    const Index count = rest.size() - 1;
    rest = (rest.tail(count) - std::ldexp(1.0, -power) * rest.head(count)).eval();
  }
  if (!(rest.abs().minCoeff() > 100 * noise)) return std::nullopt;
  const Eigen::ArrayXd guesses = (rest.head(kRatios) / rest.tail(kRatios)).log() / std::log(2);
  const double change = std::abs(guesses[2] - guesses[1]);
  const double exponent = 2 * guesses[2] - guesses[1];  // The next term is usually r^(β + 1).
  if (!(change < 0.02 && exponent > 0.01 && exponent < kDegree + 0.9)) return std::nullopt;
  const double doubt = 4 * change + 10 * noise / rest.abs().minCoeff();
  for (int denominator = 1; denominator <= kLargestDenominator; ++denominator) {
    const double fraction = std::round(exponent * denominator) / denominator;
    if (fraction > 0 && std::abs(fraction - exponent) <= doubt) return fraction;
  }
  return exponent;
}

}  // namespace dtn

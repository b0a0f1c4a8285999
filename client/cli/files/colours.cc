#include "client/cli/files/colours.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace dtn::cli {
namespace {

double encoded(double linear) {
  linear = std::clamp(linear, 0.0, 1.0);
  return linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
}

// The constants are those that define Björn Ottosson's Oklab.
Colour from_oklch(double lightness, double chroma, double hue_degrees) {
  const double a = chroma * std::cos(hue_degrees * std::numbers::pi / 180);
  const double b = chroma * std::sin(hue_degrees * std::numbers::pi / 180);
  const double l = std::pow(lightness + 0.3963377774 * a + 0.2158037573 * b, 3);
  const double m = std::pow(lightness - 0.1055613458 * a - 0.0638541728 * b, 3);
  const double s = std::pow(lightness - 0.0894841775 * a - 1.2914855480 * b, 3);
  return {encoded(4.0767416621 * l - 3.3077115913 * m + 0.2309699292 * s),
          encoded(-1.2684380046 * l + 2.6097574011 * m - 0.3413193965 * s),
          encoded(-0.0041960863 * l - 0.7034186147 * m + 1.7076147010 * s)};
}

}  // namespace

Colour sequential_colour(double share) {
  return from_oklch(std::lerp(0.28, 0.92, share), 0.09 + 0.2 * (share - 0.4) * (share - 0.4),
                    std::lerp(315, 100, share));
}

Colour diverging_colour(double share) {
  const double strength = std::abs(2 * share - 1);
  return from_oklch(std::lerp(0.97, 0.45, strength), 0.16 * strength, share < 0.5 ? 258 : 28);
}

}  // namespace dtn::cli

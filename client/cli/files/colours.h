// Colour maps that are perceptually uniform: lightness in Oklab is linear in the value.
#pragma once

namespace dtn::cli {

// In sRGB, from 0 to 1.
struct Colour {
  double red = 0;
  double green = 0;
  double blue = 0;
};

inline constexpr Colour kBlack{0.1, 0.1, 0.1};
inline constexpr Colour kGrey{0.5, 0.5, 0.5};
inline constexpr Colour kBlue{0.1, 0.4, 0.75};
inline constexpr Colour kOrange{0.85, 0.4, 0.05};
inline constexpr Colour kGreen{0.1, 0.65, 0.3};

// Each takes a share from 0 to 1.
// From dark violet through teal to yellow.
Colour sequential_colour(double share);
// From blue through white to red.
Colour diverging_colour(double share);

}  // namespace dtn::cli

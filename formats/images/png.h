// PNG files of every kind, with their samples as they are stored: no gamma is applied.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/table.h"

namespace dtn::formats {

// Throws for an image that is too large to trace.
void require_few_pixels(const std::string& path, Index rows, Index cols);

class Png {
 public:
  // Red, green, blue and opacity, from 0 to 1.
  using Colour = std::array<float, 4>;

  Png(const std::string& path, std::string_view bytes);

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  // Pixels are counted row by row from the top.
  Colour colour(Index pixel) const;
  // The index in the palette, or the first sample.
  int number(Index pixel) const { return sample(pixel, 0); }
  bool has_palette() const { return !palette_.empty(); }

 private:
  int sample(Index pixel, int channel) const;

  Index rows_ = 0;
  Index cols_ = 0;
  int channels_ = 1;
  int bits_ = 8;
  std::vector<std::uint8_t> samples_;
  std::vector<Colour> palette_;
};

}  // namespace dtn::formats

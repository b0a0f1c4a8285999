#include "formats/images/png.h"

#include <absl/cleanup/cleanup.h>
#include <png.h>

#include "formats/failure.h"

namespace dtn::formats {
namespace {

constexpr Index kLongestSide = 16'384;
constexpr Index kMostPixels = Index{4096} * 4096;

[[noreturn]] void throw_png_error(png_structp png, const char* what) {
  throw Failure("{} is not a sound PNG file: {}",
                *static_cast<const std::string*>(png_get_error_ptr(png)), what);
}

void take_png_bytes(png_structp png, png_bytep into, std::size_t count) {
  auto& left = *static_cast<std::string_view*>(png_get_io_ptr(png));
  if (left.size() < count) png_error(png, "it is cut short");
  left.remove_prefix(left.copy(reinterpret_cast<char*>(into), count));
}

std::vector<Png::Colour> palette_of(png_structp png, png_infop info) {
  png_colorp colours = nullptr;
  png_bytep opacities = nullptr;
  int colour_count = 0;
  int opacity_count = 0;
  png_get_PLTE(png, info, &colours, &colour_count);
  png_get_tRNS(png, info, &opacities, &opacity_count, nullptr);
  const auto share = [](png_byte value) { return static_cast<float>(value) / 255; };
  std::vector<Png::Colour> palette(256, {0, 0, 0, 1});
  for (int k = 0; k < colour_count; ++k)
    palette[k] = {share(colours[k].red), share(colours[k].green), share(colours[k].blue), 1};
  for (int k = 0; k < opacity_count; ++k) palette[k][3] = share(opacities[k]);
  return palette;
}

}  // namespace

void require_few_pixels(const std::string& path, Index rows, Index cols) {
  if (std::max(rows, cols) <= kLongestSide && rows * cols <= kMostPixels) return;
  throw Failure(
      "{} has {} x {} pixels; the limit is {} in all and {} to a side, so crop it or scale it down",
      path, rows, cols, kMostPixels, kLongestSide);
}

Png::Png(const std::string& path, std::string_view bytes) {
  std::string name = path;
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &name, throw_png_error,
                                           [](png_structp /*png*/, const char* /*warning*/) {});
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup release = [&] { png_destroy_read_struct(&png, &info, nullptr); };
  png_set_read_fn(png, &bytes, take_png_bytes);
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Texts and profiles too.
  png_read_info(png, info);
  rows_ = png_get_image_height(png, info);
  cols_ = png_get_image_width(png, info);
  require_few_pixels(path, rows_, cols_);

  bits_ = png_get_bit_depth(png, info);
  if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE) {
    palette_ = palette_of(png, info);
  } else if (png_get_valid(png, info, PNG_INFO_tRNS) != 0) {
    png_set_tRNS_to_alpha(png);
    bits_ = std::max(bits_, 8);
  }
  png_set_packing(png);
  png_set_interlace_handling(png);
  png_read_update_info(png, info);
  channels_ = png_get_channels(png, info);
  const std::size_t row_bytes = png_get_rowbytes(png, info);
  samples_.resize(rows_ * row_bytes);
  std::vector<png_bytep> starts(rows_);
  for (Index row = 0; row < rows_; ++row) starts[row] = &samples_[row * row_bytes];
  png_read_image(png, starts.data());
}

int Png::sample(Index pixel, int channel) const {
  const Index at = pixel * channels_ + channel;
  return bits_ == 16 ? samples_[2 * at] << 8 | samples_[2 * at + 1] : samples_[at];
}

Png::Colour Png::colour(Index pixel) const {
  if (has_palette()) return palette_[number(pixel)];
  const auto share = [&](int channel) {
    return static_cast<float>(sample(pixel, channel)) / static_cast<float>((1 << bits_) - 1);
  };
  const float opacity = channels_ % 2 == 0 ? share(channels_ - 1) : 1;
  if (channels_ < 3) return {share(0), share(0), share(0), opacity};
  return {share(0), share(1), share(2), opacity};
}

}  // namespace dtn::formats

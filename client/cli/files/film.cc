#include "client/cli/files/film.h"

#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>

#include "client/cli/failure.h"

namespace dtn::cli {
namespace {

using Eigen::Index;

constexpr double kFilmScale = 2.0 / 3;
constexpr double kUsualRate = 10;
// Viewers slow down anything faster.
constexpr double kFastestRate = 50;
constexpr Index kMostFilmFrames = 2000;
// The palette has the scale of colours, then tints of each line's colour, and last a transparent
// one.
constexpr int kShades = 191;
constexpr int kTints = 16;
constexpr GifByteType kCursor = kShades;
constexpr GifByteType kTransparent = 255;

using Palette = std::array<GifColorType, 256>;
using Dots = std::vector<GifByteType>;

Palette palette_of(const Figure& figure) {
  Palette palette{};
  auto* next = palette.begin();
  const auto add = [&](Colour colour, double white) {
    const auto level = [white](double part) {
      return static_cast<GifByteType>(std::lround(255 * std::lerp(part, 1.0, white)));
    };
    *next++ = {level(colour.red), level(colour.green), level(colour.blue)};
  };
  for (int k = 0; k < kShades; ++k) add(figure.colour_at(k / (kShades - 1.0)), 0);
  for (const Colour colour : {kOrange, kBlack, kBlue, kGreen}) {
    for (int k = 0; k < kTints; ++k) add(colour, k / (kTints - 1.0));
  }
  return palette;
}

Dots in_palette(const Raster& raster, const Palette& palette) {
  std::map<std::uint32_t, GifByteType> known;
  Dots dots;
  dots.reserve(raster.dots.size());
  for (const std::uint32_t dot : raster.dots) {
    const auto distance = [dot](GifColorType entry) {
      const auto gap = [dot](int shift, int level) {
        return static_cast<int>(dot >> shift & 255) - level;
      };
      return std::hypot(gap(16, entry.Red), gap(8, entry.Green), gap(0, entry.Blue));
    };
    const auto [entry, is_new] = known.try_emplace(dot);
    if (is_new)
      entry->second = std::ranges::min_element(palette.begin(), palette.end() - 1, {}, distance) -
                      palette.begin();
    dots.push_back(entry->second);
  }
  return dots;
}

// The blank dots within the images, each with the pixel that it shows.
std::vector<std::pair<Index, Index>> window_of(const Raster& raster) {
  std::vector<std::pair<Index, Index>> window;
  for (const auto& [area, side, layer] : raster.images) {
    const auto pixel = [pixels = static_cast<double>(side)](int dot, double start, double extent) {
      return static_cast<Index>(std::floor((dot + 0.5 - start) / extent * pixels));
    };
    for (int dot = 0; dot < raster.width * raster.height; ++dot) {
      const Index row = pixel(dot / raster.width, area.top, area.height);
      const Index column = pixel(dot % raster.width, area.left, area.width);
      if (std::min(row, column) >= 0 && std::max(row, column) < side &&
          (raster.dots[dot] & 0xFFFFFF) == 0xFFFFFF)
        window.emplace_back(dot, (layer * side + row) * side + column);
    }
  }
  return window;
}

class GifWriter {
 public:
  GifWriter(std::ostream& to, const Raster& raster, const Palette& palette, int hundredths)
      : file_(EGifOpen(&to, write, nullptr),
              [](GifFileType* file) { EGifCloseFile(file, nullptr); }),
        width_(raster.width),
        height_(raster.height),
        hundredths_(hundredths),
        shown_(raster.dots.size(), kTransparent) {
    const std::unique_ptr<ColorMapObject, void (*)(ColorMapObject*)> colours(
        GifMakeMapObject(static_cast<int>(palette.size()), palette.data()), GifFreeMapObject);
    if (!file_ || !colours) throw std::bad_alloc();
    EGifSetGifVersion(file_.get(), true);
    check(EGifPutScreenDesc(file_.get(), width_, height_, 8, 0, colours.get()));
    // This makes it loop.
    check(EGifPutExtensionLeader(file_.get(), APPLICATION_EXT_FUNC_CODE));
    check(EGifPutExtensionBlock(file_.get(), 11, "NETSCAPE2.0"));
    check(EGifPutExtensionBlock(file_.get(), 3, "\1\0\0"));
    check(EGifPutExtensionTrailer(file_.get()));
  }

  // What has not changed is transparent, which takes hardly any room.
  void add(const Dots& dots) {
    const GraphicsControlBlock control{DISPOSE_DO_NOT, false, hundredths_, kTransparent};
    std::array<GifByteType, 4> bytes{};
    EGifGCBToExtension(&control, bytes.data());
    check(EGifPutExtension(file_.get(), GRAPHICS_EXT_FUNC_CODE, bytes.size(), bytes.data()));
    check(EGifPutImageDesc(file_.get(), 0, 0, width_, height_, false, nullptr));
    std::ranges::transform(dots, shown_, shown_.begin(), [](GifByteType now, GifByteType was) {
      return now == was ? kTransparent : now;
    });
    check(EGifPutLine(file_.get(), shown_.data(), width_ * height_));
    shown_ = dots;
  }

 private:
  static int write(GifFileType* file, const GifByteType* bytes, int size) {
    static_cast<std::ostream*>(file->UserData)->write(reinterpret_cast<const char*>(bytes), size);
    return size;
  }

  void check(int status) const {
    if (status != GIF_OK) throw Failure("cannot write the GIF: {}", GifErrorString(file_->Error));
  }

  std::unique_ptr<GifFileType, void (*)(GifFileType*)> file_;
  int width_;
  int height_;
  int hundredths_;
  Dots shown_;
};

}  // namespace

void write_gif(const Film& film, std::ostream& to) {
  const Raster raster = rasterise(film.figure, kFilmScale);
  const Palette palette = palette_of(film.figure);
  const Dots still = in_palette(raster, palette);
  const auto window = window_of(raster);
  const double rate = film.rate.value_or(kUsualRate);
  const double for_speed = std::ceil(rate / kFastestRate);
  const Index stride =
      std::max(static_cast<Index>(for_speed), (film.frames - 1) / kMostFilmFrames + 1);
  GifWriter gif(to, raster, palette,
                static_cast<int>(std::min(std::round(100 * for_speed / rate), 500.0)));
  Index number = -1;
  film.play([&](const double* pixels) {
    if (++number % stride != 0) return;
    Dots dots = still;
    for (const auto& [dot, pixel] : window) {
      const double share = (pixels[pixel] - raster.low) / (raster.high - raster.low);
      if (std::isfinite(share))
        dots[dot] = static_cast<GifByteType>(std::clamp(share * kShades, 0.0, kShades - 1.0));
    }
    const auto [left, top, width, height] = raster.below;
    const auto x =
        static_cast<Index>(left + width * static_cast<double>(number) /
                                      static_cast<double>(std::max<Index>(film.frames - 1, 1)));
    for (auto y = static_cast<Index>(top); y < static_cast<Index>(top + height); ++y)
      std::fill_n(&dots[y * raster.width + x], 2, kCursor);
    gif.add(dots);
  });
}

}  // namespace dtn::cli

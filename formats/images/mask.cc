#include "formats/images/mask.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "formats/images/png.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

// With fewer rows or columns, a table that is not called a mask holds points.
constexpr Index kShortestSide = 8;
constexpr std::size_t kMostLabels = 32;

enum class Inside : std::uint8_t { kUnsaid, kLight, kDark };

Inside read_inside(const JsonNode& node) {
  const std::optional<JsonNode> word = node.find("inside");
  if (!word) return Inside::kUnsaid;
  if (word->text() == "light") return Inside::kLight;
  if (word->text() == "dark") return Inside::kDark;
  throw word->failure(R"(the inside is "light" or "dark")");
}

bool is_a_label_image(const Grid<float>& levels) {
  return levels.maxCoeff() <= kMostLabels && (levels == levels.round()).all();
}

// The least level that is wholly inside. Those between it and 0 lie along soft edges, while a
// level that fills an area of its own is a label or a colour.
float full_level(const Grid<float>& levels) {
  if (is_a_label_image(levels)) return 1;
  std::map<float, Index> flat_areas;
  for (Index row = 1; row + 1 < levels.rows(); ++row) {
    for (Index col = 1; col + 1 < levels.cols(); ++col) {
      const float level = levels(row, col);
      if (level > 0 && (levels.block<3, 3>(row - 1, col - 1) == level).all()) ++flat_areas[level];
    }
  }
  const float highest = levels.maxCoeff();
  const Index marked = (levels > 0).count();
  // Lossy compression and blurring leave many faint levels, and some of those are flat.
  const bool few = flat_areas.size() <= 8;
  for (const auto& [level, area] : flat_areas) {
    if (area > marked / 50 && (few || level > highest / 8)) return level;
  }
  return highest;
}

// `levels` are 0 outside.
Tracing trace_levels(const std::string& path, const Grid<float>& levels, const Layout& layout) {
  const Grid<float> coverage = (levels / full_level(levels)).min(1);
  if ((coverage > 0.25F && coverage < 0.75F).count() > (coverage >= 0.75F).count()) {
    throw Failure("{} is not a mask: most of its pixels are neither in nor out; apply a threshold",
                  path);
  }
  const Grid<int> values =
      (coverage >= 0.5F).select(0, Grid<int>::Constant(levels.rows(), levels.cols(), kOutside));
  return {path, values, layout, coverage};
}

Grid<float> levels_of(const Grid<float>& lightness, Inside inside) {
  const float lowest = lightness.minCoeff();
  const float highest = lightness.maxCoeff();
  if (lowest == highest)
    return ((highest > 0) != (inside == Inside::kDark)) *
           Grid<float>::Ones(lightness.rows(), lightness.cols());
  return inside == Inside::kDark ? Grid<float>(highest - lightness)
                                 : Grid<float>(lightness - lowest);
}

bool fills_the_rim(const Grid<float>& levels) {
  const float half = full_level(levels) / 2;
  const auto is_in = [&](const auto& side) { return (side >= half).all(); };
  return is_in(levels.topRows(1)) && is_in(levels.bottomRows(1)) && is_in(levels.leftCols(1)) &&
         is_in(levels.rightCols(1)) && !is_in(levels);
}

Tracing trace_png(const std::string& path, const Png& png, const Layout& layout, Inside inside) {
  Grid<float> lightness(png.rows(), png.cols());
  Grid<float> opacity(png.rows(), png.cols());
  bool grey = !png.has_palette();
  for (Index k = 0; k < lightness.size(); ++k) {
    const auto [red, green, blue, alpha] = png.colour(k);
    lightness(k) = 0.3F * red + 0.59F * green + 0.11F * blue;
    opacity(k) = alpha;
    grey = grey && red == green && red == blue;
  }
  if (inside == Inside::kUnsaid && opacity.minCoeff() == 0)
    return trace_levels(path, opacity, layout);
  // Whole numbers, so that small labels are known for what they are.
  for (Index k = 0; grey && k < lightness.size(); ++k)
    lightness(k) = static_cast<float>(png.number(k));
  const Grid<float> levels = levels_of(lightness, inside) * opacity;
  if (inside == Inside::kUnsaid && fills_the_rim(levels)) {
    throw Failure(
        R"({} is light all around its edge, so it could be a dark shape or a light plate with holes; )"
        R"(say which in a JSON file, as in {{"mask": {:?}, "inside": "dark"}})",
        path, std::filesystem::path(path).filename().string());
  }
  return trace_levels(path, levels, layout);
}

Tracing trace_table(const Table& table, const Layout& layout, Inside inside) {
  const Grid<float> numbers = image_in(table);
  if (numbers.minCoeff() < 0) {
    throw Failure("{} is not a mask: it holds {}; give 0 outside, and a positive number inside",
                  table.path, numbers.minCoeff());
  }
  return trace_levels(table.path, inside == Inside::kDark ? levels_of(numbers, inside) : numbers,
                      layout);
}

}  // namespace

Grid<float> image_in(const Table& table) {
  require_few_pixels(table.path, table.numbers.rows(), table.numbers.cols());
  const Matrix all = table.with_gaps(table.data_columns());
  const Index edge = has_numbered_edges(all) ? 1 : 0;
  const auto numbers = all.bottomRightCorner(all.rows() - edge, all.cols() - edge);
  if (numbers.size() == 0) throw Failure("{} holds no numbers", table.path);
  return numbers.array().isNaN().select(0, numbers.array().min(1e30).max(-1e30)).cast<float>();
}

std::optional<Tracing> read_mask_file(const Folder& folder, const std::string& path) {
  if (extension_of(path) == "png")
    return trace_png(path, Png(path, folder.bytes(path)), {}, Inside::kUnsaid);
  const Table table = read_table(folder, path);
  const Index side = std::min(table.numbers.rows(), std::ssize(table.data_columns()));
  // A title above the numbers names one column at most.
  const auto named =
      std::ranges::count_if(table.names, [](const auto& name) { return !name.empty(); });
  if (named > 1 || side < kShortestSide) return std::nullopt;
  return trace_table(table, {}, Inside::kUnsaid);
}

std::optional<Tracing> read_mask(const Folder& folder, const JsonNode& node,
                                 std::vector<std::string_view> other_keys) {
  if (node.is_text()) return read_mask_file(folder, node.path());
  const std::optional<JsonNode> image = node.is_object() ? node.find("mask") : std::nullopt;
  if (!image) return std::nullopt;
  other_keys.insert(other_keys.end(), {"mask", "inside"});
  const Layout layout = Layout::read(node, other_keys);
  if (!image->is_text() || extension_of(image->path()) != "png")
    return trace_table(read_table(folder, *image, {"mask"}), layout, read_inside(node));
  const std::string path = image->path();
  return trace_png(path, Png(path, folder.bytes(path)), layout, read_inside(node));
}

}  // namespace dtn::formats

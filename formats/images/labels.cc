#include "formats/images/labels.h"

#include <absl/strings/numbers.h>

#include <map>

#include "formats/conductivity.h"
#include "formats/images/mask.h"
#include "formats/images/organs.h"
#include "formats/images/png.h"
#include "formats/number.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

// Labels of one conductivity are one material, and have no curve between them.
struct Legend {
  std::map<float, int> materials;  // By label. That of a colour is 0xRRGGBB.
  std::vector<v1::Complex> conductivities;
  bool by_colour = false;
};

float label_called(const JsonNode& values, const std::string& key, bool by_colour) {
  int rgb = 0;
  if (by_colour && key.size() == 7 && key[0] == '#' && absl::SimpleHexAtoi(key.substr(1), &rgb))
    return static_cast<float>(rgb);
  const std::optional<double> number = parse_number(key);
  if (!by_colour && number && std::abs(*number) < 0x1p24) return static_cast<float>(*number);
  throw values.failure(fmt::format(
      R"({} is no label; give all as numbers such as "2", or all as colours such as "#ff8000")",
      excerpt(key)));
}

Legend read_legend(const JsonNode& values) {
  Legend legend;
  const std::vector<std::string> keys = values.keys();
  legend.by_colour = !keys.empty() && keys.front().starts_with('#');
  std::map<std::string, int> known;
  for (const std::string& key : keys) {
    const v1::Complex value = read_complex(values.at(key));
    const auto [found, is_new] = known.emplace(value.SerializeAsString(), known.size());
    if (is_new) legend.conductivities.push_back(value);
    if (!legend.materials.emplace(label_called(values, key, legend.by_colour), found->second)
             .second)
      throw values.failure(fmt::format("the label {} is given twice", excerpt(key)));
  }
  return legend;
}

// What is transparent has the label 0.
Grid<float> labels_in(const std::string& path, const Png& png, bool by_colour) {
  Grid<float> labels(png.rows(), png.cols());
  for (Index k = 0; k < labels.size(); ++k) {
    const auto [red, green, blue, opacity] = png.colour(k);
    const auto byte = [](float share) { return std::round(255 * share); };
    const float rgb = (byte(red) * 256 + byte(green)) * 256 + byte(blue);
    labels(k) = opacity == 0 ? 0 : by_colour ? rgb : static_cast<float>(png.number(k));
    if (by_colour || opacity == 0 || png.has_palette() || (red == green && red == blue)) continue;
    throw Failure(R"({} is in colour; give its labels as colours, such as "#{:06x}")", path,
                  static_cast<int>(rgb));
  }
  return labels;
}

std::pair<std::string, Grid<float>> read_label_image(const Folder& folder, const JsonNode& image,
                                                     bool by_colour) {
  if (image.is_text() && extension_of(image.path()) == "png") {
    const std::string path = image.path();
    return {path, labels_in(path, Png(path, folder.bytes(path)), by_colour)};
  }
  if (by_colour) throw image.failure("only a PNG file has colours; give the labels as numbers");
  const Table table = read_table(folder, image, {"labels"});
  return {table.path, image_in(table)};
}

Grid<int> materials_of(const Grid<float>& labels, const Legend& legend, const JsonNode& values,
                       bool has_outline) {
  Grid<int> materials(labels.rows(), labels.cols());
  for (Index k = 0; k < labels.size(); ++k) {
    const auto found = legend.materials.find(labels(k));
    materials(k) = found == legend.materials.end() ? kOutside : found->second;
    if (materials(k) != kOutside || (labels(k) == 0 && !has_outline)) continue;
    throw values.failure(
        fmt::format(R"(the label "{}", at row {}, column {}, has no conductivity{})",
                    legend.by_colour ? fmt::format("#{:06x}", static_cast<int>(labels(k)))
                                     : fmt::format("{}", labels(k)),
                    k / labels.cols(), k % labels.cols(),
                    labels(k) == 0 ? R"(; beside "outer", it needs that of the background)" : ""));
  }
  return materials;
}

}  // namespace

v1::Shape read_labels(const Folder& folder, const JsonNode& node, bool has_outline,
                      v1::Medium& medium) {
  const Layout layout = Layout::read(node, {"labels", "values"});
  const Legend legend = read_legend(node.at("values"));
  const auto [path, labels] = read_label_image(folder, node.at("labels"), legend.by_colour);
  const Grid<int> materials = materials_of(labels, legend, node.at("values"), has_outline);

  const Tracing whole(path, materials.min(0), layout);
  const int body = whole.body();
  const Tracing parts(path, materials, layout);
  const Painting painting = paint(parts, contours_of(Patch(whole.regions(), body)).front());
  *medium.mutable_conductivity() = legend.conductivities[painting.background];
  for (const auto& [material, outline] : painting.organs) {
    v1::Inclusion& inclusion = *medium.mutable_inclusions()->add_list();
    *inclusion.mutable_curve() = parts.curve(outline);
    *inclusion.mutable_conductivity() = legend.conductivities[material];
  }
  return whole.shape(body);
}

}  // namespace dtn::formats

#include "formats/setup_file.h"

#include <absl/strings/ascii.h>

#include "formats/conductivity.h"
#include "formats/eidors_model.h"
#include "formats/images/labels.h"
#include "formats/shape_file.h"
#include "formats/table_file.h"

namespace dtn::formats {
namespace {

bool is_clockwise(const JsonNode& node) {
  std::string word = absl::AsciiStrToLower(node.text());
  std::erase_if(word, [](char c) { return !absl::ascii_isalpha(c); });
  if (word == "clockwise" || word == "cw") return true;
  if (word == "counterclockwise" || word == "anticlockwise" || word == "ccw") return false;
  throw node.failure(R"(the direction is "clockwise" or "counterclockwise")");
}

// Of an electrode, or of those in a ring.
template <typename Message>
void read_sizes(const JsonNode& node, int axes, Message& sized) {
  const auto size = [&](std::string_view key) {
    const std::optional<JsonNode> given = node.find(key);
    return given ? given->number() : 0;
  };
  for (const char* key : {"height", "heights", "radius"}) {
    if (axes == 3 || !node.find(key)) continue;
    throw node.at(key).failure(
        R"(this is for a solid; give the setup a "height", or the electrodes only a "width")");
  }
  sized.set_width(size("width"));
  sized.set_height(size("height"));
  sized.set_radius(size("radius"));
}

void read_rings(const JsonNode& node, int axes, v1::RegisterSetupRequest::EvenElectrodes& even) {
  node.allow_keys(
      {"count", "width", "first", "direction", "centers", "heights", "height", "radius"});
  const double count = node.at("count").number();
  if (count != std::floor(count) || std::abs(count) > 1e9)
    throw node.at("count").failure("expected a whole number");
  even.set_count(static_cast<int>(count));
  read_sizes(node, axes, even);
  if (const auto heights = node.find("heights")) {
    for (const JsonNode& z : heights->is_list() ? heights->items() : std::vector{*heights})
      even.add_heights(z.number());
  }
  if (const auto first = node.find("first"))
    *even.mutable_first() = read_point(*first, first->items().size() == 2 ? 2 : axes);
  if (const auto direction = node.find("direction")) even.set_clockwise(is_clockwise(*direction));
}

void read_electrodes(const JsonNode& node, ShapeReader& reader, v1::RegisterSetupRequest& request) {
  const bool solid =
      request.has_shape() ? is_solid(request.shape()) : request.medium().mesh().has_tetrahedra();
  const int axes = solid ? 3 : 2;
  if (node.is_list()) {
    for (const JsonNode& item : node.items()) {
      item.allow_keys({"center", "width", "height", "radius"});
      v1::Electrode& electrode = *request.add_electrodes();
      read_sizes(item, axes, electrode);
      *electrode.mutable_center() = read_point(item.at("center"), axes);
    }
  } else if (const auto centers = node.find("centers")) {
    node.allow_keys({"centers", "width", "height", "radius"});
    v1::Electrode sized;
    read_sizes(node, axes, sized);
    for (const v1::Point& center : reader.points(*centers, axes))
      *(*request.add_electrodes() = sized).mutable_center() = center;
  } else {
    read_rings(node, axes, *request.mutable_even_electrodes());
  }
}

std::int64_t electrode_count(const v1::RegisterSetupRequest& request) {
  const auto& even = request.even_electrodes();
  return request.electrodes_size() + std::int64_t{even.count()} * std::max(even.heights_size(), 1);
}

void read_inclusion(const JsonNode& node, ShapeReader& reader, v1::Medium::Inclusions& inclusions) {
  const int first = inclusions.list_size();
  if (std::optional<v1::Surface> surface = reader.surface(node, {"conductivity"})) {
    *inclusions.add_list()->mutable_surface() = std::move(*surface);
  } else {
    for (const v1::Curve& curve : reader.curves(node, {"conductivity"}))
      *inclusions.add_list()->mutable_curve() = curve;
  }
  for (int k = first; k < inclusions.list_size(); ++k)
    *inclusions.mutable_list(k)->mutable_conductivity() = read_complex(node.at("conductivity"));
}

// Without "outer", a label image or a mesh of conductivities is the body.
void read_body(const Folder& folder, const JsonNode& root, const LengthUnit& unit,
               ShapeReader& reader, v1::RegisterSetupRequest& request) {
  v1::Medium& medium = *request.mutable_medium();
  const bool has_outline = root.find("outer") || root.find("holes");
  const std::optional<JsonNode> node = root.find("conductivity");
  if (node && node->is_object() && node->find("labels")) {
    *request.mutable_shape() = read_labels(folder, *node, has_outline, medium);
    if (const auto height = root.find("height"))
      request.mutable_shape()->set_height(height->number());
    if (!has_outline) return;
  } else if (node) {
    read_conductivity(folder, *node, unit, medium);
  }
  if (!medium.has_mesh() || has_outline || root.find("height"))
    *request.mutable_shape() = reader.shape(root);
}

// Two numbers are one complex impedance, unless there are two electrodes.
void read_impedances(const JsonNode& node, std::int64_t electrodes, v1::Medium& medium) {
  const bool each =
      node.is_list() && (node.items().size() != 2 || electrodes == 2 || node.items()[0].is_list());
  for (const JsonNode& item : each ? node.items() : std::vector{node})
    *medium.add_contact_impedances() = read_complex(item);
}

void read_units(const JsonNode& node, v1::Units& units) {
  node.allow_keys({"length", "current", "voltage"});
  if (const auto unit = node.find("length")) units.set_length(unit->text());
  if (const auto unit = node.find("current")) units.set_current(unit->text());
  if (const auto unit = node.find("voltage")) units.set_voltage(unit->text());
}

}  // namespace

v1::RegisterSetupRequest read_setup_file(const Folder& folder, const std::string& path,
                                         bool smooth) {
  if (extension_of(split_argument(path).first) == "mat") return read_eidors_model(folder, path);
  const JsonNode root = JsonNode::read(folder, path);
  root.allow_keys({"outer", "holes", "height", "electrodes", "contact_impedance", "conductivity",
                   "inclusions", "thickness", "units"});
  v1::RegisterSetupRequest request;
  if (const auto node = root.find("units")) read_units(*node, *request.mutable_units());
  const LengthUnit unit(request.units().length());
  v1::Medium& medium = *request.mutable_medium();
  ShapeReader reader(folder, smooth, unit);
  read_body(folder, root, unit, reader, request);
  if (const auto node = root.find("electrodes")) read_electrodes(*node, reader, request);
  if (const auto node = root.find("contact_impedance"))
    read_impedances(*node, electrode_count(request), medium);
  if (const auto node = root.find("inclusions")) {
    for (const JsonNode& item : node->items())
      read_inclusion(item, reader, *medium.mutable_inclusions());
  }
  if (const auto node = root.find("thickness")) request.set_thickness(node->number());
  return request;
}

}  // namespace dtn::formats

#include "formats/setup_file.h"

#include <absl/strings/ascii.h>

#include "formats/conductivity.h"
#include "formats/eidors_model.h"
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

double width_in(const JsonNode& node) {
  const std::optional<JsonNode> width = node.find("width");
  return width ? width->number() : 0;
}

void read_electrodes(const JsonNode& node, ShapeReader& reader, v1::RegisterSetupRequest& request) {
  const auto add = [&](const v1::Point& center, const JsonNode& owner) {
    v1::Electrode& electrode = *request.add_electrodes();
    *electrode.mutable_center() = center;
    electrode.set_width(width_in(owner));
  };
  if (node.is_list()) {
    for (const JsonNode& item : node.items()) {
      item.allow_keys({"center", "width"});
      add(read_point(item.at("center")), item);
    }
  } else if (const auto centers = node.find("centers")) {
    node.allow_keys({"centers", "width"});
    for (const v1::Point& center : reader.points(*centers)) add(center, node);
  } else {
    node.allow_keys({"count", "width", "first", "direction", "centers"});
    const double count = node.at("count").number();
    if (count != std::floor(count) || std::abs(count) > 1e9)
      throw node.at("count").failure("expected a whole number");
    auto& even = *request.mutable_even_electrodes();
    even.set_count(static_cast<int>(count));
    even.set_width(width_in(node));
    if (const auto first = node.find("first")) *even.mutable_first() = read_point(*first);
    if (const auto direction = node.find("direction")) even.set_clockwise(is_clockwise(*direction));
  }
}

// Two numbers are one complex impedance, unless there are two electrodes.
void read_impedances(const JsonNode& node, int electrodes, v1::Medium& medium) {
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
  root.allow_keys({"outer", "holes", "electrodes", "contact_impedance", "conductivity",
                   "inclusions", "thickness", "units"});
  v1::RegisterSetupRequest request;
  if (const auto node = root.find("units")) read_units(*node, *request.mutable_units());
  const LengthUnit unit(request.units().length());
  v1::Medium& medium = *request.mutable_medium();
  if (const auto node = root.find("conductivity")) read_conductivity(folder, *node, unit, medium);
  ShapeReader reader(folder, smooth, unit);
  if (!medium.has_mesh() || root.find("outer") || root.find("holes"))
    *request.mutable_shape() = reader.shape(root);
  if (const auto node = root.find("electrodes")) read_electrodes(*node, reader, request);
  if (const auto node = root.find("contact_impedance")) {
    read_impedances(*node, std::max(request.electrodes_size(), request.even_electrodes().count()),
                    medium);
  }
  if (const auto node = root.find("inclusions")) {
    for (const JsonNode& item : node->items()) {
      v1::Inclusion& inclusion = *medium.mutable_inclusions()->add_list();
      *inclusion.mutable_curve() = reader.curve(item, {"conductivity"});
      *inclusion.mutable_conductivity() = read_complex(item.at("conductivity"));
    }
  }
  if (const auto node = root.find("thickness")) request.set_thickness(node->number());
  return request;
}

}  // namespace dtn::formats

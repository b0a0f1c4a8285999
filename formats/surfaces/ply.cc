// Only the vertices' coordinates and the faces' corners count.

#include <cmath>
#include <map>
#include <utility>

#include "formats/binary.h"
#include "formats/line_reader.h"
#include "formats/number.h"
#include "formats/surfaces/faces.h"

namespace dtn::formats {
namespace {

class PlyReader {
 public:
  PlyReader(const std::string& path, std::string_view bytes)
      : path_(path), lines_(path, bytes, "a PLY file") {}

  Faces run() && {
    read_header();
    bytes_ = lines_.rest();
    for (const Element& element : elements_) {
      for (std::size_t k = 0; k < element.count && !element.properties.empty(); ++k)
        read_item(element);
    }
    return std::move(faces_);
  }

 private:
  struct Property {
    std::string_view name;
    NumberType type;
    std::optional<NumberType> length;  // For a list.
  };
  struct Element {
    std::string_view name;
    std::size_t count = 0;
    std::vector<Property> properties;
  };

  NumberType type_called(std::string_view name) const {
    static const std::map<std::string_view, std::string_view> codes{
        {"char", "i1"},   {"uchar", "u1"},   {"short", "i2"},  {"ushort", "u2"}, {"int", "i4"},
        {"uint", "u4"},   {"float", "f4"},   {"double", "f8"}, {"int8", "i1"},   {"uint8", "u1"},
        {"int16", "i2"},  {"uint16", "u2"},  {"int32", "i4"},  {"uint32", "u4"}, {"int64", "i8"},
        {"uint64", "u8"}, {"float32", "f4"}, {"float64", "f8"}};
    if (!codes.contains(name)) throw lines_.failure("PLY has no type " + excerpt(name));
    return number_type(codes.at(name)).value();
  }

  std::size_t as_count(double number) const {
    if (number >= 0 && number < 1e10 && number == std::floor(number))
      return static_cast<std::size_t>(number);
    throw Failure("{} is damaged: it has {} for a count", path_, number);
  }

  void read_format(std::string_view format) {
    big_endian_ = format == "binary_big_endian";
    binary_ = big_endian_ || format == "binary_little_endian";
    if (!binary_ && format != "ascii") throw lines_.unexpected("one of PLY's three formats");
  }

  void read_header() {
    if (!is_word(lines_.words()[0], "ply")) throw lines_.unexpected("\"ply\"");
    for (auto words = lines_.words(); words[0] != "end_header"; words = lines_.words()) {
      const bool property = words[0] == "property" && !elements_.empty();
      if (words[0] == "format" && words.size() == 3) {
        read_format(words[1]);
      } else if (words[0] == "element" && words.size() == 3) {
        elements_.push_back({words[1], as_count(lines_.number(words[2]))});
      } else if (property && words.size() == 3) {
        elements_.back().properties.push_back({words[2], type_called(words[1])});
      } else if (property && words.size() == 5 && words[1] == "list") {
        elements_.back().properties.push_back(
            {words[4], type_called(words[3]), type_called(words[2])});
      } else if (words[0] != "comment" && words[0] != "obj_info") {
        throw lines_.unexpected("a line of PLY's header");
      }
    }
  }

  // Normals that nobody needs may be NaN.
  double next(const NumberType& type) {
    if (!binary_) {
      if (used_ == words_.size()) throw lines_.unexpected("more numbers");
      const std::optional<double> number = parse_number(words_[used_++]);
      if (!number) throw lines_.unexpected("numbers");
      return *number;
    }
    if (bytes_.size() < type.size) throw lines_.cut_short();
    const double number = type.read(&bytes_.front(), big_endian_);
    bytes_.remove_prefix(type.size);
    return number;
  }

  void read_list(const Property& list, bool corners) {
    const std::size_t length = as_count(next(list.length.value()));
    for (std::size_t k = 0; k < length; ++k) {
      const double number = next(list.type);
      if (corners) faces_.corners.push_back(number);
    }
    if (corners) faces_.sizes.push_back(length);
  }

  void read_item(const Element& element) {
    if (!binary_) words_ = lines_.words();
    used_ = 0;
    Eigen::Vector3d point = Eigen::Vector3d::Constant(NAN);
    for (const Property& property : element.properties) {
      const std::string_view name = property.name;
      if (property.length) {
        read_list(property, element.name == "face" && name.starts_with("vertex_ind"));
        continue;
      }
      const double number = next(property.type);
      if (name == "x" || name == "y" || name == "z") point[name[0] - 'x'] = number;
    }
    if (used_ < words_.size()) throw lines_.unexpected(fmt::format("only {} numbers", used_));
    if (element.name != "vertex") return;
    if (!point.allFinite())
      throw Failure("{}: vertex {} has no finite x, y and z", path_, faces_.coordinates.size() / 3);
    faces_.coordinates.insert(faces_.coordinates.end(), point.begin(), point.end());
  }

  const std::string& path_;
  LineReader lines_;
  bool binary_ = false;
  bool big_endian_ = false;
  std::vector<Element> elements_;
  // What is left of a binary file, or the line in hand of a text.
  std::string_view bytes_;
  LineReader::Words words_;
  std::size_t used_ = 0;
  Faces faces_;
};

}  // namespace

Faces parse_ply(const std::string& path, std::string_view bytes) {
  return PlyReader(path, bytes).run();
}

}  // namespace dtn::formats

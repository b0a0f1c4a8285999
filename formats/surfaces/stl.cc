// Normals are left aside, since many programs write none.

#include <cmath>
#include <cstdint>
#include <map>
#include <utility>

#include "formats/binary.h"
#include "formats/line_reader.h"
#include "formats/surfaces/faces.h"

namespace dtn::formats {
namespace {

constexpr std::size_t kStlHeaderBytes = 84;
constexpr std::size_t kFacetBytes = 50;

// The format repeats a node for each facet at it, which would make requests three times as long.
class Facets {
 public:
  void add_corner(const std::array<double, 3>& point) {
    const auto [entry, is_new] = numbers_.try_emplace(point, numbers_.size() + 1);
    if (is_new) faces_.coordinates.insert(faces_.coordinates.end(), point.begin(), point.end());
    faces_.corners.push_back(static_cast<double>(entry->second));
    ++open_corners_;
  }
  void end_facet() { faces_.sizes.push_back(std::exchange(open_corners_, 0)); }
  bool within_facet() const { return open_corners_ > 0; }
  Faces finish() && { return std::move(faces_); }

 private:
  Faces faces_{.first = 1};
  std::map<std::array<double, 3>, std::size_t> numbers_;
  std::size_t open_corners_ = 0;
};

Faces parse_binary_stl(const std::string& path, std::string_view bytes) {
  if (bytes.size() < kStlHeaderBytes) throw Failure("{} is cut short, or is not an STL file", path);
  const auto count = static_cast<std::size_t>(decode<std::uint32_t>(&bytes[kStlHeaderBytes - 4]));
  if (const std::size_t held = (bytes.size() - kStlHeaderBytes) / kFacetBytes; held != count) {
    throw Failure(
        "{} is cut short or damaged: as a binary STL file it states {} facets, and has {}", path,
        count, held);
  }
  Facets facets;
  for (std::size_t k = 0; k < count; ++k) {
    const char* next = &bytes[kStlHeaderBytes + k * kFacetBytes + 3 * sizeof(float)];
    for (int corner = 0; corner < 3; ++corner) {
      std::array<double, 3> point{};
      for (double& coordinate : point) {
        coordinate = decode<float>(std::exchange(next, next + sizeof(float)));
        if (!std::isfinite(coordinate))
          throw Failure("{}: facet {} has a corner that is not finite", path, k + 1);
      }
      facets.add_corner(point);
    }
    facets.end_facet();
  }
  return std::move(facets).finish();
}

Faces parse_ascii_stl(const std::string& path, std::string_view text) {
  LineReader lines(path, text, "an STL file");
  Facets facets;
  for (bool ended = false; !ended || !lines.at_end();) {
    const LineReader::Words words = lines.words();
    const auto is = [&](std::string_view keyword) { return is_word(words[0], keyword); };
    ended = is("endsolid") || (is("end") && words.size() > 1 && is_word(words[1], "solid"));
    if (is("vertex")) {
      if (words.size() != 4) throw lines.unexpected("a vertex with three numbers");
      facets.add_corner({lines.number(words[1]), lines.number(words[2]), lines.number(words[3])});
    } else if (is("endloop")) {
      facets.end_facet();
    } else if (facets.within_facet()) {
      throw lines.unexpected("vertex or endloop");
    } else if (!ended && !is("solid") && !is("facet") && !is("outer") && !is("endfacet") &&
               !is("color")) {
      throw lines.unexpected("one of STL's keywords");
    }
  }
  return std::move(facets).finish();
}

}  // namespace

// A binary file may start with "solid" too, but its count of facets has a zero byte.
Faces parse_stl(const std::string& path, std::string_view bytes) {
  const bool binary = bytes.substr(0, kStlHeaderBytes).find('\0') != std::string_view::npos;
  return binary ? parse_binary_stl(path, bytes) : parse_ascii_stl(path, bytes);
}

}  // namespace dtn::formats

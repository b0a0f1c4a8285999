#include "formats/gmsh.h"

#include <algorithm>
#include <array>

#include "formats/line_reader.h"

namespace dtn::formats {
namespace {

// Gmsh's numbers for them, from the first order up. An element's corners come first.
constexpr std::array kTriangleTypes{2, 9, 20, 21, 22, 23, 24, 25, 42, 43, 44, 45, 46};
constexpr std::array kTetrahedronTypes{4, 11, 29, 137, 30, 32, 31, 33, 71, 72, 73, 74, 75};
constexpr std::array kPointAndLineTypes{15, 1, 8, 26, 27, 28, 62, 63, 64, 65, 66};

class GmshReader {
 public:
  GmshReader(const std::string& path, std::string_view text)
      : path_(path), lines_(path, text, "one of Gmsh's meshes") {}

  std::pair<Table, Table> run() {
    skip_to("$MeshFormat");
    const std::vector<double> format = lines_.numbers(2);
    const bool old = format[0] >= 2 && format[0] < 3;
    if (format[1] != 0 || (!old && format[0] != 4.1)) {
      throw Failure("{} is in Gmsh's {} format {}; save it as ASCII, in version 2 or 4.1", path_,
                    format[1] != 0 ? "binary" : "ASCII", format[0]);
    }
    skip_to("$Nodes");
    for (double left = lines_.numbers(1)[0]; left > 0; --left)
      old ? read_node() : read_node_block();
    skip_to("$Elements");
    for (double left = lines_.numbers(1)[0]; left > 0; --left)
      old ? read_element() : read_element_block();
    if (lines_.words()[0] != "$EndElements") throw lines_.failure("expected $EndElements");
    if (triangles_.empty() && tetrahedra_.empty())
      throw Failure("{} has no triangles or tetrahedra; mesh it, and keep them in a physical group",
                    path_);
    const auto rows_of = [&](const std::vector<double>& all, Index width) {
      return Matrix::Map(all.data(), std::ssize(all) / width, width);
    };
    return {{.path = path_, .names = {"x", "y", "z"}, .numbers = rows_of(coordinates_, 3)},
            {.path = path_,
             .numbers = tetrahedra_.empty() ? rows_of(triangles_, 3) : rows_of(tetrahedra_, 4)}};
  }

 private:
  void skip_to(std::string_view section) {
    while (lines_.words().back() != section) continue;
  }

  void add_tag(double tag) {
    if (!number_of_.try_emplace(tag, static_cast<double>(number_of_.size() + 1)).second)
      throw lines_.failure(fmt::format("node {} is given twice", tag));
  }

  void read_node() {
    const std::vector<double> row = lines_.numbers(4);
    add_tag(row[0]);
    coordinates_.insert(coordinates_.end(), {row[1], row[2], row[3]});
  }

  void read_node_block() {
    const double count = lines_.numbers(4)[3];
    for (double left = count; left > 0; --left) add_tag(lines_.numbers(1)[0]);
    for (double left = count; left > 0; --left) {
      const std::vector<double> row = lines_.numbers(3);
      coordinates_.insert(coordinates_.end(), {row[0], row[1], row[2]});
    }
  }

  // Its nodes follow the first `skipped` numbers.
  void add_element(double type, const std::vector<double>& row, double skipped) {
    if (std::ranges::count(kPointAndLineTypes, type) > 0) return;
    const bool solid = std::ranges::count(kTetrahedronTypes, type) > 0;
    if (!solid && std::ranges::count(kTriangleTypes, type) == 0)
      throw lines_.failure(fmt::format(
          "element {} has the type {}; only triangles and tetrahedra will do", row[0], type));
    const int corners = solid ? 4 : 3;
    if (skipped < 1 || skipped + corners > static_cast<double>(row.size()))
      throw lines_.failure(solid ? "a tetrahedron needs four nodes"
                                 : "a triangle needs three nodes");
    for (int k = 0; k < corners; ++k) {
      const double tag = row[static_cast<std::size_t>(skipped) + k];
      if (!number_of_.contains(tag)) throw lines_.failure(fmt::format("there is no node {}", tag));
      (solid ? tetrahedra_ : triangles_).push_back(number_of_.at(tag));
    }
  }

  void read_element() {
    const std::vector<double> row = lines_.numbers(4);
    add_element(row[1], row, 3 + row[2]);
  }

  void read_element_block() {
    const std::vector<double> block = lines_.numbers(4);
    for (double left = block[3]; left > 0; --left) add_element(block[2], lines_.numbers(2), 1);
  }

  const std::string& path_;
  LineReader lines_;
  std::map<double, double> number_of_;  // By the node's tag.
  std::vector<double> coordinates_;
  std::vector<double> triangles_;
  std::vector<double> tetrahedra_;
};

}  // namespace

std::pair<Table, Table> parse_gmsh(const std::string& path, std::string_view text) {
  return GmshReader(path, text).run();
}

}  // namespace dtn::formats

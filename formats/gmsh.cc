#include "formats/gmsh.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/failure.h"

namespace dtn::formats {
namespace {

// Gmsh's numbers for them, from the first order up. A triangle's corners come first.
constexpr std::array kTriangleTypes{2, 9, 21, 23, 25};
constexpr std::array kPointAndLineTypes{15, 1, 8, 26, 27, 28};

class GmshReader {
 public:
  GmshReader(const std::string& path, std::string_view text) : path_(path), rest_(text) {}

  std::pair<Table, Table> run() {
    skip_to("$MeshFormat");
    const std::vector<double> format = numbers(2);
    const bool old = format[0] >= 2 && format[0] < 3;
    if (format[1] != 0 || (!old && format[0] != 4.1)) {
      throw Failure("{} is in Gmsh's {} format {}; save it as ASCII, in version 2 or 4.1", path_,
                    format[1] != 0 ? "binary" : "ASCII", format[0]);
    }
    skip_to("$Nodes");
    for (double left = numbers(1)[0]; left > 0; --left) old ? read_node() : read_node_block();
    skip_to("$Elements");
    for (double left = numbers(1)[0]; left > 0; --left) old ? read_element() : read_element_block();
    if (next_line() != "$EndElements") throw failure("expected $EndElements");
    if (corners_.empty())
      throw Failure(
          "{} has no triangles; mesh it in two dimensions, and keep them in a physical group",
          path_);
    const auto rows_of = [&](const std::vector<double>& all) {
      return Matrix::Map(all.data(), std::ssize(all) / 3, 3);
    };
    return {{.path = path_, .names = {"x", "y", "z"}, .numbers = rows_of(coordinates_)},
            {.path = path_, .numbers = rows_of(corners_)}};
  }

 private:
  Failure failure(std::string_view what) const {
    return Failure("{}, line {}: {}", path_, line_, what);
  }

  std::string_view next_line() {
    std::string_view line;
    while (line.empty()) {
      if (rest_.empty()) throw Failure("{} is cut short, or is not one of Gmsh's meshes", path_);
      const std::size_t end = std::min(rest_.find('\n'), rest_.size() - 1);
      const std::string_view raw = rest_.substr(0, end + 1);
      const absl::string_view stripped = absl::StripAsciiWhitespace({raw.data(), raw.size()});
      line = {stripped.data(), stripped.size()};
      rest_.remove_prefix(end + 1);
      ++line_;
    }
    return line;
  }

  void skip_to(std::string_view section) {
    while (!next_line().ends_with(section)) continue;
  }

  std::vector<double> numbers(std::size_t least) {
    const std::string_view line = next_line();
    std::vector<double> found;
    for (const absl::string_view word : absl::StrSplit(absl::string_view(line.data(), line.size()),
                                                       absl::ByAnyChar(" \t"), absl::SkipEmpty())) {
      if (!absl::SimpleAtod(word, &found.emplace_back()) || !std::isfinite(found.back()))
        throw failure("expected numbers, but found " + excerpt(line));
    }
    if (found.size() < least) throw failure(fmt::format("expected at least {} numbers", least));
    return found;
  }

  void add_tag(double tag) {
    if (!number_of_.try_emplace(tag, static_cast<double>(number_of_.size() + 1)).second)
      throw failure(fmt::format("node {} is given twice", tag));
  }

  void read_node() {
    const std::vector<double> row = numbers(4);
    add_tag(row[0]);
    coordinates_.insert(coordinates_.end(), {row[1], row[2], row[3]});
  }

  void read_node_block() {
    const double count = numbers(4)[3];
    for (double left = count; left > 0; --left) add_tag(numbers(1)[0]);
    for (double left = count; left > 0; --left) {
      const std::vector<double> row = numbers(3);
      coordinates_.insert(coordinates_.end(), {row[0], row[1], row[2]});
    }
  }

  // Its nodes follow the first `skipped` numbers.
  void add_element(double type, const std::vector<double>& row, double skipped) {
    if (std::ranges::count(kPointAndLineTypes, type) > 0) return;
    if (std::ranges::count(kTriangleTypes, type) == 0)
      throw failure(
          fmt::format("element {} has the type {}; only triangles will do", row[0], type));
    if (skipped < 1 || skipped + 3 > static_cast<double>(row.size()))
      throw failure("a triangle needs three nodes");
    for (std::size_t k = 0; k < 3; ++k) {
      const double tag = row[static_cast<std::size_t>(skipped) + k];
      if (!number_of_.contains(tag)) throw failure(fmt::format("there is no node {}", tag));
      corners_.push_back(number_of_.at(tag));
    }
  }

  void read_element() {
    const std::vector<double> row = numbers(4);
    add_element(row[1], row, 3 + row[2]);
  }

  void read_element_block() {
    const std::vector<double> block = numbers(4);
    for (double left = block[3]; left > 0; --left) add_element(block[2], numbers(2), 1);
  }

  const std::string& path_;
  std::string_view rest_;
  int line_ = 0;
  std::map<double, double> number_of_;  // By the node's tag.
  std::vector<double> coordinates_;
  std::vector<double> corners_;
};

}  // namespace

std::pair<Table, Table> parse_gmsh(const std::string& path, std::string_view text) {
  return GmshReader(path, text).run();
}

}  // namespace dtn::formats

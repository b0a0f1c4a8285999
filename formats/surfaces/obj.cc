// Only vertices and faces count. Materials are never opened.

#include <algorithm>

#include "formats/line_reader.h"
#include "formats/surfaces/faces.h"

namespace dtn::formats {
namespace {

// Without any comment, and with the lines that a backslash joins to it.
LineReader::Words next_statement(LineReader& lines) {
  LineReader::Words all;
  for (bool continued = true; continued;) {
    const LineReader::Words words = lines.words();
    const auto comment =
        std::ranges::find_if(words, [](std::string_view word) { return word.starts_with('#'); });
    continued = comment == words.end() && words.back() == "\\";
    all.insert(all.end(), words.begin(), continued ? comment - 1 : comment);
  }
  return all;
}

}  // namespace

Faces parse_obj(const std::string& path, std::string_view text) {
  LineReader lines(path, text, "an OBJ file");
  Faces faces{.first = 1};
  for (double nodes = 0; !lines.at_end();) {
    const LineReader::Words words = next_statement(lines);
    if (words.empty()) continue;
    if (is_word(words[0], "v")) {
      if (words.size() < 4) throw lines.unexpected("a vertex with three numbers");
      for (const int axis : {1, 2, 3}) faces.coordinates.push_back(lines.number(words[axis]));
      ++nodes;
    } else if (is_word(words[0], "f")) {
      for (std::size_t k = 1; k < words.size(); ++k) {
        const double node = lines.number(words[k].substr(0, words[k].find('/')));
        faces.corners.push_back(node < 0 ? nodes + 1 + node : node);
      }
      faces.sizes.push_back(words.size() - 1);
    }
  }
  return faces;
}

}  // namespace dtn::formats

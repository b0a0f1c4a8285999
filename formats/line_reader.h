// Text with words between blanks, read line by line, so that every complaint can name its line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/failure.h"

namespace dtn::formats {

// Passes over blank lines and a byte-order mark, and takes any line ending. The text must outlive
// it.
class LineReader {
 public:
  using Words = std::vector<std::string_view>;

  // `format` completes "is cut short, or is not".
  LineReader(std::string path, std::string_view text, std::string_view format);

  bool at_end() const;
  // The next line's, of which there is at least one. Throws at the end.
  Words words();
  // Likewise, for a line of nothing but numbers.
  std::vector<double> numbers(std::size_t least);
  // Throws unless the word is a finite number.
  double number(std::string_view word) const;
  // All that follows the last line that was read.
  std::string_view rest() const { return rest_; }

  Failure failure(std::string_view what) const;
  // Quotes the line.
  Failure unexpected(std::string_view expected) const;
  Failure cut_short() const;

 private:
  std::string path_;
  std::string_view rest_;
  std::string_view format_;
  std::string_view line_;
  int line_number_ = 0;
};

// In any letter case.
bool is_word(std::string_view word, std::string_view keyword);

}  // namespace dtn::formats

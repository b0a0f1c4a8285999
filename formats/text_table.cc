#include "formats/text_table.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <csv.h>

#include <algorithm>
#include <span>

#include "formats/failure.h"
#include "formats/number.h"
#include "formats/units.h"

namespace dtn::formats {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr char kSpaces = ' ';
constexpr std::size_t kLongestName = 200;

using Cells = std::vector<std::string>;

struct Line {
  int number = 0;
  std::string text;
  bool comment = false;
};

// A spreadsheet's errors, such as #DIV/0!, start like comments but stand in rows of data.
bool is_comment(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  if (line.front() != '#') return line.front() == '%';
  const absl::string_view word = line.substr(1, line.find_first_of(",;| \t") - 1);
  return word.empty() || std::ranges::any_of(word, absl::ascii_islower) ||
         !(absl::ascii_isupper(word.front()) && word.size() > 1);
}

// Without blank lines, rows of empty cells and Markdown fences, and with digits and signs in ASCII.
std::vector<Line> lines_of(std::string_view text) {
  const std::string plain = absl::StrReplaceAll(std::string(text), {{"\r\n", "\n"},
                                                                    {"\r", "\n"},
                                                                    {"\uFEFF", ""},
                                                                    {"\u00A0", " "},
                                                                    {"\u202F", " "},
                                                                    {"\u2212", "-"},
                                                                    {"－", "-"},
                                                                    {"．", "."},
                                                                    {"０", "0"},
                                                                    {"１", "1"},
                                                                    {"２", "2"},
                                                                    {"３", "3"},
                                                                    {"４", "4"},
                                                                    {"５", "5"},
                                                                    {"６", "6"},
                                                                    {"７", "7"},
                                                                    {"８", "8"},
                                                                    {"９", "9"}});
  std::vector<Line> lines;
  for (int number = 1; const absl::string_view piece : absl::StrSplit(plain, '\n')) {
    if (piece.find_first_not_of(" \t\f\v,;\"") != absl::string_view::npos &&
        !absl::StartsWith(piece, "```")) {
      lines.push_back({.number = number, .text = std::string(piece), .comment = is_comment(piece)});
    }
    ++number;
  }
  return lines;
}

// A comma may be a decimal mark, so it separates cells only where nothing else does.
char delimiter_of(std::span<const Line> lines) {
  const auto last = std::find_if(lines.rbegin(), lines.rend(), [](const Line& line) {
    return !line.comment && std::ranges::any_of(line.text, absl::ascii_isdigit);
  });
  if (last == lines.rend()) return ',';
  const std::string text(absl::StripAsciiWhitespace(last->text));
  for (const char delimiter : {';', '|'}) {
    if (text.find(delimiter) != std::string::npos) return delimiter;
  }
  if (text.find('\t') != std::string::npos && text.find(",\t") == std::string::npos) return '\t';
  if (text.find(',') != std::string::npos) return ',';
  return text.find(' ') != std::string::npos ? kSpaces : ',';
}

bool is_remark(const std::string& cell) { return cell.starts_with('(') || cell.starts_with('['); }

Cells split(std::string_view text, char delimiter) {
  Cells cells;
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_set_delim(&parser, delimiter);
  const auto add = [](void* start, std::size_t size, void* list) {
    const absl::string_view cell(static_cast<const char*>(start), size);
    static_cast<Cells*>(list)->emplace_back(absl::StripAsciiWhitespace(cell));
  };
  csv_parse(&parser, text.data(), text.size(), add, nullptr, &cells);
  csv_fini(&parser, add, nullptr, &cells);
  csv_free(&parser);
  if (delimiter == kSpaces) std::erase(cells, "");
  return cells;
}

std::optional<double> cell_number(const std::string& cell) {
  constexpr std::array kBlanks{"", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None"};
  if (std::ranges::count(kBlanks, cell) > 0) return kMissing;
  return parse_number(absl::StrReplaceAll(plain_number(cell), {{",", "."}}));
}

std::ptrdiff_t count_numbers(const Cells& cells) {
  return std::ranges::count_if(cells,
                               [](auto& cell) { return !cell.empty() && cell_number(cell); });
}

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isdigit);
}

bool names_x(const Cells& cells) {
  return std::ranges::any_of(cells, [](auto& cell) { return is_called(cell, "x"); });
}

// Spaces part a name from its remark too, as in "x (mm) y (mm)".
Cells with_remarks_joined(const Cells& cells) {
  Cells names;
  for (const std::string& cell : cells) {
    if (is_remark(cell) && !names.empty() && !is_remark(names.back())) {
      names.back() += ' ' + cell;
    } else {
      names.push_back(cell);
    }
  }
  return names;
}

// Whether a row of text gives the units of the header above it, rather than being the header below
// a title.
bool holds_units(const Cells& cells, const Cells& above) {
  if (above.empty()) return false;
  const auto is_blank = [](const std::string& cell) { return words_of(cell).empty(); };
  const auto is_unit = [&](const std::string& cell) {
    return is_blank(cell) || is_remark(cell) || unit_called(cell);
  };
  if (names_x(cells) || names_x(above)) return !names_x(cells);
  return std::ranges::all_of(cells, is_unit) ||
         (std::any_of(cells.begin() + 1, cells.end(), is_blank) &&
          std::none_of(above.begin() + 1, above.end(), is_blank));
}

class Parser {
 public:
  Parser(const std::string& path, std::string_view text)
      : lines_(lines_of(text)), delimiter_(delimiter_of(lines_)), table_{.path = path} {}

  Table parse() && {
    std::span<const Line> body = take_header();
    const std::size_t width =
        table_.names.empty() ? cells_of(body.front()).size() : table_.names.size();
    table_.commas_may_be_decimal = delimiter_ == ',' && table_.names.empty() && width == 2;
    std::vector<double> numbers;
    for (const Line& line : body) {
      if (!line.comment) add_row(line, width, numbers);
    }
    check_decimal_marks();
    if (!table_.flaws.contains(0)) table_.row_names.clear();
    table_.numbers =
        Matrix::Map(numbers.data(), std::ssize(table_.lines), static_cast<Index>(width));
    drop_unused_columns();
    return std::move(table_);
  }

 private:
  Cells cells_of(const Line& line) const {
    const auto start = line.comment ? line.text.find_first_not_of("#% ") : 0;
    return split(std::string_view(line.text).substr(std::min(start, line.text.size())), delimiter_);
  }

  // The data start at the first row that is all numbers, or that is shaped like the last row and
  // has a number. Above them are titles, of which the last with the data's width is the header.
  std::span<const Line> take_header() {
    const auto last = std::find_if(lines_.rbegin(), lines_.rend(), [&](const Line& line) {
      return !line.comment && count_numbers(cells_of(line)) > 0;
    });
    if (last == lines_.rend()) throw Failure("{} holds no numbers", table_.path);
    const std::size_t width = cells_of(*last).size();
    auto first = lines_.begin();
    for (; first != std::prev(last.base()); ++first) {
      Cells cells = cells_of(*first);
      const std::ptrdiff_t numeric = count_numbers(cells);
      if (numeric == 0 && delimiter_ == kSpaces && cells.size() > width)
        cells = with_remarks_joined(cells);
      if (!first->comment && numeric > 0 &&
          (cells.size() == width || numeric == std::ssize(cells))) {
        if (numeric == std::ssize(cells) || !header_follows(first + 1)) break;
      } else if (numeric == 0 && cells.size() == width) {
        take_names(std::move(cells));
        continue;
      } else if (numeric == 0 && !first->comment && cells.size() > 1 && names_x(cells)) {
        throw Failure("{}, line {}: the header has {} columns, but the rows below have {}",
                      table_.path, first->number, cells.size(), width);
      }
      table_.caption += first->text + '\n';
    }
    return {first, lines_.end()};
  }

  void take_names(Cells cells) {
    if (!holds_units(cells, table_.names)) {
      table_.caption += fmt::format("{}\n", fmt::join(table_.names, " "));
      table_.names = std::move(cells);
      return;
    }
    for (std::size_t column = 0; const std::string& unit : cells) {
      std::string& name = table_.names[column++];
      if (!name.empty() && name.size() < kLongestName && !words_of(unit).empty())
        name += is_remark(unit) ? ' ' + unit : " (" + unit + ')';
    }
  }

  // Tells a title such as "Scan,2024" from a row of data with a label or a typing mistake.
  bool header_follows(std::vector<Line>::const_iterator line) {
    if (!table_.names.empty()) return false;
    for (; line != lines_.end() && line->number > text_line_; ++line) {
      const Cells cells = cells_of(*line);
      if (line->comment) continue;
      if (count_numbers(cells) == 0) {
        text_line_ = line->number;
        return true;
      }
      if (std::ranges::all_of(cells, [](auto& cell) { return cell_number(cell).has_value(); }))
        return false;
    }
    return line != lines_.end();
  }

  void add_row(const Line& line, std::size_t width, std::vector<double>& numbers) {
    Cells cells = cells_of(line);
    while (cells.size() > width && cells.back().empty()) cells.pop_back();
    if (cells.size() != width) {
      throw Failure("{}, line {}: {} has {} columns, where {} were expected", table_.path,
                    line.number, excerpt(line.text), cells.size(), width);
    }
    table_.lines.push_back(line.number);
    table_.row_names.push_back(cells.front());
    for (Index column = 0; const std::string& cell : cells) {
      const std::optional<double> number = cell_number(cell);
      numbers.push_back(number.value_or(kMissing));
      if (number) {
        note_decimal_mark(plain_number(cell), line.number);
      } else if (!table_.flaws.contains(column)) {
        table_.flaws.emplace(
            column, fmt::format("line {}: {} is not a number", line.number, excerpt(cell)));
      }
      ++column;
      if (!cell.empty()) filled_width_ = std::max(filled_width_, column);
    }
    table_.commas_may_be_decimal &=
        line.text.find_first_of(". ") == std::string::npos && is_digits(cells.back().substr(0, 1));
  }

  void note_decimal_mark(const std::string& cell, int line) {
    if (point_line_ == 0 && cell.find('.') != std::string::npos) point_line_ = line;
    const auto comma = cell.find(',');
    if (comma == std::string::npos) return;
    if (comma_line_ == 0) comma_line_ = line;
    const bool leading_zero = cell[cell.find_first_not_of("+-")] == '0';
    surely_decimal_ |= delimiter_ == ';' || leading_zero || cell.size() - comma != 4;
  }

  void check_decimal_marks() const {
    if (comma_line_ == 0 || (surely_decimal_ && point_line_ == 0)) return;
    throw Failure(
        "{}, line {}: a comma inside a number could mark decimals or thousands; write every number "
        "with a decimal point and no thousands separator",
        table_.path, comma_line_);
  }

  // A delimiter at the end of each row leaves a column with no name and no numbers.
  void drop_unused_columns() {
    Index width = table_.numbers.cols();
    while (width > filled_width_ && (table_.names.empty() || table_.names[width - 1].empty()))
      --width;
    table_.numbers.conservativeResize(Eigen::NoChange, width);
    if (!table_.names.empty()) table_.names.resize(width);
  }

  std::vector<Line> lines_;
  char delimiter_;
  Table table_;
  int text_line_ = 0;  // The last row of pure text that was found ahead.
  Index filled_width_ = 1;
  int point_line_ = 0;
  int comma_line_ = 0;
  bool surely_decimal_ = false;
};

}  // namespace

Table parse_text_table(const std::string& path, std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    throw Failure("{} is not UTF-8 text; save it as CSV in UTF-8", path);
  }
  return Parser(path, text).parse();
}

}  // namespace dtn::formats

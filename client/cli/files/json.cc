#include "client/cli/files/json.h"

#include <fmt/compile.h>

#include <nlohmann/json.hpp>
#include <span>

namespace dtn::cli {
namespace {

// Writes one part of an array, and holds one block of it at a time.
class ListWriter {
 public:
  ListWriter(const Output::Array& array, client::Matrix Rows::* part, std::ostream& to)
      : array_(array), part_(part), to_(to) {}

  void write() && {
    add(array_.shape);
    flush();
  }

 private:
  static constexpr std::size_t kBufferBytes = 1 << 16;

  void flush() {
    to_.write(text_.data(), static_cast<std::streamsize>(text_.size()));
    text_.clear();
  }

  void add_number() {
    while (next_ == block_.size()) {
      block_ = array_.block(blocks_read_++).*part_;
      next_ = 0;
    }
    const double number = block_.data()[next_++];
    const std::size_t start = text_.size();
    if (!std::isfinite(number)) return text_.append(std::string_view("null"));
    fmt::format_to(fmt::appender(text_), FMT_COMPILE("{}"), number);
    // So that readers take all of them for floating point.
    if (number == std::floor(number) && std::find(&text_[start], text_.end(), 'e') == text_.end())
      text_.append(std::string_view(".0"));
  }

  void add(std::span<const Eigen::Index> shape) {
    if (shape.empty()) return add_number();
    text_.push_back('[');
    for (Eigen::Index i = 0; i < shape.front(); ++i) {
      if (i > 0) text_.push_back(',');
      add(shape.subspan(1));
    }
    text_.push_back(']');
    if (text_.size() > kBufferBytes) flush();
  }

  const Output::Array& array_;
  client::Matrix Rows::* part_;
  std::ostream& to_;
  client::Matrix block_;
  std::size_t blocks_read_ = 0;
  Eigen::Index next_ = 0;
  fmt::memory_buffer text_;
};

}  // namespace

void write_json(const Output& output, std::ostream& to) {
  auto facts = nlohmann::ordered_json::parse(output.facts);
  for (const Output::Array& array : output.arrays) facts.erase(array.name);
  const std::string start = facts.dump();
  to << std::string_view(start).substr(0, start.size() - 1);
  const char* separator = facts.empty() ? "" : ",";
  for (const Output::Array& array : output.arrays) {
    to << std::exchange(separator, ",") << '"' << array.name << "\":";
    ListWriter(array, &Rows::real, to).write();
    if (!array.is_complex()) continue;
    to << ",\"" << array.name << "_imag\":";
    ListWriter(array, &Rows::imag, to).write();
  }
  to << "}\n";
}

}  // namespace dtn::cli

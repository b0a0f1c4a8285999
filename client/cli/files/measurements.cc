#include "client/cli/files/measurements.h"

#include <absl/strings/ascii.h>

#include "client/cli/failure.h"

namespace dtn::cli {
namespace {

// The first names of each list are those of public data sets, which have a column for each pattern.
std::vector<std::string> current_names() { return {"Inj", "Injref", "CurrentPattern", "currents"}; }
std::vector<std::string> measure_names() { return {"Mpat", "MeasPattern", "measurement_patterns"}; }
std::vector<std::string> frame_names() {
  return {"Uel", "Uelref", "measurements", "voltages", "values"};
}

bool has_public_name(const Table& table, const std::vector<std::string>& names) {
  const std::string name = split_argument(table.path).second;
  return std::ranges::count(names, name) > 0 && std::ranges::any_of(name, absl::ascii_isupper);
}

Matrix read_patterns(const std::string& argument, const std::vector<std::string>& names,
                     Index electrodes) {
  const Table table = read_table(argument, names);
  Matrix numbers = table.finite(table.data_columns());
  if (numbers.cols() == electrodes && !has_public_name(table, names)) return numbers;
  if (numbers.rows() == electrodes) return numbers.transpose();
  if (std::min(numbers.rows(), numbers.cols()) == 1 && numbers.size() % electrodes == 0) {
    return Matrix::Map(numbers.data(), numbers.size() / electrodes, electrodes);
  }
  throw Failure(
      "{} has {} rows and {} columns, but each pattern needs a number for each of {} electrodes",
      table.path, numbers.rows(), numbers.cols(), electrodes);
}

std::vector<Index> label_columns(const Table& table) {
  for (const auto& names :
       {std::array{"source", "sink", "plus", "minus"}, std::array{"a", "b", "m", "n"}}) {
    std::vector<Index> columns;
    for (const char* name : names) {
      if (const std::optional<Index> column = table.find(name)) columns.push_back(*column);
    }
    if (columns.size() == names.size()) return columns;
  }
  return {};
}

v1::Protocol quadruples_in(const Table& table) {
  const std::vector<Index> named = label_columns(table);
  if (named.empty() && !table.names.empty()) {
    throw Failure(
        "{} has a header, which must name the columns source, sink, plus and minus, or A, B, M and "
        "N",
        table.path);
  }
  v1::Protocol protocol;
  *protocol.mutable_quadruples() =
      client::to_message(table.finite(named.empty() ? table.data_columns() : named));
  if (const std::optional<Index> column = table.find("current")) {
    const Matrix currents = table.finite({*column});
    if (currents.minCoeff() != currents.maxCoeff())
      throw Failure("the currents in {} differ from row to row; give the patterns with --currents",
                    table.path);
    protocol.set_current(currents(0));
  }
  return protocol;
}

std::optional<Index> first_column(const Table& table,
                                  std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const std::optional<Index> column = table.find(name)) return column;
  }
  return std::nullopt;
}

// The real and imaginary parts, without any labels.
std::pair<Matrix, Matrix> values_in(Table table) {
  if (table.commas_may_be_decimal) {
    throw Failure(
        "{}, line {}: this could be two whole numbers, or one with a decimal comma; add a header, "
        "or write decimals with a point",
        table.path, table.lines.front());
  }
  const Matrix imag = std::exchange(table.imag, Matrix());
  const auto imag_column = first_column(table, {"value_imag", "imag", "im"});
  const auto real_column = std::ranges::count(table.names, "value") > 0
                               ? table.find("value")
                               : first_column(table, {"real", "re"});
  if (real_column)
    return {table.with_gaps({*real_column}),
            imag_column ? table.with_gaps({*imag_column}) : Matrix()};
  std::vector<Index> columns = table.data_columns();
  std::vector<Index> labels = label_columns(table);
  if (const auto current = table.find("current"); current && !labels.empty())
    labels.push_back(*current);
  std::erase_if(columns, [&](Index column) { return std::ranges::count(labels, column) > 0; });
  return {table.with_gaps(columns), imag};
}

}  // namespace

Matrix read_currents(const std::string& argument, Index electrodes) {
  return read_patterns(argument, current_names(), electrodes);
}

Matrix read_measurement_patterns(const std::string& argument, Index electrodes) {
  return read_patterns(argument, measure_names(), electrodes);
}

v1::Protocol read_quadruples(const std::string& argument) {
  return quadruples_in(read_table(argument));
}

std::optional<v1::Protocol> protocol_in(const std::string& argument, Index electrodes) {
  const std::string path = split_argument(argument).first;
  const std::vector<std::string> names = array_names(path);
  const auto has_one_of = [&](const std::vector<std::string>& wanted) {
    return std::ranges::find_first_of(names, wanted) != names.end();
  };
  v1::Protocol protocol;
  if (has_one_of(current_names())) {
    auto& matrices = *protocol.mutable_matrices();
    *matrices.mutable_currents() = client::to_message(read_currents(path, electrodes));
    if (has_one_of(measure_names()))
      *matrices.mutable_measurements() =
          client::to_message(read_measurement_patterns(path, electrodes));
    return protocol;
  }
  const Table table = read_table(argument, frame_names());
  const std::vector<Index> labels = label_columns(table);
  if (labels.empty() || table.with_gaps(labels).hasNaN()) return std::nullopt;
  protocol = quadruples_in(table);
  protocol.set_zero_based(table.finite(labels).minCoeff() == 0);
  return protocol;
}

v1::Frames read_frames(const std::string& argument, Index drives, Index measures) {
  const Table table = read_table(argument, frame_names());
  auto [real, imag] = values_in(table);
  const Index size = drives * measures;
  const bool by_columns = real.rows() == measures && real.cols() == drives &&
                          (drives != measures || has_public_name(table, frame_names()));
  if (real.cols() != size && (real.rows() == size || by_columns)) {
    real.transposeInPlace();
    imag.transposeInPlace();
  }
  if (real.cols() != size && real.size() != size) {
    throw Failure("{} has {} rows and {} columns, but a frame of this protocol has {} values",
                  table.path, real.rows(), real.cols(), size);
  }
  v1::Frames frames;
  *frames.mutable_values() = client::to_message(Matrix::Map(real.data(), real.size() / size, size));
  if (imag.size() > 0)
    *frames.mutable_values_imag() =
        client::to_message(Matrix::Map(imag.data(), imag.size() / size, size));
  return frames;
}

}  // namespace dtn::cli

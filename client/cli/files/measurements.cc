#include "client/cli/files/measurements.h"

#include <algorithm>
#include <array>

#include "client/cli/failure.h"
#include "client/cli/files/device_recording.h"
#include "client/cli/files/headings.h"
#include "client/cli/files/recording.h"
#include "dtn/matrix.h"

namespace dtn::cli {
namespace {

using formats::split_argument;
using Names = std::vector<std::string>;

Names current_names() { return {"Inj", "Injref", "CurrentPattern", "currents"}; }
Names measure_names() { return {"Mpat", "MeasPattern", "measurement_patterns"}; }
Names frame_names() { return {"Uel", "Uelref", "measurements", "voltages", "values"}; }

// Of the arrays with these names, any that differ leave the choice to the user.
Table read_one_of(const std::string& argument, const Names& usual) {
  Table table = read_table(disk(), argument, usual);
  if (!split_argument(argument).second.empty()) return table;
  Names present = array_names(disk(), argument);
  std::erase_if(present,
                [&](const std::string& name) { return std::ranges::count(usual, name) == 0; });
  const auto is_the_same = [&](const std::string& name) {
    const Matrix other = read_table(disk(), fmt::format("{}:{}", argument, name)).numbers;
    return std::ranges::equal(other.reshaped(), table.numbers.reshaped());
  };
  if (present.size() < 2 || std::ranges::all_of(present, is_the_same)) return table;
  throw Failure("{} holds the arrays {}; pick one, as in {}:NAME", argument,
                fmt::join(present, " and "), argument);
}

Matrix patterns_in(const Table& table, Index electrodes) {
  Matrix numbers = table.finite(table.data_columns());
  if (numbers.cols() == electrodes && !has_public_name(table)) return numbers;
  if (numbers.rows() == electrodes) return numbers.transpose();
  if (std::min(numbers.rows(), numbers.cols()) == 1 && numbers.size() % electrodes == 0) {
    return Matrix::Map(numbers.data(), numbers.size() / electrodes, electrodes);
  }
  throw Failure(
      "{} has {} rows and {} columns, but each pattern needs a number for each of {} electrodes",
      table.path, numbers.rows(), numbers.cols(), electrodes);
}

std::optional<double> the_only(const Matrix& currents) {
  if (currents.size() == 0 || currents(0) == 0 || !(currents.array() == currents(0)).all())
    return std::nullopt;
  return currents(0);
}

}  // namespace

Matrix read_currents(const std::string& argument, const v1::Setup& setup) {
  Table table = read_one_of(argument, current_names());
  const double amperes = formats::size_of(setup.units().current());
  for (Index column = 0; const Heading& heading : headings_of(table)) {
    if (heading.role == Role::kCurrent) table.numbers.col(column) *= heading.factor_to(amperes);
    ++column;
  }
  return patterns_in(table, setup.electrodes_size());
}

Matrix read_measurement_patterns(const std::string& argument, const v1::Setup& setup) {
  return patterns_in(read_one_of(argument, measure_names()), setup.electrodes_size());
}

v1::Protocol read_quadruples(const std::string& argument, const v1::Setup& setup) {
  const Table table = read_table(disk(), argument);
  const std::vector<Index> columns =
      table.names.empty() ? table.data_columns() : electrode_columns(table);
  if (columns.size() != 4) {
    throw Failure(
        "{} needs four columns, or a header that names source, sink, plus and minus, or A, B, M "
        "and N, "
        "and any current",
        table.path);
  }
  Matrix rows = table.finite(columns);
  const Matrix currents = currents_in(table, setup.units());
  if (currents.cols() > 1)
    throw Failure("{} has {} columns of currents", table.path, currents.cols());
  v1::Protocol protocol;
  if (const std::optional<double> current = the_only(currents)) {
    protocol.set_current(*current);
  } else if (currents.size() > 0) {
    table.finite(columns_with(headings_of(table), Role::kCurrent));
    rows.conservativeResize(Eigen::NoChange, 5);
    rows.col(4) = currents;
  }
  *protocol.mutable_quadruples() = client::to_message(rows);
  return protocol;
}

std::optional<v1::Protocol> protocol_in(const std::string& argument, const v1::Setup& setup) {
  if (is_device_file(argument)) {
    v1::Protocol own = DeviceRecording(argument).description().protocol();
    own.clear_si_units();
    if (own.has_current())
      own.set_current(own.current() / formats::size_of(setup.units().current()));
    return own;
  }
  const std::string path = split_argument(argument).first;
  const Names names = array_names(disk(), path);
  const auto has_one_of = [&](const Names& wanted) {
    return std::ranges::find_first_of(names, wanted) != names.end();
  };
  v1::Protocol protocol;
  if (has_one_of(current_names())) {
    auto& matrices = *protocol.mutable_matrices();
    *matrices.mutable_currents() = client::to_message(read_currents(path, setup));
    if (has_one_of(measure_names()))
      *matrices.mutable_measurements() = client::to_message(read_measurement_patterns(path, setup));
    return protocol;
  }
  const Table table = read_frame_table(argument);
  const std::vector<Index> columns = electrode_columns(table);
  if (columns.empty()) return std::nullopt;
  const Matrix electrodes = table.with_gaps(columns);
  if (electrodes.hasNaN()) return std::nullopt;
  *protocol.mutable_quadruples() = client::to_message(electrodes);
  protocol.set_zero_based(electrodes.minCoeff() == 0);
  if (const std::optional<double> current = the_only(currents_in(table, setup.units())))
    protocol.set_current(*current);
  return protocol;
}

Table read_frame_table(const std::string& argument) { return read_one_of(argument, frame_names()); }

bool has_public_name(const Table& table) {
  constexpr std::array kNames{"Inj",         "Injref", "CurrentPattern", "Mpat",
                              "MeasPattern", "Uel",    "Uelref"};
  return std::ranges::count(kNames, split_argument(table.path).second) > 0;
}

}  // namespace dtn::cli

// `eit frames`, which needs no server.

#include <nlohmann/json.hpp>

#include "client/cli/commands/answers.h"
#include "client/cli/commands/commands.h"
#include "client/cli/files/device_recording.h"
#include "client/cli/files/headings.h"
#include "client/cli/files/measurements.h"
#include "client/cli/files/recording.h"

namespace dtn::cli {
namespace {

constexpr std::int64_t kFramesInBlock = 256;

nlohmann::ordered_json spool_device(const std::string& path, Spool& spool) {
  const DeviceRecording file(path);
  const v1::Recording& recording = file.description();
  for (std::int64_t first = 0; first < recording.frame_count(); first += kFramesInBlock) {
    const v1::Frames frames =
        file.frames(first, std::min(kFramesInBlock, recording.frame_count() - first));
    spool.append(frames.values(), frames.values_imag());
  }
  nlohmann::ordered_json facts{{"device", recording.device()},
                               {"electrodes", recording.electrodes()},
                               {"protocol", "adjacent"},
                               {"magnitudes", recording.magnitudes()},
                               {"uncalibrated", recording.uncalibrated()}};
  if (recording.protocol().has_current()) facts["current"] = recording.protocol().current();
  if (recording.has_frame_rate()) facts["frame_rate"] = recording.frame_rate();
  return facts;
}

// With no protocol to go by, rows are frames unless the table itself says otherwise.
nlohmann::ordered_json spool_table(const std::string& argument, Spool& spool) {
  const Table table = read_frame_table(argument);
  Recording recording = recording_in(table, {});
  const bool in_columns =
      has_public_name(table) || recording.real.cols() == 1 || !electrode_columns(table).empty();
  for (Matrix* part : {&recording.real, &recording.imag}) {
    if (in_columns) part->transposeInPlace();
    if (has_public_name(table)) *part = Matrix(Matrix::Map(part->data(), 1, part->size()));
  }
  spool.append(client::to_message(recording.real), client::to_message(recording.imag));
  return {{"device", "table"}};
}

std::string flags_for(const nlohmann::ordered_json& facts) {
  std::string flags = "--protocol adjacent";
  for (const auto& [fact, flag] : {std::pair("current", "amplitude"), {"frame_rate", "rate"}}) {
    if (facts.contains(fact)) flags += fmt::format(" --{} {:g}", flag, facts[fact].get<double>());
  }
  for (const char* flag : {"magnitudes", "uncalibrated"}) {
    if (facts[flag]) flags += fmt::format(" --{}", flag);
  }
  return flags;
}

// Titles tell the imaginary parts from further values.
std::vector<Output::Column> frame_columns(const Rows& rows) {
  std::vector<Output::Column> columns = bare_columns(rows.real);
  for (std::size_t k = 0; Output::Column & column : bare_columns(rows.imag)) {
    columns[k].name = fmt::format("value_{}", k + 1);
    column.name = fmt::format("value_imag_{}", ++k);
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace

Output eit_frames(Session& /*session*/, const Arguments& arguments) {
  const auto spool = std::make_shared<Spool>();
  const std::string& path = arguments.subject;
  const bool from_device = is_device_file(path);
  nlohmann::ordered_json facts =
      from_device ? spool_device(path, *spool) : spool_table(path, *spool);
  const Index size = spool->block(0).real.cols();
  facts["frames"] = spool->rows();
  facts["measurements"] = size;
  if (arguments.rate) facts["frame_rate"] = *arguments.rate;
  std::optional<double> rate;
  if (facts.contains("frame_rate")) {
    rate = facts["frame_rate"];
    facts["seconds"] = static_cast<double>(spool->rows()) / *rate;
  }

  std::vector<std::string> names;
  std::vector<std::string> texts;
  for (const auto& [name, fact] : facts.items()) {
    names.push_back(name);
    texts.push_back(fact.is_string()         ? fact.get<std::string>()
                    : fact.is_number_float() ? fmt::format("{:g}", fact.get<double>())
                                             : fact.dump());
  }
  Output output{.facts = facts.dump(),
                .arrays = {{.name = "values", .shape = {spool->rows(), size}, .spool = spool}},
                .columns = {{.cells = names}, {.cells = texts}}};
  if (from_device && (arguments.csv || !arguments.output.empty()))
    output.remarks = fmt::format("To image the bare values, give {}\n", flags_for(facts));
  output.columns_of_block = [spool](std::size_t block) {
    return frame_columns(spool->block(block));
  };
  output.draw = [spool, rate] {
    std::vector<double> sums;
    for (std::size_t block = 0; block < spool->blocks(); ++block) {
      const Matrix real = spool->block(block).real;
      for (const auto frame : real.rowwise())
        sums.push_back(frame.array().isNaN().select(0, frame).lpNorm<1>());
    }
    return waveform_figure(sums, rate, "The sum of each frame's magnitudes");
  };
  return output;
}

}  // namespace dtn::cli

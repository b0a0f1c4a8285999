// Gives mutated files to every reader that takes their format. Any Failure will do, since it has a
// message for the user. MAT files are left out: their reader is a library.

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <array>
#include <functional>
#include <random>

#include "client/cli/failure.h"
#include "client/cli/files/device_recording.h"
#include "client/cli/files/frames.h"
#include "client/cli/files/measurements.h"
#include "client/cli/files/samples.h"
#include "formats/conductivity.h"
#include "formats/mesh_file.h"
#include "formats/setup_file.h"
#include "formats/shape_file.h"
#include "tests/fuzz/seeds.h"
#include "tests/server/scratch_folder.h"

namespace dtn::cli {
namespace {

constexpr std::array<std::string_view, 12> kExtensions{"csv", "json", "npy", "msh", "stl", "ply",
                                                       "obj", "txt",  "get", "eit", "raw", "png"};

void read_in_every_way(const std::string& path) {
  const auto attempt = [](const std::function<void()>& read) {
    try {
      read();
    } catch (const Failure&) {
      return false;
    }
    return true;
  };
  v1::Setup setup;
  for (int k = 0; k < 4; ++k) setup.add_electrodes();
  formats::LengthUnit unit("mm");
  attempt([&] { read_shape_file(disk(), path, false); });
  attempt([&] { read_setup_file(disk(), path, true); });
  attempt([&] { read_mesh_file(disk(), path, unit); });
  attempt([&] {
    v1::Medium medium;
    formats::set_conductivity(read_layers(disk(), path), medium);
  });
  attempt([&] { protocol_in(path, setup); });
  attempt([&] { read_frames(path, {2, 2, 4}, setup.units(), true); });
  attempt([&] {
    const DeviceRecording recording(path);
    recording.frames(0, recording.description().frame_count());
  });
  Table table;
  if (!attempt([&] { table = read_table(disk(), path, {"values"}); })) return;
  for (const int axes : {2, 3}) {
    attempt([&] { points_in(table, unit, axes); });
    attempt([&] { boundary_data_in(table, 4, axes); });
  }
  attempt([&] { source_data_in(table); });
  attempt([&] { read_currents(path, setup); });
  attempt([&] { read_measurement_patterns(path, setup); });
  attempt([&] { read_quadruples(path, setup); });
}

// The seeds of binary files are their headers, and plain numbers follow. Those of PNG files are in
// hexadecimal.
std::string file_of(const std::string& extension, const std::string& seed) {
  const auto numbers = [](std::size_t bytes) { return std::string(bytes, '\x3f'); };
  if (extension == "npy")
    return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(seed.size()) + '\0' + seed +
           numbers(64);
  if (extension == "eit")
    return std::string("3\0\0\0", 4) + static_cast<char>(seed.size() + 4) + std::string(7, '\0') +
           seed + numbers(5495);
  if (extension == "stl" && seed.empty())
    return std::string(80, ' ') + std::string("\2\0\0\0", 4) + numbers(100);
  if (extension == "ply" && seed.ends_with("end_header\n"))
    return seed + numbers(48) + std::string("\4\0\1\2\3", 5);
  if (extension == "png") return absl::HexStringToBytes(absl::StrReplaceAll(seed, {{"\n", ""}}));
  if (extension == "get") return numbers(2048);
  return extension == "raw" ? numbers(832) : seed;
}

}  // namespace
}  // namespace dtn::cli

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using dtn::cli::kExtensions;
  static const dtn::ScratchFolder folder;
  if (size == 0) return 0;
  const auto path =
      folder.path() / fmt::format("input.{}", kExtensions[data[0] % kExtensions.size()]);
  std::ofstream(path, std::ios::binary) << std::string(data + 1, data + size);
  dtn::cli::read_in_every_way(path);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  using dtn::cli::kExtensions;
  static const auto seeds = dtn::fuzz::read_seeds("files.txt");
  std::minstd_rand random(seed);
  if (size > 0 && random() % 16 != 0) {
    return dtn::fuzz::write_input(data[0], dtn::fuzz::mutated({data + 1, data + size}), data, room);
  }
  const auto& [extension, text] = seeds[random() % seeds.size()];
  return dtn::fuzz::write_input(std::ranges::find(kExtensions, extension) - kExtensions.begin(),
                                dtn::fuzz::mutated(dtn::cli::file_of(extension, text)), data, room);
}
// NOLINTEND(readability-identifier-naming)

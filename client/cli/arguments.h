// All that a command line can say. grammar.cc fills it in, and documents each field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dtn/access.h"
#include "dtn/v1/eit.pb.h"
#include "dtn/v1/options.pb.h"

namespace dtn::cli {

class Session;
struct Arguments;
struct Output;

using Command = Output (*)(Session&, const Arguments&);

struct Arguments {
  Command command = nullptr;

  std::string server = "127.0.0.1:50051";
  client::Access access;
  bool local = false;
  bool json = false;
  bool csv = false;
  std::string output;

  // The file, domain, job or operator that the command is about.
  std::string subject;
  std::string name;
  bool smooth = false;
  bool no_wait = false;

  // All but the points, which are in files.
  v1::TrainingOptions options;
  std::string nodes;
  std::vector<std::string> flux_at;
  std::vector<std::string> values_at;

  std::vector<std::string> g;
  std::string values;
  std::vector<std::string> at;
  std::optional<int> grid;
  bool gradient = false;
  bool total = false;
  int smoothing_window = 0;
  bool factors = false;
  bool neumann_to_dirichlet = false;
  int count = 0;

  std::vector<std::string> f;
  std::string f_values;
  bool flux = false;
  std::vector<std::string> dirichlet;
  std::vector<std::string> neumann;
  std::vector<std::string> robin;

  std::string basis = "nodes";
  std::string start;
  v1::TrigBasis trig;

  v1::Medium medium;
  v1::Experiment experiment;  // Only its engine.
  std::vector<std::string> conductivities;
  std::string contact_impedance;
  // Only the settings: the kind of protocol follows from the next three.
  v1::Protocol protocol_settings;
  std::string protocol;
  std::string currents;
  std::string measurements;
  std::string convention = "pyeit";
  std::optional<int> pixels;
  std::string mesh;
  bool by_contact = false;
  bool by_position = false;
  std::optional<int> by_inclusion;
  std::string change;
  std::string weights;
  // At most one of these two. Frames count from 1, and by default run to the last.
  struct FrameRange {
    std::int64_t first = 1;
    std::optional<std::int64_t> last;
  };
  std::string reference;
  std::optional<FrameRange> reference_frames;
  std::string data;
  std::optional<double> rate;
  std::vector<int> drop;
  v1::ReconstructRequest imaging;  // Only its settings.
};

// Returns an exit status instead, once it has printed help or a complaint.
std::optional<int> parse_arguments(int argc, char** argv, Arguments& arguments);

}  // namespace dtn::cli

// All that a command line can say. grammar.cc fills it in, and documents each field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dtn/v1/options.pb.h"

namespace dtn::cli {

class Session;
struct Arguments;
struct Output;

using Command = Output (*)(Session&, const Arguments&);

struct Arguments {
  Command command = nullptr;

  std::string server = "127.0.0.1:50051";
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
  int count = 0;

  std::vector<std::string> f;
  std::string f_values;
  bool flux = false;
  std::vector<std::string> dirichlet;
  std::vector<std::string> neumann;
  std::vector<std::string> robin;
};

// Returns an exit status instead, once it has printed help or a complaint.
std::optional<int> parse_arguments(int argc, char** argv, Arguments& arguments);

}  // namespace dtn::cli

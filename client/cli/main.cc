// dtn: runs one command, and prints or saves what it has to say.

#include <cstdio>
#include <cstring>
#include <iostream>

#include "client/cli/failure.h"
#include "client/cli/files/file.h"
#include "client/cli/files/output.h"
#include "client/cli/session.h"

namespace dtn::cli {
namespace {

void print(const Output& output, Format format) {
  render(output, format, std::cout);
  if (!std::cout.flush()) throw Failure("cannot write the output: {}", std::strerror(errno));
}

void run(const Arguments& arguments) {
  const bool to_file = !arguments.output.empty();
  const Format file_format = to_file ? format_for(arguments.output) : Format::kTable;
  Session session(arguments);
  const Output output = arguments.command(session, arguments);
  if (to_file)
    write_file(arguments.output, [&](std::ostream& to) { render(output, file_format, to); });
  if (arguments.json || arguments.csv) {
    print(output, arguments.json ? Format::kJson : Format::kCsv);
  } else if (!to_file) {
    print(output, Format::kTable);
  }
  if (!arguments.json) std::fputs(output.remarks.c_str(), stderr);
}

}  // namespace
}  // namespace dtn::cli

int main(int argc, char** argv) {
  try {
    dtn::cli::Arguments arguments;
    if (const std::optional<int> status = parse_arguments(argc, argv, arguments)) return *status;
    dtn::cli::run(arguments);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dtn: %s\n", error.what());
    if (std::string_view(error.what()).starts_with("cannot reach a server")) {
      std::fputs("Start dtn-server, name another with --server, or use --local.\n", stderr);
    } else if (std::string_view(error.what()).starts_with("this server needs its token")) {
      std::fputs("Set DTN_TOKEN, or give --token-file.\n", stderr);
    }
    return 1;
  }
}

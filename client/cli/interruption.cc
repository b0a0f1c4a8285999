#include "client/cli/interruption.h"

#include <unistd.h>

#include <csignal>
#include <string_view>

namespace dtn::cli {
namespace {

extern "C" void explain_and_end(int signal) {
  constexpr std::string_view kWords =
      "\ndtn: interrupted; the job stops, unless another caller waits for it or it came from "
      "`train --no-wait`\n";
  [[maybe_unused]] const auto written = write(STDERR_FILENO, kWords.data(), kWords.size());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void set_waiting_for_job(bool waiting) {
  // A shell has its background commands ignore the signal.
  if (std::signal(SIGINT, waiting ? explain_and_end : SIG_DFL) == SIG_IGN)
    std::signal(SIGINT, SIG_IGN);
}

}  // namespace dtn::cli

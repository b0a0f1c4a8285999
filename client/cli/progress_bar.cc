#include "client/cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace dtn::cli {
namespace {

std::string describe(const v1::Job& job) {
  constexpr int kWidth = 24;
  if (job.done()) return "";
  if (job.state() == v1::Job::STATE_QUEUED) return "waiting in the queue";
  const v1::Progress& progress = job.progress();
  const int filled = std::clamp(static_cast<int>(progress.fraction() * kWidth), 0, kWidth);
  std::string line = fmt::format("training [{:{}}]", std::string(filled, '#'), kWidth);
  if (progress.round() > 0)
    line += fmt::format(" round {}, {} sources", progress.round(), progress.sources());
  if (progress.has_accuracy()) line += fmt::format(", error {:.0e}", progress.accuracy());
  if (progress.has_loss()) {
    line += fmt::format(" pass {}, loss {:.1e}", progress.epoch(), progress.loss().training());
    if (progress.loss().validation() > 0)
      line += fmt::format(", validation {:.1e}", progress.loss().validation());
  }
  return line;
}

}  // namespace

void show_progress(const v1::Job& job) {
  if (isatty(STDERR_FILENO) != 0) fmt::print(stderr, "\r{}\x1b[K", describe(job));
}

}  // namespace dtn::cli

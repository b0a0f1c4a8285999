#include "client/cli/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace dtn::cli {
namespace {

std::string bar(double fraction) {
  constexpr int kWidth = 24;
  const int filled = std::clamp(static_cast<int>(fraction * kWidth), 0, kWidth);
  return fmt::format("[{:{}}]", std::string(filled, '#'), kWidth);
}

void show_line(const std::string& line) {
  if (isatty(STDERR_FILENO) != 0) std::fputs(("\r" + line + "\x1b[K").c_str(), stderr);
}

std::string describe(const v1::Job& job) {
  if (job.done()) return "";
  if (job.state() == v1::Job::STATE_QUEUED) return "waiting in the queue";
  const v1::Progress& progress = job.progress();
  std::string line = "training " + bar(progress.fraction());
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

void show_progress(const v1::Job& job) { show_line(describe(job)); }

void show_imaging(std::int64_t done, std::int64_t frames, const v1::ReconstructResponse& latest) {
  std::string line =
      fmt::format("imaging {} {} of {} frames",
                  bar(static_cast<double>(done) / static_cast<double>(frames)), done, frames);
  if (latest.has_progress())
    line += fmt::format(", step {}, misfit {:.2f}%", latest.progress().step(),
                        100 * latest.progress().misfit());
  show_line(line);
}

void clear_progress() { show_line(""); }

}  // namespace dtn::cli

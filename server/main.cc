// dtn-server: reads its flags, and serves until it is told to stop.

#include <absl/cleanup/cleanup.h>
#include <malloc.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/linalg/matrix.h"
#include "server/server.h"

namespace dtn::server {
namespace {

namespace fs = std::filesystem;

fs::path default_data_dir() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value == nullptr ? "" : value);
  };
  if (const fs::path data = variable("XDG_DATA_HOME"); !data.empty()) return data / "dtn";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".local/share/dtn";
  throw std::runtime_error("HOME is not set; name a data folder with --data-dir or DTN_DATA_DIR");
}

// Must run before any thread starts, so that all of them inherit the mask.
sigset_t block_stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void announce(const Server& server) {
  fmt::print("listening on {}\n", server.address());
  std::fflush(stdout);
}

void serve(const Server::Options& options, const sigset_t& stop_signals) {
  const Server server(options);
  spdlog::info("serving the data folder {:?}", options.data_dir.string());
  announce(server);
  int signal = 0;
  sigwait(&stop_signals, &signal);
  spdlog::info("stopping");
}

// Only its owner can enter the socket's folder. Standard input closes however the parent ends.
void serve_parent(Server::Options options) {
  std::string folder = fs::temp_directory_path() / "dtn-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), "cannot make the folder " + folder);
  }
  const absl::Cleanup remove = [&] { fs::remove_all(folder); };
  options.listen = "unix:" + folder + "/socket";
  options.workers.own_jobs_only = true;
  const Server server(options);
  announce(server);
  while (std::getchar() != EOF) {
  }
}

int run(int argc, char** argv) {
  const sigset_t stop_signals = block_stop_signals();
  Server::Options options;
  std::size_t cache_mib = options.cache_bytes >> 20;
  bool is_private = false;

  CLI::App app("Serves trained Laplace operators over gRPC.", "dtn-server");
  app.set_version_flag("--version", DTN_VERSION);
  auto* listen = app.add_option("--listen", options.listen, "HOST:PORT; port 0 picks a free one")
                     ->capture_default_str();
  app.add_option("--data-dir", options.data_dir, "Where to keep data [~/.local/share/dtn]")
      ->envname("DTN_DATA_DIR");
  app.add_option("--workers", options.workers.count, "Jobs to run at once")
      ->check(CLI::Range(0, 256))
      ->capture_default_str();
  app.add_option("--cache-mib", cache_mib, "Memory for loaded operators, in MiB")
      ->check(CLI::Range(1, 1 << 24))
      ->capture_default_str();
  app.add_flag("--private", is_private, "Serve the parent process alone, as `dtn --local` does")
      ->excludes(listen);
  CLI11_PARSE(app, argc, argv);
  options.cache_bytes = cache_mib << 20;
  if (options.data_dir.empty()) options.data_dir = default_data_dir();

  spdlog::set_default_logger(spdlog::stderr_logger_mt("dtn"));
  if (is_private) spdlog::set_level(spdlog::level::warn);
  // Large matrices go back to the system when freed. Small ones are reused, which spares page
  // faults.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  spdlog::info("OpenBLAS uses its {} kernels", start_blas());
  if (is_private) {
    serve_parent(options);
  } else {
    serve(options, stop_signals);
  }
  return 0;
}

}  // namespace
}  // namespace dtn::server

int main(int argc, char** argv) {
  try {
    return dtn::server::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dtn-server: %s\n", error.what());
    return 1;
  }
}

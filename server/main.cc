// dtn-server: reads its flags, and serves until it is told to stop.

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>

#include "core/numerics/matrix.h"
#include "server/cgroup.h"
#include "server/server.h"
#include "server/signals.h"
#include "server/tuning.h"
#include "server/watch/logging.h"

namespace dtn::server {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path default_data_dir() {
  if (const fs::path given = variable("DTN_DATA_DIR"); !given.empty()) return given;
  if (const fs::path data = variable("XDG_DATA_HOME"); !data.empty()) return data / "dtn";
  if (const fs::path home = variable("HOME"); !home.empty()) return home / ".local/share/dtn";
  throw std::runtime_error("HOME is not set; name a data folder with --data-dir or DTN_DATA_DIR");
}

void announce(const Server& server) {
  fmt::print("listening on {}\n", server.address());
  if (!server.metrics_address().empty()) fmt::print("metrics on {}\n", server.metrics_address());
  std::fflush(stdout);
}

void serve(const Server::Options& options) {
  const Server server(options);
  spdlog::info("serving {} on {}",
               options.store.empty() ? options.data_dir.string() : "a PostgreSQL store",
               server.address());
  announce(server);
  wait_for_stop();
  spdlog::info("stopping");
}

// Only its owner can enter the socket's folder.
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
  wait_for_end_of_parent();
}

struct Flags {
  Server::Options options;
  LogFormat log_format = LogFormat::kText;
  bool is_private = false;
};

void declare(CLI::App& app, Flags& flags) {
  Server::Options& options = flags.options;
  app.set_version_flag("--version", DTN_VERSION);
  auto* listen =
      app.add_option("--listen", options.listen, "HOST:PORT or unix:PATH; port 0 picks a free one")
          ->capture_default_str();
  app.add_option("--data-dir", options.data_dir,
                 "Where to keep data [DTN_DATA_DIR, or ~/.local/share/dtn]");
  app.add_option("--store", options.store,
                 "Keep data at this postgresql:// URL instead [DTN_STORE]");
  app.add_option("--workers", options.workers.count, "Jobs of like size to run at once")
      ->check(CLI::Range(0, kMaxWorkers))
      ->capture_default_str();
  app.add_option_function<int>(
         "--lease-ms", [&](int ms) { options.workers.lease = std::chrono::milliseconds(ms); },
         "How long a dead server's jobs wait for another")
      ->check(CLI::Range(500, 3'600'000))
      ->default_str(std::to_string(options.workers.lease.count()));
  app.add_option_function<std::size_t>(
         "--cache-mib", [&](std::size_t mib) { options.cache_bytes = mib << 20; },
         "Memory for loaded operators, in MiB")
      ->check(CLI::Range(1, 1 << 24))
      ->default_str(std::to_string(options.cache_bytes >> 20));
  app.add_option_function<std::int64_t>(
         "--provisional-mib", [&](std::int64_t mib) { options.provisional.budget = mib << 20; },
         "Room in the store for operators that queries train for their own data, in MiB")
      ->check(CLI::Range(0, 1 << 24))
      ->default_str(std::to_string(options.provisional.budget >> 20));

  const auto file = [&](const char* name, fs::path& path, const char* help) {
    return app.add_option(name, path, help)->type_name("FILE");
  };
  file("--token-file", options.access.token_file,
       "Require this bearer token; a missing file gets a new one");
  file("--tls-cert", options.access.certificate, "Serve TLS with this certificate chain");
  file("--tls-key", options.access.key, "Its private key");
  file("--tls-client-ca", options.access.client_authority,
       "Require client certificates from this authority");

  auto* metrics =
      app.add_option("--metrics", options.metrics.listen, "Serve Prometheus metrics at HOST:PORT");
  file("--metrics-token-file", options.metrics.token_file, "Require this password for them")
      ->needs(metrics);
  app.add_flag_callback(
      "--json-logs", [&] { flags.log_format = LogFormat::kJson; },
      "Log a JSON object on each line");
  app.add_flag("--private", flags.is_private,
               "Serve the parent process alone, as `dtn --local` does")
      ->excludes(listen);
  // An unset variable in a script must not turn off a token or TLS.
  for (CLI::Option* option : app.get_options())
    option->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
}

int run(int argc, char** argv) {
  hold_stop_signals();
  set_machine(within_cgroups(machine()));
  Flags flags;
  CLI::App app("Serves trained Laplace operators over gRPC.", "dtn-server");
  declare(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ExtrasError&) {
    // CLI11 would repeat them all, and one may be a URL with a password.
    const std::string first = app.remaining().front();
    throw std::runtime_error(fmt::format("unexpected argument {:?}; see --help",
                                         first.substr(0, first.find_first_of("=:"))));
  } catch (const CLI::ParseError& error) {
    return std::min(app.exit(error), 1);
  }
  start_logging(flags.log_format, /*warnings_only=*/flags.is_private);
  Server::Options& options = flags.options;
  if (options.data_dir.empty() && options.store.empty()) options.store = variable("DTN_STORE");
  if (options.data_dir.empty() && options.store.empty()) options.data_dir = default_data_dir();

  tune_process();
  spdlog::info("OpenBLAS uses its {} kernels", start_blas());
  spdlog::info("cores: {}; memory: {} MiB", machine().cores, machine().memory >> 20);
  if (flags.is_private) {
    serve_parent(options);
  } else {
    serve(options);
  }
  return 0;
}

}  // namespace
}  // namespace dtn::server

int main(int argc, char** argv) {
  try {
    dtn::server::start_logging(dtn::server::LogFormat::kText, /*warnings_only=*/false);
    return dtn::server::run(argc, argv);
  } catch (const std::exception& error) {
    spdlog::critical("{}", error.what());
    return 1;
  }
}

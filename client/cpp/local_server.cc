#include "dtn/local_server.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <stdexcept>

namespace dtn::client {

// One socket is the server's standard input and its standard output.
LocalServer::LocalServer(std::string program) {
  const auto failure = [&](const char* cause) {
    return std::runtime_error("cannot start " + program + ": " + cause);
  };
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw failure(std::strerror(errno));
  }
  lifeline_ = ends[0];
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  std::string flag = "--private";
  const std::array<char*, 3> words{program.data(), flag.data(), nullptr};
  const int error =
      posix_spawnp(&process_, program.c_str(), &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string line;
  for (char next = 0; read(lifeline_, &next, 1) == 1 && next != '\n';) line += next;
  constexpr std::string_view kAnnouncement = "listening on ";
  if (!line.starts_with(kAnnouncement)) {
    stop();
    throw failure(error != 0 ? std::strerror(error) : "it ended at once");
  }
  address_ = line.substr(kAnnouncement.size());
}

void LocalServer::stop() const {
  close(lifeline_);
  if (process_ > 0) waitpid(process_, nullptr, 0);
}

}  // namespace dtn::client

#include "server/signals.h"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>
#include <thread>

namespace dtn::server {
namespace {

constexpr unsigned kSecondsToStop = 60;
const pthread_t kMainThread = pthread_self();

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

void pass_to_main_thread(int signal) { pthread_kill(kMainThread, signal); }

void wait_for_any(const sigset_t& signals) {
  int signal = 0;
  sigwait(&signals, &signal);
  alarm(kSecondsToStop);  // A store may hang, and a sudden end loses nothing.
}

}  // namespace

void hold_stop_signals() {
  const sigset_t signals = set_of({SIGINT, SIGTERM});
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  // OpenBLAS starts its threads before main, so they do not inherit that mask.
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, pass_to_main_thread);
  std::signal(SIGPIPE, SIG_IGN);  // A reader of the log may go away.
  std::signal(SIGXFSZ, SIG_IGN);  // The write fails instead, and its caller is told.
}

void wait_for_stop() { wait_for_any(set_of({SIGINT, SIGTERM})); }

void wait_for_end_of_parent() {
  std::thread([] {
    for (char unused = 0; read(STDIN_FILENO, &unused, 1) == 1;) {
    }
    pass_to_main_thread(SIGTERM);
  }).detach();
  wait_for_any(set_of({SIGTERM}));
}

}  // namespace dtn::server

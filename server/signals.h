// How the process is told to stop. Once a wait here has returned, it has a minute to end.
#pragma once

namespace dtn::server {

// Keeps SIGINT and SIGTERM for the waits below. The main thread calls it before it starts others.
void hold_stop_signals();

// Until SIGINT or SIGTERM.
void wait_for_stop();

// Until SIGTERM, or until standard input closes, as it does however the parent ends. Ctrl-C is
// meant for the parent, which may go on.
void wait_for_end_of_parent();

}  // namespace dtn::server

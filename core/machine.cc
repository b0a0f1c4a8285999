#include "core/machine.h"

#include <sched.h>
#include <unistd.h>

namespace dtn {
namespace {

Machine whole_machine() {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof(cores), &cores);
  return {.cores = CPU_COUNT(&cores),
          .memory = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE))};
}

Machine& own_share() {
  static Machine share = whole_machine();
  return share;
}

}  // namespace

const Machine& machine() { return own_share(); }

void set_machine(const Machine& share) { own_share() = share; }

}  // namespace dtn

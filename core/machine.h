// The share of the machine that this process may use, which defaults and limits follow.
#pragma once

#include <cstddef>

namespace dtn {

struct Machine {
  int cores = 1;
  std::size_t memory = 0;  // Bytes.
};

// At first, the cores that the process may run on and all of the memory.
const Machine& machine();
// Before any other thread starts.
void set_machine(const Machine& share);

}  // namespace dtn

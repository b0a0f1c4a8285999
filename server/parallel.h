// Spreads independent tasks over the cores.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <vector>

namespace dtn::server {

// Calls `task` with each number below `count`. The first failure stops the rest, and is thrown.
inline void for_each_in_parallel(int count, const std::function<void(int)>& task) {
  std::atomic<int> next = 0;
  const auto work = [&] {
    try {
      for (int number = next++; number < count; number = next++) task(number);
    } catch (...) {
      next = count;
      throw;
    }
  };
  cpu_set_t cores;
  sched_getaffinity(0, sizeof(cores), &cores);
  std::vector<std::future<void>> helpers(std::max(0, std::min(count, CPU_COUNT(&cores)) - 1));
  for (std::future<void>& helper : helpers) helper = std::async(std::launch::async, work);
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace dtn::server

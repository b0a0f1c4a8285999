// Spreads independent tasks over the cores. Safe to call from any thread.
#pragma once

#include <functional>

#include "core/machine.h"

namespace dtn {

// Calls `task` with each number below `count`, on this thread and up to `helpers` others. The first
// failure stops the rest, and is thrown.
void for_each_in_parallel(int count, int helpers, const std::function<void(int)>& task);

// While it lives, its thread counts as busy with a job, and may use the cores that other jobs
// leave. One core always stays free of them, for queries.
class JobScope {
 public:
  explicit JobScope(int cores = machine().cores);
  ~JobScope();
  JobScope(const JobScope&) = delete;
  JobScope& operator=(const JobScope&) = delete;
};

// While it lives, a job on this thread leaves its core to the others.
class IdleScope {
 public:
  IdleScope();
  ~IdleScope();
  IdleScope(const IdleScope&) = delete;
  IdleScope& operator=(const IdleScope&) = delete;
};

// The same as for_each_in_parallel within a job, and otherwise on this thread alone.
void share_within_job(int count, const std::function<void(int)>& task);

}  // namespace dtn

#include "core/numerics/parallel.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "core/checkpoint.h"

namespace dtn {
namespace {

std::atomic<int> busy_with_jobs = 0;
// How many threads all jobs may have together, or 0 outside a job.
thread_local int cores_for_jobs = 0;

// Takes cores from what the jobs leave, and gives them back.
struct Loan {
  explicit Loan(int wanted) {
    int busy = busy_with_jobs;
    do {
      count = std::clamp(cores_for_jobs - busy, 0, std::max(wanted, 0));
    } while (count > 0 && !busy_with_jobs.compare_exchange_weak(busy, busy + count));
  }
  ~Loan() { busy_with_jobs -= count; }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  int count = 0;
};

}  // namespace

void for_each_in_parallel(int count, int helpers, const std::function<void(int)>& task) {
  std::atomic<int> next = 0;
  const auto work = [&, supervisor = Supervision::current()] {
    const Supervision same(supervisor);
    try {
      for (int number = next++; number < count; number = next++) {
        checkpoint();
        task(number);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others(std::max(0, std::min(count - 1, helpers)));
  for (std::future<void>& other : others) other = std::async(std::launch::async, work);
  work();
  for (std::future<void>& other : others) other.get();
}

JobScope::JobScope(int cores) {
  ++busy_with_jobs;
  cores_for_jobs = cores - 1;
}

JobScope::~JobScope() {
  --busy_with_jobs;
  cores_for_jobs = 0;
}

IdleScope::IdleScope() { busy_with_jobs -= cores_for_jobs > 0 ? 1 : 0; }

IdleScope::~IdleScope() { busy_with_jobs += cores_for_jobs > 0 ? 1 : 0; }

void share_within_job(int count, const std::function<void(int)>& task) {
  const Loan loan(count - 1);
  for_each_in_parallel(count, loan.count, task);
}

}  // namespace dtn

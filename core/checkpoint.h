// Lets whoever runs long work pause it or stop it, without the work knowing of calls or jobs.
#pragma once

#include <cstdint>
#include <functional>

namespace dtn {

enum class Activity : std::uint8_t { kComputing, kWaitingForAnother };

// Hears of each checkpoint, perhaps from several threads. It may block, and throws to stop the
// work.
using Supervisor = std::function<void(Activity)>;

// Called between blocks of long work, and by every dense product. It costs about as much as a
// logarithm. No lock may be held across one, except as in shared_work.h.
void checkpoint(Activity activity = Activity::kComputing);

// While it lives, this thread's checkpoints go to `supervisor`, or nowhere if that is null.
class Supervision {
 public:
  explicit Supervision(const Supervisor* supervisor);
  ~Supervision();
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;

  // For the threads that help this one.
  static const Supervisor* current();

 private:
  const Supervisor* outer_;
};

}  // namespace dtn

#pragma once

#include <functional>

namespace dtn {

// Called between blocks of long work. It may throw to stop the work.
using Checkpoint = std::function<void()>;

}  // namespace dtn

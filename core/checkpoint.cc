#include "core/checkpoint.h"

#include <utility>

namespace dtn {
namespace {

thread_local const Supervisor* in_charge = nullptr;

}  // namespace

void checkpoint(Activity activity) {
  if (in_charge != nullptr) (*in_charge)(activity);
}

Supervision::Supervision(const Supervisor* supervisor)
    : outer_(std::exchange(in_charge, supervisor)) {}

Supervision::~Supervision() { in_charge = outer_; }

const Supervisor* Supervision::current() { return in_charge; }

}  // namespace dtn

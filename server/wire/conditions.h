// Conditions on single edges, to and from their messages.
#pragma once

#include "core/laplace/conditions.h"
#include "dtn/v1/condition.pb.h"

namespace dtn::server {

using ConditionMessages = google::protobuf::RepeatedPtrField<v1::Condition>;

std::vector<Condition> read_conditions(const ConditionMessages& messages);
ConditionMessages write_conditions(std::span<const Condition> conditions);
// Throws if there are any.
void refuse_on_solid(const ConditionMessages& messages);

}  // namespace dtn::server

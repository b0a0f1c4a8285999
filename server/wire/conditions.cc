#include "server/wire/conditions.h"

#include "core/error.h"
#include "core/geometry/canonical.h"
#include "server/api_error.h"
#include "server/wire/shape.h"

namespace dtn::server {
namespace {

Condition read_condition(const v1::Condition& message) {
  const Point point = read_point(message.on_edge());
  if (message.has_neumann()) return {point, 0, message.neumann()};
  if (!message.has_robin()) return {point, kHeld, message.dirichlet()};
  require_range("a Robin condition's coefficient", message.robin_coefficient(), 0, kLargestValue);
  return {point, message.robin_coefficient(), message.robin()};
}

}  // namespace

std::vector<Condition> read_conditions(const ConditionMessages& messages) {
  require_within(messages.size(), kMaxCurvePoints, "conditions");
  std::vector<Condition> conditions;
  for (const v1::Condition& message : messages) conditions.push_back(read_condition(message));
  return conditions;
}

ConditionMessages write_conditions(std::span<const Condition> conditions) {
  ConditionMessages messages;
  for (const auto& [on_edge, robin, formula] : conditions) {
    v1::Condition& added = *messages.Add();
    added.mutable_on_edge()->set_x(on_edge.real());
    added.mutable_on_edge()->set_y(on_edge.imag());
    if (robin == kHeld) {
      added.set_dirichlet(formula);
    } else if (robin == 0) {
      added.set_neumann(formula);
    } else {
      added.set_robin(formula);
      added.set_robin_coefficient(robin);
    }
  }
  return messages;
}

void refuse_on_solid(const ConditionMessages& messages) {
  if (messages.empty()) return;
  throw ApiError(v1::REASON_BAD_OPTIONS,
                 "conditions on single edges need a two-dimensional body, and this one is a solid");
}

}  // namespace dtn::server

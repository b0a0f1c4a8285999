#include "server/query/batch.h"

#include "core/data/resampling.h"
#include "core/data/survey.h"
#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "core/laplace/training.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/conditions.h"
#include "server/wire/matrix.h"

namespace dtn::server {

std::vector<Expression> read_expressions(
    const google::protobuf::RepeatedPtrField<std::string>& texts, int dimension) {
  require_within(texts.size(), TrainOptions::kMaxResolved, "expressions");
  std::vector<Expression> expressions;
  for (const std::string& text : texts) expressions.emplace_back(text, dimension);
  return expressions;
}

void require_room(const Operator& op, Index cases) {
  require_within(cases, kMaxStrengths / op.model().sources.size(),
                 "cases on an outline with this much detail");
}

void require_finite(const Matrix& values, std::string_view noun) {
  if ((values.array().abs() <= kLargestValue).all()) return;
  const auto* bad = std::find_if(values.data(), values.data() + values.size(),
                                 [](double value) { return !(std::abs(value) <= kLargestValue); });
  const Index position = bad - values.data();
  throw ApiError(v1::REASON_BAD_DATA,
                 "the value at {} {}{} is {}; values must be finite, and at most {:g} in size",
                 noun, position % values.rows() + 1,
                 values.cols() > 1 ? fmt::format(" of case {}", position / values.rows() + 1) : "",
                 std::isnan(*bad) ? "NaN" : fmt::format("{:g}", *bad), kLargestValue);
}

Matrix read_boundary_values(const v1::BoundaryData& message, Index places, int most_cases) {
  const bool sampled = message.has_sample_points();
  if (message.expressions().empty() != message.has_values() || (sampled && !message.has_values())) {
    throw ApiError(v1::REASON_BAD_REQUEST,
                   "data needs either expressions, or values and any sample_points");
  }
  if (!message.has_values()) return {};
  Matrix values = read_columns(message.values(), "values");
  require_within(values.cols(), most_cases, "cases");
  const std::string_view noun = sampled ? "sample" : "node";
  if (values.rows() != places) {
    throw ApiError(v1::REASON_BAD_DATA,
                   "each case has {} values, but there are {} {}s; give one value for each{}",
                   values.rows(), places, noun,
                   sampled ? "" : ", or give the points at which the values were taken");
  }
  require_finite(values, noun);
  return values;
}

Batch::Batch(const v1::BoundaryData& message, const OperatorSpec& spec)
    : conditions_(*spec.domain, read_conditions(message.conditions())),
      expressions_(read_expressions(message.expressions())) {
  if (!message.conditions().empty() && expressions_.empty() && !message.has_values()) {
    conditions_.require_complete();
    expressions_.emplace_back("0");
    return;
  }
  Index count = std::ssize(spec.nodes);
  if (message.has_sample_points() && message.has_values()) {
    const std::vector<Place> places = given_nodes(
        *spec.domain, read_points(message.sample_points(), "sample points", kMaxSamples), "sample");
    samples_ = std::make_unique<Interpolation>(*spec.domain, places, conditions_.kinds());
    count = std::ssize(places);
  }
  values_ = read_boundary_values(message, count, kMaxCases);
}

Matrix Batch::at(std::span<const Place> places) const {
  if (samples_) return samples_->weights(places) * values_;
  return conditions_.right_side(expressions_, places);
}

Fit Batch::fit(const LoadedOperator& loaded) const {
  require_room(loaded.op, cases());
  if (!expressions_.empty()) return fit_expressions(loaded.op, expressions_);
  Fit fit = loaded.op.fit(samples_ ? *samples_ : loaded.from_nodes, values_);
  if (!conditions_.homogeneous()) fit.add(fit_expressions(loaded.op, std::array{Expression("0")}));
  return fit;
}

Fit Batch::fit_expressions(const Operator& op, std::span<const Expression> expressions) const {
  Fit fit = op.fit(std::bind_front(&Conditions::right_side, &conditions_, expressions));
  for (Index j = 0; const Expression& expression : expressions) {
    const Survey found = conditions_.survey(expression);
    op.recheck(fit, j, found);
    fit.quality.misfit.col(j++).array() += found.unresolved * op.model().check_scales().maxCoeff();
  }
  return fit;
}

std::vector<Place> Batch::closer_nodes(const OperatorSpec& spec, double tolerance) const {
  if (!samples_) return {};
  // A tenth of the tolerance leaves room for the operator's own error.
  return nodes_to_carry(*spec.domain, *samples_, values_, spec.nodes, tolerance / 10, kMaxNodes);
}

}  // namespace dtn::server

// Finds the operator that is to answer a query, or tells the client what to train.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "server/call.h"
#include "server/store/catalog.h"

namespace dtn::server {

[[noreturn]] void throw_not_trained(const Call& call, const Recipe& recipe, bool start_training);

class Selection {
 public:
  // For any query. Throws if it names no valid operator, but not yet if that is untrained, so that
  // the rest of a request can be checked before anything is queued.
  template <typename Request>
  Selection(const Call& call, const Request& request)
      : Selection(call, call.catalog.recipe_for(request), request.start_training()) {}
  Selection(const Call& call, std::shared_ptr<const Recipe> recipe, bool start_training)
      : call_(call), asked_(recipe), recipe_(std::move(recipe)), start_training_(start_training) {}

  const Recipe& recipe() const { return *recipe_; }
  // The one that the query named, before any change.
  const Recipe& asked() const { return *asked_; }
  const Domain& domain() const { return *recipe_->domain; }
  std::string operator_name() const;

  bool trained();
  // Throws if it has not been trained. Valid until the selection changes.
  const LoadedOperator& loaded();
  // In place of those two, for the two methods of other kinds.
  std::shared_ptr<const LoadedBody> body() const;
  std::shared_ptr<const LoadedRbf> rbf() const;

  // Moves on to the operator with these options.
  void change(const v1::TrainingOptions& options);
  // The same, but throws at once if that has not been trained, and gives `why` as the cause.
  void refine(const v1::TrainingOptions& options, std::string_view why);

 private:
  const Call& call_;
  std::shared_ptr<const Recipe> asked_;
  std::shared_ptr<const Recipe> recipe_;
  std::shared_ptr<const LoadedOperator> loaded_;
  bool start_training_;
};

}  // namespace dtn::server

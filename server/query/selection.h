// Finds the operator that is to answer a query, or tells the client what to train.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "server/call.h"
#include "server/methods/loaded.h"
#include "server/store/catalog.h"

namespace dtn::server {

[[noreturn]] void throw_not_trained(const Call& call, const OperatorSpec& spec,
                                    bool start_training);

class Selection {
 public:
  // For any query. Throws if it names no valid operator, but not yet if that is untrained, so that
  // the rest of a request can be checked before anything is queued.
  template <typename Request>
  Selection(const Call& call, const Request& request)
      : Selection(call, call.catalog.spec_for(request), request.start_training()) {}
  Selection(const Call& call, std::shared_ptr<const OperatorSpec> spec, bool start_training)
      : call_(call), asked_(spec), spec_(std::move(spec)), start_training_(start_training) {}

  const OperatorSpec& spec() const { return *spec_; }
  // The one that the query named, before any change.
  const OperatorSpec& asked() const { return *asked_; }
  const Body& body() const { return *spec_->body; }
  // Throws for a solid.
  const Domain& domain() const { return as_plane(body()); }
  std::string operator_name() const;

  bool answers(Query query) const;
  // Throws unless it does. `what` names the answer.
  void require(Query query, std::string_view what) const;

  bool trained();
  // Throws if it has not been trained. Valid until the selection changes. `Kind` is what the
  // methods that answer the query load.
  template <typename Kind = LoadedOperator>
  const Kind& loaded() {
    if (!trained()) {
      prepare_for_training();
      throw_not_trained(call_, *spec_, start_training_);
    }
    return dynamic_cast<const Kind&>(*loaded_);
  }

  // Moves on to the operator with these options.
  void change(const v1::TrainingOptions& options);
  // The same, but throws at once if that has not been trained, and gives `why` as the cause.
  void refine(const v1::TrainingOptions& options, std::string_view why);

 private:
  // Whether it is still the one that the query named. Any other is trained as provisional.
  bool is_as_asked() const { return spec_->id == asked_->id; }
  // Tells the store on whose behalf it is about to be trained.
  void prepare_for_training() const;

  const Call& call_;
  std::shared_ptr<const OperatorSpec> asked_;
  std::shared_ptr<const OperatorSpec> spec_;
  std::shared_ptr<const Loaded> loaded_;
  bool start_training_;
};

}  // namespace dtn::server

#include "server/query/selection.h"

#include "server/api_error.h"
#include "server/jobs/workers.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// gRPC clients drop a call whose trailers pass 8 KiB, and base64 and the message take their share.
constexpr std::size_t kMaxOptionsInTrailer = 4096;

[[noreturn]] void ask_for_training(const Call& call, const Recipe& recipe, bool start_training,
                                   v1::Reason reason, std::string_view why) {
  v1::ErrorDetail detail;
  std::string_view remedy = "repeat the query with start_training";
  if (start_training) {
    call.workers.submit(recipe);
    detail.set_job(name_in(kJobs, recipe.id));
    remedy = "wait for the job in this error's detail, and repeat the query";
  } else if (recipe.options.ByteSizeLong() <= kMaxOptionsInTrailer) {
    detail.set_domain(name_in(kDomains, recipe.domain_id));
    *detail.mutable_options() = recipe.options;
    remedy = "call Train with the domain and options in this error's detail, and repeat the query";
  }
  throw ApiError(reason, "{}; {}", why, remedy).with(detail);
}

}  // namespace

void throw_not_trained(const Call& call, const Recipe& recipe, bool start_training) {
  ask_for_training(call, recipe, start_training, v1::REASON_NOT_TRAINED,
                   fmt::format("operator {} has not been trained", recipe.id));
}

std::string Selection::operator_name() const { return name_in(kOperators, recipe_->id); }

bool Selection::trained() {
  if (!loaded_) loaded_ = call_.catalog.find(recipe_);
  return loaded_ != nullptr;
}

const LoadedOperator& Selection::loaded() {
  if (!trained()) throw_not_trained(call_, *recipe_, start_training_);
  return *loaded_;
}

std::shared_ptr<const LoadedRbf> Selection::rbf() const {
  auto network = call_.catalog.find_rbf(*recipe_);
  if (!network) throw_not_trained(call_, *recipe_, start_training_);
  return network;
}

std::shared_ptr<const LoadedBody> Selection::body() const {
  auto body = call_.catalog.find_body(*recipe_);
  if (!body) throw_not_trained(call_, *recipe_, start_training_);
  return body;
}

void Selection::change(const v1::TrainingOptions& options) {
  recipe_ = call_.catalog.sibling(*recipe_, options);
  loaded_ = nullptr;
}

void Selection::refine(const v1::TrainingOptions& options, std::string_view why) {
  change(options);
  if (recipe_->options.method() == v1::METHOD_ELECTRODES ? !call_.catalog.find_body(*recipe_)
                                                         : !trained()) {
    ask_for_training(call_, *recipe_, start_training_, v1::REASON_FINER_OPERATOR_NEEDED, why);
  }
}

}  // namespace dtn::server

#include "server/query/selection.h"

#include "server/api_error.h"
#include "server/jobs/workers.h"
#include "server/store/retention.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// gRPC clients drop a call whose trailers pass 8 KiB, and base64 and the message take their share.
constexpr std::size_t kMaxOptionsInTrailer = 4096;

[[noreturn]] void ask_for_training(const Call& call, const OperatorSpec& spec, bool start_training,
                                   v1::Reason reason, std::string_view why) {
  v1::ErrorDetail detail;
  std::string_view remedy = "repeat the query with start_training";
  if (start_training) {
    call.workers.submit(spec, Asker::kQuery);
    detail.set_job(name_in(kJobs, spec.id));
    remedy = "wait for the job in this error's detail, and repeat the query";
  } else if (spec.options.ByteSizeLong() <= kMaxOptionsInTrailer) {
    detail.set_domain(name_in(kDomains, spec.domain_id));
    *detail.mutable_options() = spec.options;
    remedy = "call Train with the domain and options in this error's detail, and repeat the query";
  }
  throw ApiError(reason, "{}; {}", why, remedy).with(detail);
}

}  // namespace

void throw_not_trained(const Call& call, const OperatorSpec& spec, bool start_training) {
  ask_for_training(call, spec, start_training, v1::REASON_NOT_TRAINED,
                   fmt::format("operator {} has not been trained", spec.id));
}

std::string Selection::operator_name() const { return name_in(kOperators, spec_->id); }

bool Selection::answers(Query query) const {
  return std::ranges::count(spec_->method().answers, query) > 0;
}

void Selection::require(Query query, std::string_view what) const {
  if (!answers(query))
    throw ApiError(v1::REASON_BAD_OPTIONS, fmt::runtime(spec_->method().refusal), what);
}

bool Selection::trained() {
  if (loaded_) return true;
  loaded_ = call_.catalog.find(spec_);
  if (!loaded_) return false;
  if (is_as_asked()) {
    call_.catalog.make_permanent(*loaded_);
  } else {
    call_.holds->add(spec_->id);
  }
  return true;
}

void Selection::prepare_for_training() const {
  call_.holds->outlast_the_call();
  if (is_as_asked()) return call_.store.provisional.make_permanent(spec_->id);
  call_.store.provisional.propose(spec_->id, spec_->domain_id, /*left_to_client=*/!start_training_);
}

void Selection::change(const v1::TrainingOptions& options) {
  spec_ = call_.catalog.sibling(*spec_, options);
  loaded_ = nullptr;
}

void Selection::refine(const v1::TrainingOptions& options, std::string_view why) {
  change(options);
  if (trained()) return;
  prepare_for_training();
  ask_for_training(call_, *spec_, start_training_, v1::REASON_FINER_OPERATOR_NEEDED, why);
}

}  // namespace dtn::server

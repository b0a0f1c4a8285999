// Sends mutated requests to the handlers of a server that has no workers, so that each is checked
// as far as it can be without an operator. Any error will do but an internal one.

#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>

#include "core/stopwatch.h"
#include "server/api_error.h"
#include "server/jobs/workers.h"
#include "server/rpc/documents.h"
#include "server/rpc/eit_handlers.h"
#include "server/rpc/handlers.h"
#include "server/store/retention.h"
#include "server/store/sqlite.h"
#include "tests/fuzz/mutator.h"
#include "tests/fuzz/seeds.h"
#include "tests/server/scratch_folder.h"

namespace dtn::server {
namespace {

using google::protobuf::Message;

struct Method {
  const Message* prototype;
  void (*run)(const Call&, const Message&);
};

template <typename... Requests>
std::vector<Method> methods_of() {
  return {{&Requests::default_instance(), [](const Call& call, const Message& request) {
             handle(call, static_cast<const Requests&>(request));
           }}...};
}

class Target {
 public:
  Target() {
    for (const auto& [type, text] : fuzz::read_seeds("requests.txt")) {
      const auto method = std::ranges::find(methods_, "dtn.v1." + type, [](const Method& one) {
        return one.prototype->GetTypeName();
      });
      const std::unique_ptr<Message> request(
          methods_.at(method - methods_.begin()).prototype->New());
      if (!google::protobuf::TextFormat::ParseFromString(text, request.get())) std::abort();
      seeds_.emplace_back(method - methods_.begin(), request->SerializeAsString());
    }
    reset();
  }

  void send(std::size_t kind, const std::string& bytes) {
    const std::unique_ptr<Message> request(methods_[kind % methods_.size()].prototype->New());
    if (!request->ParseFromString(bytes)) return;
    try {
      methods_[kind % methods_.size()].run(call_, *request);
    } catch (const std::exception& error) {
      v1::ErrorDetail detail;
      const bool readable = v1::Status().ParseFromString(to_status(error).SerializeAsString());
      to_status(error).details(0).UnpackTo(&detail);
      if (readable && detail.reason() != v1::REASON_INTERNAL) return;
      fmt::print(stderr, "{}\n{}\n{}", error.what(), request->GetTypeName(),
                 request->DebugString());
      std::abort();
    }
  }

  std::pair<std::size_t, std::string> mutated(std::size_t kind, const std::string& bytes,
                                              std::minstd_rand random) const {
    const std::unique_ptr<Message> request(methods_[kind % methods_.size()].prototype->New());
    if (random() % 8 == 0 || !request->ParseFromString(bytes)) {
      const auto& [seed_kind, seed] = seeds_[random() % seeds_.size()];
      return mutated(seed_kind, seed, random);
    }
    fuzz::mutate(*request, random);
    return {kind, request->SerializeAsString()};
  }

  // Leaves only what the seeds register.
  void reset() {
    store_.database->write("DELETE FROM domains", {});
    catalog_.forget({});
    for (const auto& [kind, bytes] : seeds_) {
      if (methods_[kind].prototype->GetTypeName().starts_with("dtn.v1.Register")) send(kind, bytes);
    }
  }

 private:
  const google::protobuf::LogSilencer quiet_about_bad_text_;
  const std::vector<Method> methods_ =
      methods_of<v1::RegisterDomainRequest, v1::GetDomainRequest, v1::ListDomainsRequest,
                 v1::DeleteDomainRequest, v1::GetSketchRequest, v1::TrainRequest, v1::GetJobRequest,
                 v1::ListJobsRequest, v1::CancelJobRequest, v1::GetOperatorRequest,
                 v1::ListOperatorsRequest, v1::DeleteOperatorRequest, v1::EvaluateInteriorRequest,
                 v1::ApplyDtnRequest, v1::GetDtnMatrixRequest, v1::GetSpectrumRequest,
                 v1::SolvePoissonRequest, v1::RegisterSetupRequest, v1::GetSetupRequest,
                 v1::ListSetupsRequest, v1::DeleteSetupRequest, v1::ForwardRequest,
                 v1::SensitivityRequest, v1::FitBackgroundRequest, v1::ReconstructRequest,
                 v1::ReadDomainRequest, v1::ReadSetupRequest, v1::ReadRecordingRequest>();
  std::vector<std::pair<std::size_t, std::string>> seeds_;
  ScratchFolder folder_;
  Store store_{open_sqlite(folder_.path())};
  Cache cache_{64 << 20};
  Catalog catalog_{store_, cache_};
  Retention retention_{store_.provisional, {}};
  Holds holds_{retention_};
  Metrics metrics_{{}, cache_, store_, retention_};
  Workers workers_{store_, catalog_, metrics_, {.count = 0}};
  const Call call_{store_, cache_, catalog_, workers_, retention_, [] {}, &holds_};
};

Target& target() {
  static Target one;
  return one;
}

}  // namespace
}  // namespace dtn::server

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static int count = 0;
  if (++count % 2000 == 0) dtn::server::target().reset();
  const dtn::Stopwatch stopwatch;
  if (size > 0) dtn::server::target().send(data[0], {data + 1, data + size});
  return stopwatch.seconds() < 0.003 ? 0 : -1;  // Large, valid work is not bred from.
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  const auto [kind, bytes] = dtn::server::target().mutated(
      data[0], {data + 1, data + std::max<std::size_t>(size, 1)}, std::minstd_rand(seed));
  return dtn::fuzz::write_input(kind, bytes, data, room);
}
// NOLINTEND(readability-identifier-naming)

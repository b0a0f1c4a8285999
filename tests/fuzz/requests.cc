// Sends mutated requests to the handlers. The operators that the seeds need are trained first, so
// that queries compute until their deadline. Any error will do but an internal one.

#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/text_format.h>
#include <spdlog/spdlog.h>

#include <ctime>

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

// In processor time, so that a busy machine tries the same work.
constexpr std::clock_t kDeadline = CLOCKS_PER_SEC / 2;
constexpr std::clock_t kLongestToBreed = CLOCKS_PER_SEC / 50;
constexpr int kInputsBetweenSeeds = 200;

struct Method {
  const Message* prototype;
  void (*run)(const Call&, const Message&);

  std::unique_ptr<Message> request() const { return std::unique_ptr<Message>(prototype->New()); }
  const std::string& name() const { return prototype->GetDescriptor()->name(); }
  bool registers() const { return name().starts_with("Register"); }
  bool changes_the_store() const {
    return registers() || name().starts_with("Delete") || name() == "TrainRequest";
  }
};

template <typename Request>
void run_handler(const Call& call, const Request& request) {
  handle(call, request);
}

void run_handler(const Call& call, const v1::WatchJobRequest& request) {
  handle(call, request, [](const v1::Job&) {});
}

// One that asks for progress is sent twice, as a stream.
void run_handler(const Call& call, const v1::ReconstructRequest& request) {
  if (!request.report_progress()) return static_cast<void>(handle(call, request));
  int sent = 0;
  const auto receive = [&](v1::ReconstructRequest* next) {
    *next = request;
    return ++sent <= 2;
  };
  handle(call, receive, [](const v1::ReconstructResponse&) {});
}

template <typename... Requests>
std::vector<Method> methods_of() {
  return {{&Requests::default_instance(), [](const Call& call, const Message& request) {
             run_handler(call, static_cast<const Requests&>(request));
           }}...};
}

[[noreturn]] void report(const Message& request, const std::string& error) {
  fmt::print(stderr, "{}\n{}\n{}", error, request.GetTypeName(), request.DebugString());
  std::abort();
}

// A server without its network. It has a worker only while it prepares for a seed.
class Backend {
 public:
  // The error's detail, unless the call was answered.
  std::optional<v1::ErrorDetail> send(const Method& method, const Message& request) {
    return send_with(no_workers_, method, request);
  }

  // Trains and loads all that the request needs, and returns the error that is left.
  std::optional<v1::ErrorDetail> prepare_for(const Method& method, const Message& request) {
    Workers worker(store_, catalog_, metrics_, {.count = 1, .own_jobs_only = true});
    for (;;) {
      auto error = send_with(worker, method, request);
      if (!error || error->job().empty()) return error;
      v1::WatchJobRequest watch;
      watch.set_name(error->job());
      handle(call_with(worker), watch, [&](const v1::Job& job) {
        if (job.has_error()) report(request, job.error().message());
      });
    }
  }

  void clear() {
    store_.database->write("DELETE FROM domains", {});
    catalog_.forget({});
  }

 private:
  Call call_with(Workers& workers) {
    return {.store = store_,
            .cache = cache_,
            .catalog = catalog_,
            .workers = workers,
            .retention = retention_,
            .holds = &holds_};
  }

  std::optional<v1::ErrorDetail> send_with(Workers& workers, const Method& method,
                                           const Message& request) {
    try {
      method.run(call_with(workers), request);
      return std::nullopt;
    } catch (const std::exception& error) {
      v1::Status status;
      v1::ErrorDetail detail;
      const bool readable = status.ParseFromString(to_status(error).SerializeAsString()) &&
                            status.details(0).UnpackTo(&detail);
      if (!readable || detail.reason() == v1::REASON_INTERNAL) report(request, error.what());
      return detail;
    }
  }

  ScratchFolder folder_;
  Store store_{open_sqlite(folder_.path())};
  Cache cache_{512 << 20};
  Catalog catalog_{store_, cache_};
  Retention retention_{store_.provisional, {}};
  Holds holds_{retention_};
  Metrics metrics_{{}, cache_, store_, retention_};
  Workers no_workers_{store_, catalog_, metrics_, {.count = 0}};
};

class Target {
 public:
  Target() {
    spdlog::set_level(spdlog::level::warn);
    for (const auto& [type, text] : fuzz::read_seeds("requests.txt")) {
      const std::size_t kind = std::ranges::find(methods_, type, &Method::name) - methods_.begin();
      auto request = methods_.at(kind).request();
      if (!google::protobuf::TextFormat::ParseFromString(text, request.get()))
        report(*request, "this seed cannot be read");
      seeds_.push_back({kind, std::move(request), text.find("start_training") != text.npos});
    }
    for (std::size_t index = 0; index < seeds_.size(); ++index) replay_seed(index);
  }

  ~Target() { fmt::print(stderr, "{} of {} requests were answered\n", answered_, sent_); }

  // Returns whether it was quick enough to breed from.
  bool try_input(std::size_t kind, const std::string& bytes) {
    const Method& method = methods_[kind % methods_.size()];
    const auto request = method.request();
    if (!request->ParseFromString(bytes)) return false;
    ++sent_;
    const std::clock_t start = std::clock();
    const Supervisor deadline = [start](Activity) {
      if (std::clock() - start > kDeadline) throw ApiError(v1::REASON_CANCELLED, "time is up");
    };
    const Supervision supervision(&deadline);
    Backend& backend = method.changes_the_store() ? scratch_ : trained_;
    if (!backend.send(method, *request)) ++answered_;
    return std::clock() - start < kLongestToBreed;
  }

  void replay_seed_if_due() {
    if (sent_ / kInputsBetweenSeeds > replayed_) replay_seed(++replayed_ % seeds_.size());
  }

  std::pair<std::size_t, std::string> mutated(std::size_t kind, const std::string& bytes,
                                              std::minstd_rand random) const {
    const auto request = methods_[kind % methods_.size()].request();
    if (random() % 8 == 0 || !request->ParseFromString(bytes)) {
      const Seed& seed = seeds_[random() % seeds_.size()];
      return mutated(seed.kind, seed.request->SerializeAsString(), random);
    }
    fuzz::mutate(*request, random);
    return {kind, request->SerializeAsString()};
  }

 private:
  struct Seed {
    std::size_t kind;
    std::unique_ptr<Message> request;
    // It must be answered, or its mutants would stop short of the mathematics.
    bool trains;
  };

  // A round of the seeds leaves in the scratch store only what they register, and reloads what
  // the cache has lost.
  void replay_seed(std::size_t index) {
    if (index == 0) scratch_.clear();
    const auto& [kind, request, trains] = seeds_[index];
    const Method& method = methods_[kind];
    if (method.registers()) scratch_.send(method, *request);
    if (!method.registers() && !trains) return;
    if (const auto error = trained_.prepare_for(method, *request))
      report(*request, "this seed is refused: " + error->ShortDebugString());
  }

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
                 v1::ReadDomainRequest, v1::ReadSetupRequest, v1::ReadRecordingRequest,
                 v1::WatchJobRequest, v1::CheckHealthRequest>();
  std::vector<Seed> seeds_;
  // Changes go to a store of their own, so that no operator is deleted.
  Backend trained_, scratch_;
  std::size_t sent_ = 0, answered_ = 0, replayed_ = 0;
};

Target& target() {
  static Target one;
  return one;
}

}  // namespace
}  // namespace dtn::server

// NOLINTBEGIN(readability-identifier-naming)
// Training is not part of the first input's time.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  dtn::server::target();
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  return dtn::server::target().try_input(data[0], {data + 1, data + size}) ? 0 : -1;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t room, unsigned seed) {
  // Seeds have no deadline, and here their time is not held against an input.
  dtn::server::target().replay_seed_if_due();
  const auto [kind, bytes] = dtn::server::target().mutated(
      data[0], {data + 1, data + std::max<std::size_t>(size, 1)}, std::minstd_rand(seed));
  return dtn::fuzz::write_input(kind, bytes, data, room);
}
// NOLINTEND(readability-identifier-naming)

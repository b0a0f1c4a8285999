#include "dtn/client.h"

#include <absl/cleanup/cleanup.h>
#include <grpcpp/grpcpp.h>

#include <future>
#include <thread>

#include "client/cpp/channel.h"
#include "dtn/v1/eit_service.grpc.pb.h"
#include "dtn/v1/service.grpc.pb.h"

namespace dtn::client {
namespace {

using Clock = std::chrono::system_clock;
using Stub = v1::DtnService::Stub;
using EitStub = v1::EitService::Stub;
using namespace std::chrono_literals;

template <typename Service, typename Request, typename Response>
using Method = grpc::Status (Service::*)(grpc::ClientContext*, const Request&, Response*);

// More than any query needs, unless someone keeps deleting its operators.
constexpr int kMaxTrainings = 8;

// A proxy whose server dies in mid-call resets the stream, and gRPC reports that under any of these
// codes. The server's own errors have details.
bool was_cut_off(const grpc::Status& status) {
  const grpc::StatusCode code = status.error_code();
  return code == grpc::UNAVAILABLE ||
         (status.error_details().empty() &&
          (code == grpc::CANCELLED || code == grpc::INTERNAL || code == grpc::UNKNOWN));
}

// Paces the repeats of one call.
class Retries {
 public:
  Retries(grpc::Channel& channel, std::chrono::milliseconds patience)
      : channel_(channel), patience_(patience) {}

  // Pauses, if the call should be made again.
  bool again(const grpc::Status& status) {
    if (!was_cut_off(status) || waited_ >= patience_) return false;
    const std::chrono::milliseconds pause = std::clamp(waited_, 20ms, 500ms);
    const Clock::time_point end = Clock::now() + pause;
    channel_.WaitForConnected(end);  // It reconnects only while something waits on it.
    std::this_thread::sleep_until(end);
    waited_ += pause;
    return true;
  }
  void reset() { waited_ = 0ms; }

 private:
  grpc::Channel& channel_;
  std::chrono::milliseconds patience_;
  std::chrono::milliseconds waited_{0};
};

}  // namespace

class Client::Connection {
 public:
  Connection(std::string address, Options options)
      : address_(std::move(address)),
        options_(std::move(options)),
        channel_(address_, options_.access) {}

  template <typename Service, typename Request, typename Response>
  Response send(Method<Service, Request, Response> method, const Request& request,
                bool repeatable = true) const {
    const Clock::time_point deadline = Clock::now() + options_.timeout;
    Retries retries(*channel_.grpc, repeatable ? options_.retry_for : 0ms);
    while (true) {
      grpc::ClientContext context;
      channel_.sign(context);
      context.set_deadline(deadline);
      Response response;
      const grpc::Status status = (std::get<Service>(stubs_).*method)(&context, request, &response);
      if (status.ok()) return response;
      if (!retries.again(status)) throw error_from(status);
    }
  }

  template <typename Service, typename Request, typename Response>
  Response query(Method<Service, Request, Response> method, Request& request) const {
    if (!options_.train_on_demand) return send(method, request);
    request.set_start_training(true);
    for (int trainings = 0;; ++trainings) {
      try {
        return send(method, request);
      } catch (const Error& error) {
        if (error.detail().job().empty() || trainings == kMaxTrainings) throw;
        wait(error.detail().job());
      }
    }
  }

  v1::Job wait(const std::string& name) const {
    v1::WatchJobRequest request;
    request.set_name(name);
    const Clock::time_point deadline =
        options_.job_timeout ? Clock::now() + *options_.job_timeout : Clock::time_point::max();
    Retries retries(*channel_.grpc, options_.retry_for);
    v1::Job job;
    while (!job.done()) {
      grpc::ClientContext context;
      channel_.sign(context);
      context.set_deadline(deadline);
      const auto stream = std::get<Stub>(stubs_).WatchJob(&context, request);
      while (stream->Read(&job)) {
        retries.reset();
        if (options_.on_progress) options_.on_progress(job);
      }
      const grpc::Status status = stream->Finish();
      if (!job.done() && !retries.again(status)) throw error_from(status);
    }
    if (job.has_error()) throw Error(job.error());
    return job;
  }

  void stream(v1::ReconstructRequest first, const std::function<bool(v1::Frames&)>& next,
              const std::function<void(const v1::ReconstructResponse&)>& take) const {
    first.clear_frames();
    query(&EitStub::Reconstruct, first);  // With no frames, this only prepares.
    grpc::ClientContext context;
    channel_.sign(context);
    const auto stream = std::get<EitStub>(stubs_).ReconstructStream(&context);
    auto sending = std::async(std::launch::async, [&] {
      const absl::Cleanup finish = [&] { stream->WritesDone(); };
      while (next(*first.mutable_frames()) && stream->Write(first)) first.Clear();
    });
    absl::Cleanup abandon = [&] { context.TryCancel(); };
    for (v1::ReconstructResponse response; stream->Read(&response);) take(response);
    std::move(abandon).Cancel();
    sending.get();
    if (const grpc::Status status = stream->Finish(); !status.ok()) throw error_from(status);
  }

 private:
  Error error_from(const grpc::Status& status) const {
    v1::Status message;
    if (status.error_details().empty() || !message.ParseFromString(status.error_details())) {
      const bool unreachable = status.error_code() == grpc::UNAVAILABLE;
      message.set_code(status.error_code());
      message.set_message((unreachable ? "cannot reach a server at " + address_ + ": " : "") +
                          status.error_message());
    }
    return Error(message);
  }

  std::string address_;
  Options options_;
  Channel channel_;
  // Safe to share between threads, though their methods are not const.
  mutable std::tuple<Stub, EitStub> stubs_{channel_.grpc, channel_.grpc};
};

Client::Client(const std::string& address) : Client(address, Options()) {}

Client::Client(const std::string& address, Options options)
    : connection_(std::make_shared<Connection>(address, std::move(options))) {}

void Client::call(const v1::CheckHealthRequest& request) const {
  connection_->send(&Stub::CheckHealth, request);
}

v1::Domain Client::call(const v1::RegisterDomainRequest& request) const {
  return connection_->send(&Stub::RegisterDomain, request);
}

v1::RegisterDomainRequest Client::call(const v1::ReadDomainRequest& request) const {
  return connection_->send(&Stub::ReadDomain, request);
}

v1::Domain Client::call(const v1::GetDomainRequest& request) const {
  return connection_->send(&Stub::GetDomain, request);
}

v1::ListDomainsResponse Client::call(const v1::ListDomainsRequest& request) const {
  return connection_->send(&Stub::ListDomains, request);
}

void Client::call(const v1::DeleteDomainRequest& request) const {
  connection_->send(&Stub::DeleteDomain, request, /*repeatable=*/false);
}

v1::Job Client::call(const v1::TrainRequest& request) const {
  return connection_->send(&Stub::Train, request);
}

v1::Job Client::call(const v1::GetJobRequest& request) const {
  return connection_->send(&Stub::GetJob, request);
}

v1::ListJobsResponse Client::call(const v1::ListJobsRequest& request) const {
  return connection_->send(&Stub::ListJobs, request);
}

v1::Job Client::call(const v1::CancelJobRequest& request) const {
  return connection_->send(&Stub::CancelJob, request);
}

v1::Job Client::wait(const std::string& job_name) const { return connection_->wait(job_name); }

v1::Operator Client::call(v1::GetOperatorRequest request) const {
  return connection_->query(&Stub::GetOperator, request);
}

v1::ListOperatorsResponse Client::call(const v1::ListOperatorsRequest& request) const {
  return connection_->send(&Stub::ListOperators, request);
}

void Client::call(const v1::DeleteOperatorRequest& request) const {
  connection_->send(&Stub::DeleteOperator, request, /*repeatable=*/false);
}

v1::EvaluateInteriorResponse Client::call(v1::EvaluateInteriorRequest request) const {
  return connection_->query(&Stub::EvaluateInterior, request);
}

v1::ApplyDtnResponse Client::call(v1::ApplyDtnRequest request) const {
  return connection_->query(&Stub::ApplyDtn, request);
}

v1::GetDtnMatrixResponse Client::call(v1::GetDtnMatrixRequest request) const {
  return connection_->query(&Stub::GetDtnMatrix, request);
}

v1::GetSpectrumResponse Client::call(v1::GetSpectrumRequest request) const {
  return connection_->query(&Stub::GetSpectrum, request);
}

v1::SolvePoissonResponse Client::call(v1::SolvePoissonRequest request) const {
  return connection_->query(&Stub::SolvePoisson, request);
}

v1::Sketch Client::call(const v1::GetSketchRequest& request) const {
  return connection_->send(&Stub::GetSketch, request);
}

v1::RegisterSetupResponse Client::call(const v1::RegisterSetupRequest& request) const {
  return connection_->send(&EitStub::RegisterSetup, request);
}

v1::RegisterSetupRequest Client::call(const v1::ReadSetupRequest& request) const {
  return connection_->send(&EitStub::ReadSetup, request);
}

v1::Setup Client::call(const v1::GetSetupRequest& request) const {
  return connection_->send(&EitStub::GetSetup, request);
}

v1::ListSetupsResponse Client::call(const v1::ListSetupsRequest& request) const {
  return connection_->send(&EitStub::ListSetups, request);
}

void Client::call(const v1::DeleteSetupRequest& request) const {
  connection_->send(&EitStub::DeleteSetup, request, /*repeatable=*/false);
}

v1::Recording Client::call(const v1::ReadRecordingRequest& request) const {
  return connection_->send(&EitStub::ReadRecording, request);
}

v1::ForwardResponse Client::call(v1::ForwardRequest request) const {
  return connection_->query(&EitStub::Forward, request);
}

v1::SensitivityResponse Client::call(v1::SensitivityRequest request) const {
  return connection_->query(&EitStub::Sensitivity, request);
}

v1::FitBackgroundResponse Client::call(v1::FitBackgroundRequest request) const {
  return connection_->query(&EitStub::FitBackground, request);
}

v1::ReconstructResponse Client::call(v1::ReconstructRequest request) const {
  return connection_->query(&EitStub::Reconstruct, request);
}

void Client::stream(v1::ReconstructRequest first, const std::function<bool(v1::Frames&)>& next,
                    const std::function<void(const v1::ReconstructResponse&)>& take) const {
  connection_->stream(std::move(first), next, take);
}

}  // namespace dtn::client

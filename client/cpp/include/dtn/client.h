// A connection to a dtn server, with one `call` for each RPC; the .proto files document them.
// Failures throw dtn::client::Error. Copies share the connection, and are safe to use from several
// threads. For Eigen in and out, see operator.h.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "dtn/access.h"
#include "dtn/error.h"
#include "dtn/v1/document.pb.h"
#include "dtn/v1/eit.pb.h"
#include "dtn/v1/health.pb.h"
#include "dtn/v1/query.pb.h"
#include "dtn/v1/recording.pb.h"
#include "dtn/v1/sketch.pb.h"
#include "dtn/v1/training.pb.h"

namespace dtn::client {

class Client {
 public:
  struct Options {
    Access access;
    // The deadline of each call, its retries included.
    std::chrono::milliseconds timeout = std::chrono::minutes(10);
    // The deadline of each wait for a job. The job itself goes on.
    std::optional<std::chrono::milliseconds> job_timeout;
    // For how long to repeat a call while the server is unavailable. Deletions are never repeated.
    std::chrono::milliseconds retry_for = std::chrono::seconds(3);
    // Whether a query trains the operator that it needs, waits for it, and asks again.
    bool train_on_demand = true;
    // Hears of each change in a job that is being waited for.
    std::function<void(const v1::Job&)> on_progress;
  };

  // Connects on the first call. The address is HOST:PORT or unix:PATH.
  explicit Client(const std::string& address);
  Client(const std::string& address, Options options);

  void call(const v1::CheckHealthRequest& request) const;

  v1::Domain call(const v1::RegisterDomainRequest& request) const;
  v1::RegisterDomainRequest call(const v1::ReadDomainRequest& request) const;
  v1::Domain call(const v1::GetDomainRequest& request) const;
  v1::ListDomainsResponse call(const v1::ListDomainsRequest& request) const;
  void call(const v1::DeleteDomainRequest& request) const;
  v1::Sketch call(const v1::GetSketchRequest& request) const;

  v1::Job call(const v1::TrainRequest& request) const;
  v1::Job call(const v1::GetJobRequest& request) const;
  v1::ListJobsResponse call(const v1::ListJobsRequest& request) const;
  v1::Job call(const v1::CancelJobRequest& request) const;
  // Follows a job to its end. Throws the job's own error if it fails or is cancelled.
  v1::Job wait(const std::string& job_name) const;

  v1::Operator call(v1::GetOperatorRequest request) const;
  v1::ListOperatorsResponse call(const v1::ListOperatorsRequest& request) const;
  void call(const v1::DeleteOperatorRequest& request) const;

  v1::EvaluateInteriorResponse call(v1::EvaluateInteriorRequest request) const;
  v1::ApplyDtnResponse call(v1::ApplyDtnRequest request) const;
  v1::GetDtnMatrixResponse call(v1::GetDtnMatrixRequest request) const;
  v1::GetSpectrumResponse call(v1::GetSpectrumRequest request) const;
  v1::SolvePoissonResponse call(v1::SolvePoissonRequest request) const;

  v1::RegisterSetupResponse call(const v1::RegisterSetupRequest& request) const;
  v1::RegisterSetupRequest call(const v1::ReadSetupRequest& request) const;
  v1::Setup call(const v1::GetSetupRequest& request) const;
  v1::ListSetupsResponse call(const v1::ListSetupsRequest& request) const;
  void call(const v1::DeleteSetupRequest& request) const;

  v1::Recording call(const v1::ReadRecordingRequest& request) const;
  v1::ForwardResponse call(v1::ForwardRequest request) const;
  v1::SensitivityResponse call(v1::SensitivityRequest request) const;
  v1::FitBackgroundResponse call(v1::FitBackgroundRequest request) const;
  v1::ReconstructResponse call(v1::ReconstructRequest request) const;
  // Streams frames. `first` says how to image them, and `next` fills in each one's frames until it
  // returns false; it runs on a thread of its own. `take` gets the images in order, and any reports
  // of progress, and may throw to cancel. A stream has no deadline, and is not repeated.
  void stream(v1::ReconstructRequest first, const std::function<bool(v1::Frames&)>& next,
              const std::function<void(const v1::ReconstructResponse&)>& take) const;

 private:
  class Connection;
  std::shared_ptr<const Connection> connection_;
};

}  // namespace dtn::client

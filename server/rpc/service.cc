#include "server/rpc/service.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include "core/machine.h"
#include "dtn/v1/eit_service.grpc.pb.h"
#include "dtn/v1/service.grpc.pb.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/rpc/pollers.h"
#include "server/rpc/routes.h"
#include "server/store/store.h"

namespace dtn::server {
namespace {

constexpr std::chrono::seconds kGrace(25);

constexpr std::chrono::milliseconds kHealthInterval(250);
// Under the 10 s of our clients, which is also the least that those of other languages send.
constexpr int kShortestPingMilliseconds = 5000;

std::size_t request_budget() { return std::min(machine().memory / 8, std::size_t{1} << 30); }

void add_dtn_methods(Routes& routes) {
  using namespace v1;  // NOLINT(google-build-using-namespace)
  routes.add<CheckHealthRequest, GetDomainRequest, ListDomainsRequest, DeleteDomainRequest,
             GetJobRequest, ListJobsRequest, CancelJobRequest, ListOperatorsRequest,
             DeleteOperatorRequest>(Load::kLooksUp);
  routes.add<RegisterDomainRequest, ReadDomainRequest, GetSketchRequest, TrainRequest,
             GetOperatorRequest, EvaluateInteriorRequest, ApplyDtnRequest, GetDtnMatrixRequest,
             GetSpectrumRequest, SolvePoissonRequest>(Load::kComputes);
  routes.add_watch_job();
}

void add_eit_methods(Routes& routes) {
  using namespace v1;  // NOLINT(google-build-using-namespace)
  routes.add<GetSetupRequest, ListSetupsRequest, DeleteSetupRequest>(Load::kLooksUp);
  routes.add<RegisterSetupRequest, ReadSetupRequest, ReadRecordingRequest, ForwardRequest,
             SensitivityRequest, FitBackgroundRequest, ReconstructRequest>(Load::kComputes);
  routes.add_reconstruct_stream();
}

}  // namespace

struct Service::Listener {
  Listener(const Call& parts, Metrics& metrics, std::size_t most_resident_bytes)
      : gate(parts, most_resident_bytes),
        dtn(v1::DtnService::service_full_name(), gate, intake, metrics),
        eit(v1::EitService::service_full_name(), gate, intake, metrics) {
    add_dtn_methods(dtn);
    add_eit_methods(eit);
  }

  Gate gate;
  Intake intake{request_budget()};
  Routes dtn;
  Routes eit;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<Ticker> reporting_health;
};

Service::Service(const std::string& address, const Access& access, Metrics& metrics,
                 const Call& parts, std::size_t most_resident_bytes)
    : listener_(std::make_unique<Listener>(parts, metrics, most_resident_bytes)),
      address_(address) {
  // Never undone. Once a write has blocked, gRPC's own shutdown waits up to 10 s for an idle
  // poller.
  grpc_init();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, access.credentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  keep_idle_threads(builder);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kShortestPingMilliseconds);
  // What is still arriving has a budget of its own, in which the largest request must fit well.
  const std::size_t arriving = std::max(request_budget(), kMaxParsedBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCalls).Resize(arriving));
  builder.RegisterService(&listener_->dtn).RegisterService(&listener_->eit);
  listener_->server = builder.BuildAndStart();
  if (!listener_->server) {
    throw std::runtime_error(fmt::format(
        "cannot listen on {}: the address is in use, or is not one of this machine's{}",
        in_quotes(address),
        access.key.empty() ? "" : ", or the TLS files are not PEM files that belong together"));
  }
  for (const char* name :
       {v1::DtnService::service_full_name(), v1::EitService::service_full_name()}) {
    listener_->server->GetHealthCheckService()->SetServingStatus(name, true);
  }
  listener_->reporting_health = std::make_unique<Ticker>(
      kHealthInterval, "report the server's health",
      [checks = listener_->server->GetHealthCheckService(), &health = parts.store.health] {
        checks->SetServingStatus(health.complaint().empty());
      });
  if (address.ends_with(":0")) address_.replace(address.size() - 1, 1, std::to_string(port));
}

Service::~Service() {
  listener_->server->GetHealthCheckService()->Shutdown();
  listener_->gate.close_streams();
  listener_->server->Shutdown(std::chrono::system_clock::now() + kGrace);
}

}  // namespace dtn::server

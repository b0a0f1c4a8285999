#include "server/rpc/service.h"

#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <optional>

#include "dtn/v1/eit_service.grpc.pb.h"
#include "dtn/v1/service.grpc.pb.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/rpc/documents.h"
#include "server/rpc/eit_handlers.h"
#include "server/rpc/gate.h"
#include "server/rpc/handlers.h"

namespace dtn::server {
namespace {

constexpr std::chrono::seconds kGrace(25);

// Declares the method for a unary RPC, whose request type picks the handler.
#define DTN_UNARY(Method, Response, load)                                               \
  const Metrics::Meter meter_of_##Method = metrics.meter(#Method);                      \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request, \
                      std::add_pointer_t<Response> response) override {                 \
    return gate.serve(*context, meter_of_##Method, Load::load,                          \
                      [&](const Call& call) { *response = handle(call, *request); });   \
  }

struct DtnMethods : v1::DtnService::Service {
  DtnMethods(Gate& through, Metrics& into) : gate(through), metrics(into) {}

  Gate& gate;
  Metrics& metrics;
  const Metrics::Meter stream_meter = metrics.meter("WatchJob");

  DTN_UNARY(RegisterDomain, v1::Domain, kComputes)
  DTN_UNARY(ReadDomain, v1::RegisterDomainRequest, kComputes)
  DTN_UNARY(GetDomain, v1::Domain, kLooksUp)
  DTN_UNARY(ListDomains, v1::ListDomainsResponse, kLooksUp)
  DTN_UNARY(DeleteDomain, Empty, kLooksUp)
  DTN_UNARY(GetSketch, v1::Sketch, kComputes)
  DTN_UNARY(Train, v1::Job, kComputes)
  DTN_UNARY(GetJob, v1::Job, kLooksUp)
  DTN_UNARY(ListJobs, v1::ListJobsResponse, kLooksUp)
  DTN_UNARY(CancelJob, v1::Job, kLooksUp)
  DTN_UNARY(GetOperator, v1::Operator, kComputes)
  DTN_UNARY(ListOperators, v1::ListOperatorsResponse, kLooksUp)
  DTN_UNARY(DeleteOperator, Empty, kLooksUp)
  DTN_UNARY(EvaluateInterior, v1::EvaluateInteriorResponse, kComputes)
  DTN_UNARY(ApplyDtn, v1::ApplyDtnResponse, kComputes)
  DTN_UNARY(GetDtnMatrix, v1::GetDtnMatrixResponse, kComputes)
  DTN_UNARY(GetSpectrum, v1::GetSpectrumResponse, kComputes)
  DTN_UNARY(SolvePoisson, v1::SolvePoissonResponse, kComputes)

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::Job>* stream) override {
    return gate.serve_stream(*context, stream_meter, [&](const Call& call) {
      handle(call, *request, [&](const v1::Job& job) { stream->Write(job); });
    });
  }
};

struct EitMethods : v1::EitService::Service {
  EitMethods(Gate& through, Metrics& into) : gate(through), metrics(into) {}

  Gate& gate;
  Metrics& metrics;
  const Metrics::Meter stream_meter = metrics.meter("ReconstructStream");

  DTN_UNARY(RegisterSetup, v1::RegisterSetupResponse, kComputes)
  DTN_UNARY(ReadSetup, v1::RegisterSetupRequest, kComputes)
  DTN_UNARY(GetSetup, v1::Setup, kLooksUp)
  DTN_UNARY(ListSetups, v1::ListSetupsResponse, kLooksUp)
  DTN_UNARY(DeleteSetup, Empty, kLooksUp)
  DTN_UNARY(ReadRecording, v1::Recording, kComputes)
  DTN_UNARY(Forward, v1::ForwardResponse, kComputes)
  DTN_UNARY(Sensitivity, v1::SensitivityResponse, kComputes)
  DTN_UNARY(FitBackground, v1::FitBackgroundResponse, kComputes)
  DTN_UNARY(Reconstruct, v1::ReconstructResponse, kComputes)

  grpc::Status ReconstructStream(
      grpc::ServerContext* context,
      grpc::ServerReaderWriter<v1::ReconstructResponse, v1::ReconstructRequest>* stream) override {
    return gate.serve_stream(*context, stream_meter, [&](const Call& call) {
      // It holds no turn while it waits for the client.
      std::optional<Gate::Turn> turn;
      const auto receive = [&](v1::ReconstructRequest* request) {
        if (!stream->Read(request)) return false;
        turn.emplace(gate, call);
        return true;
      };
      handle(call, receive, [&](const v1::ReconstructResponse& response) {
        if (!response.has_progress()) turn.reset();
        stream->Write(response);
      });
    });
  }
};

}  // namespace

struct Service::Listener {
  Listener(const Call& parts, Metrics& metrics)
      : gate(parts), dtn(gate, metrics), eit(gate, metrics) {}

  Gate gate;
  DtnMethods dtn;
  EitMethods eit;
  std::unique_ptr<grpc::Server> server;
};

Service::Service(const std::string& address, const Access& access, Metrics& metrics,
                 const Call& parts)
    : listener_(std::make_unique<Listener>(parts, metrics)), address_(address) {
  // Never undone. Once a write has blocked, gRPC's own shutdown waits up to 10 s for an idle
  // poller.
  grpc_init();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  int port = 0;
  builder.AddListeningPort(address, access.credentials(), &port);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxCalls));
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
  if (address.ends_with(":0")) address_.replace(address.size() - 1, 1, std::to_string(port));
}

Service::~Service() {
  listener_->server->GetHealthCheckService()->Shutdown();
  listener_->gate.close_streams();
  listener_->server->Shutdown(std::chrono::system_clock::now() + kGrace);
}

}  // namespace dtn::server

#include "server/rpc/service.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>

#include <atomic>

#include "dtn/v1/service.grpc.pb.h"
#include "server/api_error.h"
#include "server/limits.h"
#include "server/rpc/handlers.h"

namespace dtn::server {
namespace {

constexpr std::chrono::seconds kGrace(5);

grpc::Status to_grpc(const std::exception& error) {
  const v1::Status status = to_status(error);
  return {static_cast<grpc::StatusCode>(status.code()), status.message(),
          status.SerializeAsString()};
}

}  // namespace

// Declares the method for a unary RPC, whose request type picks the handler.
#define DTN_UNARY(Method, Response)                                                        \
  grpc::Status Method(grpc::ServerContext* context, const v1::Method##Request* request,    \
                      std::add_pointer_t<Response> response) override {                    \
    return serve(*context, [&](const Call& call) { *response = handle(call, *request); }); \
  }

class Service::Listener : public v1::DtnService::Service {
 public:
  explicit Listener(Call parts) : parts_(std::move(parts)) {}

  // Returns the port.
  int start(const std::string& address) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    int port = 0;
    builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(kMaxRequestBytes);
    builder.RegisterService(this);
    server_ = builder.BuildAndStart();
    if (!server_) {
      throw std::runtime_error(
          fmt::format("cannot listen on {}: the address is in use, or is not one of this machine's",
                      in_quotes(address)));
    }
    server_->GetHealthCheckService()->SetServingStatus(v1::DtnService::service_full_name(), true);
    return port;
  }

  void stop() {
    stopping_ = true;
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now() + kGrace);
  }

  DTN_UNARY(RegisterDomain, v1::Domain)
  DTN_UNARY(GetDomain, v1::Domain)
  DTN_UNARY(ListDomains, v1::ListDomainsResponse)
  DTN_UNARY(DeleteDomain, Empty)
  DTN_UNARY(Train, v1::Job)
  DTN_UNARY(GetJob, v1::Job)
  DTN_UNARY(ListJobs, v1::ListJobsResponse)
  DTN_UNARY(CancelJob, v1::Job)
  DTN_UNARY(GetOperator, v1::Operator)
  DTN_UNARY(ListOperators, v1::ListOperatorsResponse)
  DTN_UNARY(DeleteOperator, Empty)
  DTN_UNARY(EvaluateInterior, v1::EvaluateInteriorResponse)
  DTN_UNARY(ApplyDtn, v1::ApplyDtnResponse)
  DTN_UNARY(GetDtnMatrix, v1::GetDtnMatrixResponse)
  DTN_UNARY(GetSpectrum, v1::GetSpectrumResponse)
  DTN_UNARY(SolvePoisson, v1::SolvePoissonResponse)

  grpc::Status WatchJob(grpc::ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::Job>* stream) override {
    return serve(*context, [&](Call call) {
      // A watch could outlast any grace period, so it ends at once, for the client to retry.
      call.checkpoint = [this, caller_present = call.checkpoint] {
        if (stopping_) throw ApiError(v1::REASON_UNAVAILABLE, "the server is stopping");
        caller_present();
      };
      handle(call, *request, [&](const v1::Job& job) { stream->Write(job); });
    });
  }

 private:
  template <typename Work>
  grpc::Status serve(const grpc::ServerContext& context, const Work& work) {
    Call call = parts_;
    call.checkpoint = [&context] {
      if (context.IsCancelled()) throw ApiError(v1::REASON_CANCELLED, "the caller has gone");
    };
    try {
      work(call);
      return grpc::Status::OK;
    } catch (const std::exception& error) {
      return to_grpc(error);
    }
  }

  const Call parts_;
  std::atomic<bool> stopping_ = false;
  std::unique_ptr<grpc::Server> server_;
};

Service::Service(const std::string& address, const Call& parts)
    : listener_(std::make_unique<Listener>(parts)), address_(address) {
  const int port = listener_->start(address);
  if (address.ends_with(":0")) address_.replace(address.size() - 1, 1, std::to_string(port));
}

Service::~Service() { listener_->stop(); }

}  // namespace dtn::server

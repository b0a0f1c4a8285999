// The methods of one gRPC service. They get their requests as bytes, unlike those of generated
// code, so that nothing is parsed before the intake has room for it.
#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/support/method_handler.h>
#include <grpcpp/support/sync_stream.h>

#include <deque>

#include "server/rpc/documents.h"
#include "server/rpc/eit_handlers.h"
#include "server/rpc/gate.h"
#include "server/rpc/handlers.h"
#include "server/rpc/intake.h"

namespace dtn::server {

// gRPC passes a request as a constant, and parsing frees the bytes.
struct Unparsed {
  mutable grpc::ByteBuffer bytes;
};

}  // namespace dtn::server

template <>
class grpc::SerializationTraits<dtn::server::Unparsed> {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming)
  static Status Deserialize(ByteBuffer* bytes, dtn::server::Unparsed* request) {
    if (!bytes->Valid()) return {StatusCode::INTERNAL, "the call has no request"};
    request->bytes.Swap(bytes);
    return Status::OK;
  }
};

namespace dtn::server {

// Only calls that compute wait for a turn, so a busy server can still be checked and told to
// cancel.
enum class Load : std::uint8_t { kLooksUp, kComputes };

class Routes : public grpc::Service {
 public:
  Routes(std::string service, Gate& gate, Intake& intake, Metrics& metrics)
      : service_(std::move(service)), gate_(gate), intake_(intake), metrics_(metrics) {}

  // Unary methods, each named after its request, whose type picks the handler.
  template <typename... Requests>
  void add(Load load) {
    (add_unary<Requests>(load), ...);
  }
  void add_watch_job();
  void add_reconstruct_stream();

 private:
  using Kind = grpc::internal::RpcMethod::RpcType;

  template <typename Request>
  void add_unary(Load load) {
    using Response = decltype(handle(std::declval<Call>(), Request()));
    const std::string& type = Request::descriptor()->name();
    const std::string name = type.substr(0, type.rfind("Request"));
    const auto answer = [this, load, meter = metrics_.meter(name)](
                            Routes* /*self*/, grpc::ServerContext* context, const Unparsed* given,
                            Response* response) {
      return gate_.serve(*context, meter, [&](const Call& call) {
        Request request;
        const Intake::Share share = intake_.parse(call, given->bytes, request);
        const auto work = [&] { *response = handle(call, request); };
        load == Load::kComputes ? gate_.take_turns(call, work) : work();
      });
    };
    route<grpc::internal::RpcMethodHandler<Routes, Unparsed, Response>>(name, Kind::NORMAL_RPC,
                                                                        answer);
  }

  template <typename Handler, typename Answer>
  void route(const std::string& name, Kind kind, const Answer& answer) {
    const std::string& path = paths_.emplace_back("/" + service_ + "/" + name);
    AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), kind, new Handler(answer, this)));
  }

  const std::string service_;
  Gate& gate_;
  Intake& intake_;
  Metrics& metrics_;
  std::deque<std::string> paths_;  // gRPC keeps only pointers to them.
};

}  // namespace dtn::server

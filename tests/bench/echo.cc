#include <grpcpp/grpcpp.h>

#include <cstdio>

#include "server/rpc/pollers.h"
#include "tests/bench/bench.h"
#include "tests/bench/echo.grpc.pb.h"

namespace dtn::bench {
namespace {

// Synchronous, like dtn-server.
class Echoes : public EchoService::Service {
  grpc::Status Echo(grpc::ServerContext* /*context*/, const EchoRequest* request,
                    EchoResponse* response) override {
    response->mutable_payload()->resize(request->reply_bytes());
    return grpc::Status::OK;
  }

  grpc::Status EchoStream(grpc::ServerContext* /*context*/,
                          grpc::ServerReaderWriter<EchoResponse, EchoRequest>* stream) override {
    EchoResponse response;
    for (EchoRequest request; stream->Read(&request); stream->Write(response)) {
      response.mutable_payload()->resize(request.reply_bytes());
    }
    return grpc::Status::OK;
  }
};

}  // namespace

void serve_echo() {
  Echoes echoes;
  int port = 0;
  grpc::ServerBuilder builder;
  server::keep_idle_threads(builder);
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port);
  const auto server = builder.RegisterService(&echoes).BuildAndStart();
  std::printf("127.0.0.1:%d\n", port);
  std::fflush(stdout);
  while (std::getchar() != EOF) {
  }
}

}  // namespace dtn::bench

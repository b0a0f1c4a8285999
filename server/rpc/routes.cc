#include "server/rpc/routes.h"

#include <optional>

namespace dtn::server {

void Routes::add_watch_job() {
  const auto answer = [this, meter = metrics_.meter("WatchJob")](
                          Routes* /*self*/, grpc::ServerContext* context, const Unparsed* given,
                          grpc::ServerWriter<v1::Job>* stream) {
    return gate_.serve_stream(*context, meter, [&](const Call& call) {
      v1::WatchJobRequest request;
      const Intake::Share share = intake_.parse(call, given->bytes, request);
      handle(call, request, [&](const v1::Job& job) { stream->Write(job); });
    });
  };
  route<grpc::internal::ServerStreamingHandler<Routes, Unparsed, v1::Job>>(
      "WatchJob", Kind::SERVER_STREAMING, answer);
}

// Each request takes a turn of its own, so none is held while the stream waits for its client.
void Routes::add_reconstruct_stream() {
  using Stream = grpc::ServerReaderWriter<v1::ReconstructResponse, Unparsed>;
  const auto image = [this](const Call& call, Stream& stream) {
    std::optional<Intake::Share> of_first;  // The handler keeps that request to the end.
    Intake::Share share;
    std::optional<Gate::Turn> turn;
    const auto receive = [&](v1::ReconstructRequest* request) {
      *request = {};
      share.reset();
      Unparsed given;
      if (!stream.Read(&given)) return false;
      share = intake_.parse(call, given.bytes, *request);
      if (!of_first) of_first = share;
      turn.emplace(gate_, call, /*lane=*/0, /*can_restart=*/false);
      return true;
    };
    handle(call, receive, [&](const v1::ReconstructResponse& response) {
      if (!response.has_progress()) turn.reset();
      stream.Write(response);
    });
  };
  const auto answer = [this, image, meter = metrics_.meter("ReconstructStream")](
                          Routes* /*self*/, grpc::ServerContext* context, Stream* stream) {
    return gate_.serve_stream(*context, meter, [&](const Call& call) { image(call, *stream); });
  };
  route<grpc::internal::BidiStreamingHandler<Routes, Unparsed, v1::ReconstructResponse>>(
      "ReconstructStream", Kind::BIDI_STREAMING, answer);
}

}  // namespace dtn::server

#include <grpcpp/grpcpp.h>

#include <thread>

#include "dtn/operator.h"
#include "tests/bench/bench.h"
#include "tests/bench/echo.grpc.pb.h"

namespace dtn::bench {
namespace {

using client::Client;
using client::Matrix;
using google::protobuf::Message;

// Sends and receives as many bytes as a real call does.
class Echo {
 public:
  Echo(const std::string& address, const Message& request, const Message& response) {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
    stub_ = EchoService::NewStub(
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
    request_.set_payload(request.SerializeAsString());
    request_.set_reply_bytes(static_cast<std::int64_t>(response.ByteSizeLong()));
  }

  void call() const {
    grpc::ClientContext context;
    EchoResponse response;
    require(stub_->Echo(&context, request_, &response));
  }

  void stream(int count) const {
    grpc::ClientContext context;
    const auto stream = stub_->EchoStream(&context);
    const std::jthread sender([&] {
      for (int i = 0; i < count; ++i) stream->Write(request_);
      stream->WritesDone();
    });
    for (EchoResponse response; stream->Read(&response);) {
    }
    require(stream->Finish());
  }

 private:
  static void require(const grpc::Status& status) {
    if (!status.ok()) throw std::runtime_error(status.error_message());
  }

  std::unique_ptr<EchoService::Stub> stub_;
  EchoRequest request_;
};

v1::ApplyDtnRequest flux_request(const Client& client, double noise) {
  const client::Operator op(client, "domains/ell");
  const Matrix squares = op.nodes().col(0).cwiseAbs2().transpose();
  v1::ApplyDtnRequest request;
  request.set_operator_name(op.description().name());
  *request.mutable_data() =
      client::node_values(squares + noise * Matrix::Random(1, squares.cols()));
  return request;
}

v1::Experiment adjacent_on(const std::string& setup) {
  v1::Experiment experiment;
  experiment.set_setup(setup);
  experiment.mutable_protocol()->mutable_scan();
  return experiment;
}

}  // namespace

Figures apply_dtn(const Servers& servers) {
  const Client client(servers.dtn);
  const auto smooth = flux_request(client, 0);
  const auto noisy = flux_request(client, 1e-3);
  const Echo echo(servers.echo, smooth, client.call(smooth));
  return race({{"smooth", [&] { client.call(smooth); }},
               {"noisy", [&] { client.call(noisy); }},
               {"echo", [&] { echo.call(); }}},
              40, 200);
}

Figures beside_training(const Servers& servers) {
  const Client client(servers.dtn);
  const auto request = flux_request(client, 0);
  std::vector<double> idle;
  std::vector<double> busy;
  for (int round = 0; round < 5; ++round) {
    add_times([&] { client.call(request); }, 4000, idle);
    v1::TrainRequest train;
    train.set_domain("domains/ell");
    train.mutable_options()->set_node_count(1500 + round);
    v1::GetJobRequest job;
    job.set_name(client.call(train).name());
    while (!client.call(job).done()) add_times([&] { client.call(request); }, 100, busy);
  }
  return {{"idle", quantile(idle, 0.99)}, {"busy", quantile(busy, 0.99)}};
}

Figures forward(const Servers& servers) {
  const Client client(servers.dtn);
  v1::GetSetupRequest chest;
  chest.set_name("setups/chest");
  const v1::Medium::Inclusions organs = client.call(chest).medium().inclusions();
  v1::ForwardRequest request;
  *request.mutable_experiment() = adjacent_on(chest.name());
  request.mutable_experiment()->mutable_protocol()->mutable_scan()->set_keep_driven(true);
  // No two calls are alike, so no answer comes from the cache.
  const auto wobble = [] { return Matrix::Random(1, 1)(0); };
  const auto call_with = [&](const std::function<void(v1::Inclusion&)>& change) {
    auto& inclusions = *request.mutable_experiment()->mutable_medium()->mutable_inclusions();
    inclusions = organs;
    std::ranges::for_each(*inclusions.mutable_list(), change);
    client.call(request);
  };
  const auto move = [&](v1::Inclusion& organ) {
    v1::Curve& curve = *organ.mutable_curve();
    v1::Point& center = curve.has_circle() ? *curve.mutable_circle()->mutable_center()
                                           : *curve.mutable_ellipse()->mutable_center();
    center.set_x(center.x() + 1e-3 * wobble());
    center.set_y(center.y() + 1e-3 * wobble());
  };
  const auto alter = [&](v1::Inclusion& organ) {
    organ.mutable_conductivity()->set_re(organ.conductivity().re() * (1 + 0.1 * wobble()));
  };
  return race({{"moved", [&] { call_with(move); }}, {"altered", [&] { call_with(alter); }}}, 10,
              20);
}

Figures sensitivity(const Servers& servers) {
  const Client client(servers.dtn);
  v1::SensitivityRequest request;
  *request.mutable_experiment() = adjacent_on("setups/disk");
  request.set_pixels(55);
  const Echo echo(servers.echo, request, client.call(request));
  v1::Complex& conductivity =
      *request.mutable_experiment()->mutable_medium()->mutable_conductivity();
  conductivity.set_re(1);
  const auto uncached = [&] {
    conductivity.set_re(conductivity.re() * 1.001);
    client.call(request);
  };
  return race({{"uncached", uncached},
               {"cached", [&] { client.call(request); }},
               {"echo", [&] { echo.call(); }}},
              5, 3);
}

Figures imaging(const Servers& servers) {
  constexpr int kFrames = 2000;
  const Client client(servers.dtn);
  v1::ForwardRequest empty;
  *empty.mutable_experiment() = adjacent_on("setups/disk");
  v1::ForwardRequest with_rod = empty;
  v1::Inclusion& rod =
      *with_rod.mutable_experiment()->mutable_medium()->mutable_inclusions()->add_list();
  rod.mutable_curve()->mutable_circle()->set_radius(0.2);
  rod.mutable_conductivity()->set_re(2);

  v1::ReconstructRequest frame;
  *frame.mutable_frames()->mutable_values() = client.call(with_rod).measurements().values();
  v1::ReconstructRequest first = frame;
  *first.mutable_experiment() = empty.experiment();
  *first.mutable_reference()->mutable_frames()->mutable_values() =
      client.call(empty).measurements().values();
  first.set_pixels(32);
  v1::ReconstructResponse image = client.call(first);
  image.clear_background();
  image.clear_operator_name();
  const Echo echo(servers.echo, frame, image);
  const auto stream = [&] {
    int sent = 0;
    const auto next = [&](v1::Frames& frames) {
      frames = frame.frames();
      return ++sent <= kFrames;
    };
    client.stream(first, next, [](const v1::ReconstructResponse& /*image*/) {});
  };
  Figures figures = race({{"stream", stream}, {"echo", [&] { echo.stream(kFrames); }}}, 9, 1);
  for (auto& [name, seconds] : figures) seconds /= kFrames;
  return figures;
}

}  // namespace dtn::bench

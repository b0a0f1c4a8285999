#include <fmt/core.h>

#include <fstream>

#include "dtn/client.h"
#include "tests/bench/bench.h"

namespace dtn::bench {
namespace {

template <typename Request>
void replay_as(const client::Client& client, const std::string& method, const std::string& file) {
  if (Request::descriptor()->name() != method + "Request") return;
  std::ifstream bytes(file, std::ios::binary);
  Request request;
  if (!request.ParseFromIstream(&bytes)) throw std::runtime_error("cannot read " + file);
  const Stopwatch stopwatch;
  client.call(std::move(request));
  fmt::print("{}\n", stopwatch.seconds());
}

}  // namespace

void replay(const std::string& address, const std::string& method,
            std::span<const std::string> files) {
  const client::Client client(address);
  for (const std::string& file : files) {
    replay_as<v1::EvaluateInteriorRequest>(client, method, file);
    replay_as<v1::ApplyDtnRequest>(client, method, file);
    replay_as<v1::SolvePoissonRequest>(client, method, file);
    replay_as<v1::ForwardRequest>(client, method, file);
    replay_as<v1::SensitivityRequest>(client, method, file);
    replay_as<v1::ReconstructRequest>(client, method, file);
  }
}

}  // namespace dtn::bench

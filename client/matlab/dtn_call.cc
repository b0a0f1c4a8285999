// The MEX file: reply = dtn_call(method, request). dtn_call.m is its help.

#include <absl/strings/numbers.h>

#include <cstdlib>
#include <map>
#include <memory>

#include "client/matlab/convert.h"
#include "dtn/client.h"
#include "dtn/local_server.h"

namespace dtn::matlab {
namespace {

std::string setting(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool is_on(const char* variable) {
  bool on = false;
  if (setting(variable).empty() || absl::SimpleAtob(setting(variable), &on)) return on;
  throw std::invalid_argument(std::string(variable) + " must be 1 or 0");
}

struct Connection {
  std::string named = setting("DTN_SERVER");
  std::optional<client::LocalServer> own;
  client::Client client = connect();

  client::Client connect() {
    if (named.empty()) return client::Client(own.emplace().address());
    return {named,
            {.access = {.token = setting("DTN_TOKEN"),
                        .token_file = setting("DTN_TOKEN_FILE"),
                        .tls = is_on("DTN_TLS"),
                        .tls_ca = setting("DTN_TLS_CA"),
                        .tls_cert = setting("DTN_TLS_CERT"),
                        .tls_key = setting("DTN_TLS_KEY"),
                        .plaintext = is_on("DTN_PLAINTEXT")}}};
  }
};

const client::Client& connected() {
  static std::unique_ptr<Connection> connection;
  if (!connection || connection->named != setting("DTN_SERVER")) {
    // gRPC's threads outlive a client, so this code must stay loaded.
    if (mexIsLocked() == 0) mexLock();
    mexAtExit([] { connection.reset(); });
    connection = std::make_unique<Connection>();
  }
  return connection->client;
}

template <typename Request>
mxArray* call(const mxArray* given) {
  Request request;
  read_struct(given, request);
  if constexpr (std::is_void_v<decltype(connected().call(request))>) {
    connected().call(request);
    return mxCreateDoubleMatrix(0, 0, mxREAL);
  } else {
    return to_array(connected().call(std::move(request)));
  }
}

template <typename... Requests>
mxArray* call_one_of(const std::string& method, const mxArray* request) {
  static const std::map<std::string, mxArray* (*)(const mxArray*)> calls{
      {Requests::descriptor()->name(), call<Requests>}...};
  const auto found = calls.find(method + "Request");
  if (found == calls.end()) throw std::invalid_argument("there is no method " + method);
  return found->second(request);
}

mxArray* answer(int count, const mxArray** inputs) {
  if (count != 2) throw std::invalid_argument("give a method and a request");
  return call_one_of<
      v1::CheckHealthRequest, v1::RegisterDomainRequest, v1::GetDomainRequest,
      v1::ListDomainsRequest, v1::DeleteDomainRequest, v1::GetSketchRequest, v1::TrainRequest,
      v1::GetJobRequest, v1::ListJobsRequest, v1::CancelJobRequest, v1::GetOperatorRequest,
      v1::ListOperatorsRequest, v1::DeleteOperatorRequest, v1::EvaluateInteriorRequest,
      v1::ApplyDtnRequest, v1::GetDtnMatrixRequest, v1::GetSpectrumRequest, v1::SolvePoissonRequest,
      v1::RegisterSetupRequest, v1::GetSetupRequest, v1::ListSetupsRequest, v1::DeleteSetupRequest,
      v1::ReadDomainRequest, v1::ReadSetupRequest, v1::ReadRecordingRequest, v1::ForwardRequest,
      v1::SensitivityRequest, v1::FitBackgroundRequest, v1::ReconstructRequest>(
      to_text(inputs[0], "the method"), inputs[1]);
}

}  // namespace
}  // namespace dtn::matlab

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void mexFunction(int /*wanted*/, mxArray** outputs, int count, const mxArray** inputs) {
  // MATLAB's errors do not unwind the stack, so nothing may be left on it.
  static std::string failure;
  try {
    outputs[0] = dtn::matlab::answer(count, inputs);
    return;
  } catch (const std::exception& error) {
    failure = error.what();
  }
  mexErrMsgIdAndTxt("dtn:failed", "%s", failure.c_str());
}

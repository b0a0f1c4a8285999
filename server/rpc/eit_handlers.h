// One function for each RPC of the EIT service, as in handlers.h.
#pragma once

#include <functional>

#include "dtn/v1/eit.pb.h"
#include "google/protobuf/empty.pb.h"
#include "server/call.h"

namespace dtn::server {

using google::protobuf::Empty;

v1::RegisterSetupResponse handle(const Call& call, const v1::RegisterSetupRequest& request);
v1::Setup handle(const Call& call, const v1::GetSetupRequest& request);
v1::ListSetupsResponse handle(const Call& call, const v1::ListSetupsRequest& request);
Empty handle(const Call& call, const v1::DeleteSetupRequest& request);

v1::ForwardResponse handle(const Call& call, const v1::ForwardRequest& request);
v1::SensitivityResponse handle(const Call& call, const v1::SensitivityRequest& request);
v1::FitBackgroundResponse handle(const Call& call, const v1::FitBackgroundRequest& request);
v1::ReconstructResponse handle(const Call& call, const v1::ReconstructRequest& request);
// `receive` returns false at the stream's end.
void handle(const Call& call, const std::function<bool(v1::ReconstructRequest*)>& receive,
            const std::function<void(const v1::ReconstructResponse&)>& send);

}  // namespace dtn::server

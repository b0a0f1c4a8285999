// One function for each RPC. They know messages but not gRPC, and report failure by throwing.
#pragma once

#include <functional>

#include "dtn/v1/health.pb.h"
#include "dtn/v1/query.pb.h"
#include "dtn/v1/sketch.pb.h"
#include "dtn/v1/training.pb.h"
#include "google/protobuf/empty.pb.h"
#include "server/call.h"

namespace dtn::server {

using google::protobuf::Empty;

Empty handle(const Call& call, const v1::CheckHealthRequest& request);

v1::Domain handle(const Call& call, const v1::RegisterDomainRequest& request);
v1::Domain handle(const Call& call, const v1::GetDomainRequest& request);
v1::ListDomainsResponse handle(const Call& call, const v1::ListDomainsRequest& request);
Empty handle(const Call& call, const v1::DeleteDomainRequest& request);
v1::Sketch handle(const Call& call, const v1::GetSketchRequest& request);

v1::Job handle(const Call& call, const v1::TrainRequest& request);
v1::Job handle(const Call& call, const v1::GetJobRequest& request);
void handle(const Call& call, const v1::WatchJobRequest& request,
            const std::function<void(const v1::Job&)>& send);
v1::ListJobsResponse handle(const Call& call, const v1::ListJobsRequest& request);
v1::Job handle(const Call& call, const v1::CancelJobRequest& request);

v1::Operator handle(const Call& call, const v1::GetOperatorRequest& request);
v1::ListOperatorsResponse handle(const Call& call, const v1::ListOperatorsRequest& request);
Empty handle(const Call& call, const v1::DeleteOperatorRequest& request);

v1::EvaluateInteriorResponse handle(const Call& call, const v1::EvaluateInteriorRequest& request);
v1::ApplyDtnResponse handle(const Call& call, const v1::ApplyDtnRequest& request);
v1::GetDtnMatrixResponse handle(const Call& call, const v1::GetDtnMatrixRequest& request);
v1::GetSpectrumResponse handle(const Call& call, const v1::GetSpectrumRequest& request);
v1::SolvePoissonResponse handle(const Call& call, const v1::SolvePoissonRequest& request);

}  // namespace dtn::server

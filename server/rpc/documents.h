// The RPCs that read users' files, as in handlers.h.
#pragma once

#include "dtn/v1/document.pb.h"
#include "dtn/v1/recording.pb.h"
#include "dtn/v1/setup.pb.h"
#include "server/call.h"

namespace dtn::server {

v1::RegisterDomainRequest handle(const Call& call, const v1::ReadDomainRequest& request);
v1::RegisterSetupRequest handle(const Call& call, const v1::ReadSetupRequest& request);
v1::Recording handle(const Call& call, const v1::ReadRecordingRequest& request);

}  // namespace dtn::server

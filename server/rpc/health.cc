#include "server/api_error.h"
#include "server/rpc/handlers.h"
#include "server/store/store.h"

namespace dtn::server {

Empty handle(const Call& call, const v1::CheckHealthRequest& /*request*/) {
  if (const std::string complaint = call.store.health.complaint(); !complaint.empty())
    throw ApiError(v1::REASON_UNAVAILABLE, "the server is not healthy: {}", complaint);
  return {};
}

}  // namespace dtn::server

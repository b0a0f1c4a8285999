#include "server/api_error.h"
#include "server/rpc/eit_handlers.h"
namespace dtn::server {
v1::ReconstructResponse handle(const Call&, const v1::ReconstructRequest&) {
  throw ApiError(v1::REASON_INTERNAL, "unimplemented");
}
void handle(const Call&, const std::function<bool(v1::ReconstructRequest*)>&,
            const std::function<void(const v1::ReconstructResponse&)>&) {}
}  // namespace dtn::server

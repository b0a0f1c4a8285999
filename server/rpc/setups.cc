#include "server/rpc/eit_handlers.h"
#include "server/rpc/paging.h"
#include "server/wire/conductivity.h"
#include "server/wire/names.h"
#include "server/wire/setup.h"
#include "server/wire/shape.h"

namespace dtn::server {

v1::RegisterSetupResponse handle(const Call& call, const v1::RegisterSetupRequest& request) {
  validate_alias(request.alias());
  v1::RegisterSetupRequest fitted = request;
  fill_in_from_mesh(fitted);
  double distance = fit_traces(*fitted.mutable_shape());
  InclusionList& inclusions = *fitted.mutable_medium()->mutable_inclusions()->mutable_list();
  require_within(inclusions.size(), kMaxInclusions, "inclusions");
  for (v1::Inclusion& inclusion : inclusions) {
    if (inclusion.has_curve())
      distance = std::max(distance, fit_trace(*inclusion.mutable_curve(), "an inclusion"));
  }
  const std::shared_ptr<const Body> body = read_body(fitted.shape());
  const v1::Domain described = write_domain(*body, fitted.shape());
  const v1::Setup setup = write_setup(fitted, body, described.name());
  call.store.setups.put(setup, described, request.alias());

  v1::RegisterSetupResponse response;
  *response.mutable_setup() = call.store.setups.get(id_in(kSetups, setup.name()));
  response.set_fit_distance(distance);
  return response;
}

v1::Setup handle(const Call& call, const v1::GetSetupRequest& request) {
  return call.store.setups.get(call.store.setups.resolve(request.name()));
}

v1::ListSetupsResponse handle(const Call& call, const v1::ListSetupsRequest& request) {
  v1::ListSetupsResponse response;
  response.set_next_page_token(
      fill_page(request, call.store, call.store.setups, response.mutable_setups()));
  return response;
}

Empty handle(const Call& call, const v1::DeleteSetupRequest& request) {
  call.store.setups.erase(call.store.setups.resolve(request.name()));
  return {};
}

}  // namespace dtn::server

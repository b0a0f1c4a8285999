#include "server/rpc/handlers.h"
#include "server/rpc/paging.h"
#include "server/store/catalog.h"
#include "server/wire/names.h"
#include "server/wire/shape.h"

namespace dtn::server {

v1::Domain handle(const Call& call, const v1::RegisterDomainRequest& request) {
  validate_alias(request.alias());
  v1::Shape shape = request.shape();
  const double distance = fit_traces(shape);
  v1::Domain domain = write_domain(*read_body(shape), shape);
  call.store.domains.put(domain, request.alias());
  domain = call.store.domains.get(id_in(kDomains, domain.name()));
  domain.set_fit_distance(distance);
  return domain;
}

v1::Domain handle(const Call& call, const v1::GetDomainRequest& request) {
  return call.store.domains.get(call.store.domains.resolve(request.name()));
}

v1::ListDomainsResponse handle(const Call& call, const v1::ListDomainsRequest& request) {
  v1::ListDomainsResponse response;
  response.set_next_page_token(
      fill_page(request, call.store, call.store.domains, response.mutable_domains()));
  return response;
}

Empty handle(const Call& call, const v1::DeleteDomainRequest& request) {
  call.catalog.erase_domain(call.store.domains.resolve(request.name()));
  return {};
}

}  // namespace dtn::server

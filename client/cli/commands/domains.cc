#include <fmt/format.h>

#include "client/cli/commands/commands.h"
#include "client/cli/commands/figures.h"
#include "client/cli/commands/resources.h"
#include "client/cli/session.h"

namespace dtn::cli {
namespace {

Resource describe(const v1::Domain& domain) {
  const v1::Point& low = domain.low();
  const v1::Point& high = domain.high();
  std::string bounds =
      fmt::format("[{:.6g}, {:.6g}] x [{:.6g}, {:.6g}]", low.x(), high.x(), low.y(), high.y());
  if (low.has_z()) bounds += fmt::format(" x [{:.6g}, {:.6g}]", low.z(), high.z());
  return resource(domain, domain.name(),
                  {{"names", fmt::format("{}", fmt::join(domain.aliases(), ", "))},
                   {"holes", std::to_string(domain.hole_count())},
                   {"perimeter", low.has_z() ? "" : fmt::format("{:.6g}", domain.perimeter())},
                   {"bounds", bounds}});
}

Output show_with_picture(Session& session, const v1::Domain& domain) {
  Output output = show_one(describe(domain));
  show_sketch([&session] { return sketch_of_domain(session); }, output);
  return output;
}

}  // namespace

// Unlike the standard health service, this tries the store as well.
Output check_health(Session& session, const Arguments& /*arguments*/) {
  session.client().call(v1::CheckHealthRequest());
  return {.facts = R"({"status":"serving"})",
          .columns = {{.cells = std::vector<std::string>{"serving"}}}};
}

Output add_domain(Session& session, const Arguments& /*arguments*/) {
  return show_with_picture(session, session.register_file());
}

Output list_domains(Session& session, const Arguments& /*arguments*/) {
  std::vector<Resource> all;
  session.for_each_page(v1::ListDomainsRequest(), [&](const v1::ListDomainsResponse& page) {
    for (const v1::Domain& domain : page.domains()) all.push_back(describe(domain));
  });
  return show_all("domains", all);
}

Output show_domain(Session& session, const Arguments& /*arguments*/) {
  v1::GetDomainRequest request;
  request.set_name(session.domain());
  return show_with_picture(session, session.client().call(request));
}

Output remove_domain(Session& session, const Arguments& /*arguments*/) {
  v1::DeleteDomainRequest request;
  request.set_name(session.domain());
  session.client().call(request);
  return {};
}

}  // namespace dtn::cli

#include "core/geometry/locate.h"
#include "server/query/experiment.h"
#include "server/rpc/handlers.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {
namespace {

// Through every vertex on the way, and enough points between.
v1::Matrix polyline(const Domain& domain, const Loop& loop, double begin, double end) {
  const int steps = 2 + static_cast<int>(600 * (end - begin) / loop.length());
  std::vector<double> marks(steps + 1);
  for (int k = 0; k <= steps; ++k) marks[k] = begin + (end - begin) * k / steps;
  for (const Joint& joint : loop.joints())
    marks.push_back(std::min(end, begin + loop.wrapped(joint.place.s - begin)));
  std::ranges::sort(marks);
  marks.erase(std::ranges::unique(marks).begin(), marks.end());
  std::vector<Point> points(marks.size());
  std::ranges::transform(marks, points.begin(), [&](double s) { return loop.at(s).point; });
  return write_points(domain, points);
}

void add_operator(const Call& call, const std::string& name, v1::Sketch& sketch) {
  Selection selection(call, call.catalog.spec(id_in(kOperators, name)), false);
  const auto [sources, nodes] = selection.loaded<Loaded>().sketch();
  *sketch.mutable_sources() = write_points(selection.domain(), sources);
  if (!nodes.empty()) *sketch.mutable_nodes() = write_points(selection.domain(), nodes);
}

}  // namespace

v1::Sketch handle(const Call& call, const v1::GetSketchRequest& request) {
  const auto setup = request.has_setup() ? load_setup(call, request.setup()) : nullptr;
  const auto domain = setup ? setup->spec->domain
                            : call.catalog.domain(call.store.domains.resolve(request.domain()));
  v1::Sketch sketch;
  for (const Loop& loop : domain->loops())
    *sketch.add_loops() = polyline(*domain, loop, 0, loop.length());
  if (setup) {
    for (const Loop& loop : setup->inclusions->loops())
      *sketch.add_inclusions() = polyline(*domain, loop, 0, loop.length());
    for (const auto& [loop, begin, end] : setup->electrodes)
      *sketch.add_electrodes() = polyline(*domain, domain->loops()[loop], begin, end);
  }
  if (!request.operator_name().empty()) add_operator(call, request.operator_name(), sketch);
  return sketch;
}

}  // namespace dtn::server

#include "core/geometry/locate.h"
#include "core/geometry/nodes.h"
#include "server/query/selection.h"
#include "server/rpc/handlers.h"
#include "server/rpc/paging.h"
#include "server/store/catalog.h"
#include "server/wire/matrix.h"
#include "server/wire/names.h"

namespace dtn::server {

v1::Operator handle(const Call& call, const v1::GetOperatorRequest& request) {
  const auto spec = call.catalog.spec_for(request);
  call.store.provisional.make_permanent(spec->id);
  std::optional<v1::Operator> op = call.store.operators.find(spec->id);
  if (!op) throw_not_trained(call, *spec, request.start_training());
  if (Selection selection(call, spec, false); selection.answers(Query::kLaplaceOnSolid)) {
    const auto& [points, normals, areas] = selection.loaded<LoadedSolid>().model.nodes;
    *op->mutable_nodes() = write_positions(*spec->body, points);
    *op->mutable_normals() = write_positions(*spec->body, normals);
    *op->mutable_weights() = write_columns(areas);
  }
  if (!spec->domain) return *op;
  const std::vector<double> weights = node_weights(*spec->domain, spec->nodes);
  *op->mutable_nodes() = write_points(*spec->domain, points_of(spec->nodes));
  *op->mutable_normals() = write_points(normals_of(spec->nodes));
  *op->mutable_weights() = write_columns(Vector::Map(weights.data(), std::ssize(weights)));
  return *op;
}

v1::ListOperatorsResponse handle(const Call& call, const v1::ListOperatorsRequest& request) {
  v1::ListOperatorsResponse response;
  response.set_next_page_token(
      fill_page(request, call.store, call.store.operators, response.mutable_operators()));
  for (v1::Operator& op : *response.mutable_operators()) {
    op.mutable_report()->clear_losses();
    if (op.report().has_network()) {
      op.mutable_options()->mutable_network()->clear_outputs();
      op.mutable_report()->mutable_network()->clear_curve();
    }
    if (op.options().has_mesh()) op.mutable_options()->mutable_mesh()->Clear();
    if (op.options().has_node_points()) {
      op.mutable_options()->set_node_count(op.options().node_points().rows());
    }
  }
  return response;
}

Empty handle(const Call& call, const v1::DeleteOperatorRequest& request) {
  call.catalog.erase_operator(id_in(kOperators, request.name()));
  return {};
}

}  // namespace dtn::server

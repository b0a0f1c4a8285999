#include "server/methods/method.h"

#include <atomic>
#include <set>

#include "server/api_error.h"
#include "server/limits.h"
#include "server/wire/matrix.h"
#include "server/wire/options.h"
#include "server/wire/report.h"

namespace dtn::server {
namespace {

constexpr std::array kDefaultNodes{256, 512};  // In the plane, and on a solid.
constexpr int kFewestNodes = 3;

constexpr std::pair<v1::Method, const Method*> kMethods[] = {
    {v1::METHOD_ADAPTIVE, &kAdaptiveMethod},
    {v1::METHOD_LEAST_SQUARES, &kLeastSquaresMethod},
    {v1::METHOD_ADAM, &kAdamMethod},
    {v1::METHOD_RBF, &kRbfMethod},
    {v1::METHOD_ELECTRODES, &kElectrodesMethod},
    {v1::METHOD_CELLS, &kCellsMethod},
};

const Method& method_of(const v1::TrainingOptions& options) {
  for (const auto& [name, method] : kMethods) {
    if (name == options.method()) return *method;
  }
  throw ApiError(v1::REASON_BAD_OPTIONS, "there is no method {}",
                 static_cast<int>(options.method()));
}

void canonicalise_nodes(v1::TrainingOptions& options, int dimension) {
  if (options.has_node_points()) {
    *options.mutable_node_points() =
        canonical_points(options.node_points(), dimension, "nodes", kMaxNodes);
  } else if (!options.has_node_count()) {
    options.set_node_count(kDefaultNodes.at(dimension - 2));
  }
  const int count = options.has_node_points() ? options.node_points().rows() : options.node_count();
  require_within(count, kMaxNodes, "nodes");
  if (count < kFewestNodes) {
    throw ApiError(v1::REASON_BAD_OPTIONS, "the count of nodes is {}; it must be at least {}",
                   count, kFewestNodes);
  }
}

}  // namespace

const Method& OperatorSpec::method() const {
  const Method& named = method_of(options);
  if (named.on_solids == nullptr) as_plane(*body, "this method");
  return body->dimension() == 2 ? named : *named.on_solids;
}

std::size_t OperatorSpec::bytes() const {
  return body->bytes() + options.ByteSizeLong() + nodes.size() * sizeof(Place);
}

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

v1::TrainingOptions canonical_options(v1::TrainingOptions options, int dimension) {
  options.DiscardUnknownFields();
  canonicalise_nodes(options, dimension);
  if (options.method() == v1::METHOD_UNSPECIFIED) options.set_method(v1::METHOD_ADAPTIVE);
  const std::vector<const Settings*>& own = method_of(options).settings;
  for (const auto& [name, method] : kMethods) {
    for (const Settings* settings : method->settings) {
      if (std::ranges::count(own, settings) == 0) settings->clear(options);
    }
  }
  for (const Settings* settings : own) settings->fill_in(options, dimension);
  for (auto* texts : {options.mutable_resolve(), options.mutable_resolve_sources()}) {
    const std::set<std::string> distinct(texts->begin(), texts->end());
    texts->Assign(distinct.begin(), distinct.end());
    TrainOptions{.resolve = {distinct.begin(), distinct.end()}}.validate();
  }
  read_train_options(options).validate();
  return options;
}

ProgressCallback telling(const Tell& tell) {
  return [&tell](const TrainingProgress& now) {
    tell(write_progress(now));
    return true;
  };
}

}  // namespace dtn::server

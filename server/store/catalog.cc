#include "server/store/catalog.h"

#include "server/api_error.h"
#include "server/wire/names.h"
#include "server/wire/options.h"
#include "server/wire/shape.h"

namespace dtn::server {
namespace {

enum class Named : std::uint8_t { kById, kByOptions };

// Its presence in the cache is all that it says.
struct Permanence {
  static std::size_t bytes() { return 0; }
};

}  // namespace

std::shared_ptr<const OperatorSpec> Catalog::select(const std::string& operator_name,
                                                    const std::string& domain_name,
                                                    const v1::TrainingOptions& options) {
  if (operator_name.empty() == domain_name.empty() ||
      (domain_name.empty() && options.ByteSizeLong() > 0)) {
    throw ApiError(v1::REASON_BAD_REQUEST, "give either operator_name, or domain and any options");
  }
  return domain_name.empty() ? spec(id_in(kOperators, operator_name)) : spec(domain_name, options);
}

std::shared_ptr<const OperatorSpec> Catalog::spec(const std::string& domain_name,
                                                  const v1::TrainingOptions& options) {
  return with_options(store_.domains.resolve(domain_name), options);
}

std::shared_ptr<const OperatorSpec> Catalog::with_options(const std::string& domain_id,
                                                          const v1::TrainingOptions& options) {
  return cache_.get(Key<OperatorSpec>(Named::kByOptions, domain_id, options), [&] {
    const Order order{.domain_id = domain_id,
                      .options = canonical_options(options, body(domain_id)->dimension())};
    return make_spec(operator_id(domain_id, order.options), order);
  });
}

std::shared_ptr<const OperatorSpec> Catalog::spec(const std::string& operator_id) {
  return cache_.get(Key<OperatorSpec>(Named::kById, operator_id),
                    [&] { return make_spec(operator_id, store_.jobs.order(operator_id)); });
}

std::shared_ptr<const Body> Catalog::body(const std::string& id) {
  return cache_.get(Key<Body>(id), [&] { return read_body(store_.domains.get(id).shape()); });
}

std::shared_ptr<const OperatorSpec> Catalog::make_spec(std::string id, Order order) {
  auto spec = std::make_shared<OperatorSpec>(OperatorSpec{.id = std::move(id),
                                                          .domain_id = order.domain_id,
                                                          .options = std::move(order.options),
                                                          .body = body(order.domain_id)});
  spec->domain = std::dynamic_pointer_cast<const Domain>(spec->body);
  if (spec->domain) spec->nodes = read_nodes(*spec->domain, spec->options);
  return spec;
}

std::shared_ptr<const Loaded> Catalog::find(const std::shared_ptr<const OperatorSpec>& spec) {
  const auto load = [&]() -> std::shared_ptr<Loaded> {
    const std::optional<std::string> model = store_.operators.load(spec->id);
    const std::optional<v1::Operator> summary = store_.operators.find(spec->id);
    if (!model || !summary) return nullptr;
    std::shared_ptr<Loaded> loaded = spec->method().load(*spec, *model);
    loaded->spec = spec;
    loaded->report = summary->report();
    return loaded;
  };
  return cache_.get(Key<Loaded>(spec->domain_id, spec->id), load);
}

void Catalog::make_permanent(const Loaded& loaded) {
  cache_.get(Key<Permanence>(loaded.serial), [&]() -> std::shared_ptr<Permanence> {
    try {
      store_.provisional.make_permanent(loaded.spec->id);
    } catch (const ApiError& error) {
      if (error.detail().reason() == v1::REASON_STORE_FULL) return nullptr;  // Queries go on.
      throw;
    }
    return std::make_shared<Permanence>();
  });
}

bool Catalog::adopt(const std::shared_ptr<const OperatorSpec>& spec, const TrainingResult& trained,
                    const std::function<bool()>& save) {
  std::optional<bool> saved;
  cache_.get(Key<Loaded>(spec->domain_id, spec->id), [&]() -> std::shared_ptr<Loaded> {
    saved = save();
    if (!*saved || !trained.loaded) return nullptr;
    trained.loaded->spec = spec;
    trained.loaded->report = trained.report;
    return trained.loaded;
  });
  return saved ? *saved : save();  // The cache may outlive a stored copy that was damaged.
}

void Catalog::erase_domain(const std::string& id) {
  store_.domains.erase(id);
  forget({.domain_id = id});
}

void Catalog::forget(const Erasure& erasure) {
  const auto& [domain_id, id] = erasure;
  if (!id.empty()) {
    cache_.forget(Key<Loaded>(domain_id, id));
    cache_.forget(Key<OperatorSpec>(Named::kById, id));
    return;
  }
  cache_.forget(domain_id.empty() ? Key<Loaded>() : Key<Loaded>(domain_id));
  cache_.forget(Key<OperatorSpec>(Named::kById));
}

void Catalog::erase_operator(const std::string& id) {
  const std::string domain_id = store_.jobs.order(id).domain_id;
  if (!store_.operators.erase(id)) {
    throw ApiError(v1::REASON_NOT_FOUND, "operator {} has not been trained", id);
  }
  forget({.domain_id = domain_id, .operator_id = id});
}

}  // namespace dtn::server

#include "server/store/catalog.h"

#include <atomic>

#include "server/api_error.h"
#include "server/store/model.h"
#include "server/wire/names.h"
#include "server/wire/options.h"
#include "server/wire/shape.h"

namespace dtn::server {

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

std::size_t Recipe::bytes() const {
  return domain->bytes() + options.ByteSizeLong() + nodes.size() * sizeof(Place);
}

std::shared_ptr<const Recipe> Catalog::select(const std::string& operator_name,
                                              const std::string& domain_name,
                                              const v1::TrainingOptions& options) {
  if (operator_name.empty() == domain_name.empty() ||
      (domain_name.empty() && options.ByteSizeLong() > 0)) {
    throw ApiError(v1::REASON_BAD_REQUEST, "give either operator_name, or domain and any options");
  }
  return domain_name.empty() ? recipe(id_in(kOperators, operator_name))
                             : recipe(domain_name, options);
}

std::shared_ptr<const Recipe> Catalog::recipe(const std::string& domain_name,
                                              const v1::TrainingOptions& options) {
  return with_options(store_.domains.resolve(domain_name), options);
}

std::shared_ptr<const Recipe> Catalog::with_options(const std::string& domain_id,
                                                    const v1::TrainingOptions& options) {
  return cache_.get("options " + domain_id + options.SerializeAsString(), [&] {
    const Order order{.domain_id = domain_id, .options = canonical_options(options)};
    return make_recipe(operator_id(domain_id, order.options), order);
  });
}

std::shared_ptr<const Recipe> Catalog::recipe(const std::string& operator_id) {
  return cache_.get("recipe " + operator_id,
                    [&] { return make_recipe(operator_id, store_.jobs.order(operator_id)); });
}

std::shared_ptr<const Recipe> Catalog::make_recipe(std::string id, Order order) {
  auto domain = cache_.get("domain " + order.domain_id, [&] {
    return std::make_shared<Domain>(read_shape(store_.domains.get(order.domain_id).shape()));
  });
  std::vector<Place> nodes = read_nodes(*domain, order.options);
  return std::make_shared<Recipe>(Recipe{.id = std::move(id),
                                         .domain_id = std::move(order.domain_id),
                                         .options = std::move(order.options),
                                         .domain = std::move(domain),
                                         .nodes = std::move(nodes)});
}

std::shared_ptr<const LoadedOperator> Catalog::find(const std::shared_ptr<const Recipe>& recipe) {
  const std::string key = fmt::format("operator {} {}", recipe->domain_id, recipe->id);
  return cache_.get(key, [&]() -> std::shared_ptr<LoadedOperator> {
    const std::optional<std::string> model = store_.operators.load(recipe->id);
    const std::optional<v1::Operator> summary = store_.operators.find(recipe->id);
    if (!model || !summary) return nullptr;
    auto [adaptive, network] = decode_model(*model);
    return std::make_shared<LoadedOperator>(recipe, summary->report(),
                                            Operator(recipe->domain, std::move(adaptive)),
                                            std::move(network));
  });
}

void Catalog::erase_domain(const std::string& id) {
  store_.domains.erase(id);
  cache_.forget("operator " + id);
  cache_.forget("recipe ");
}

void Catalog::erase_operator(const std::string& id) {
  const std::string domain_id = store_.jobs.order(id).domain_id;
  if (!store_.operators.erase(id)) {
    throw ApiError(v1::REASON_NOT_FOUND, "operator {} has not been trained", id);
  }
  cache_.forget(fmt::format("operator {} {}", domain_id, id));
  cache_.forget("recipe " + id);
}

}  // namespace dtn::server

#include "server/store/catalog.h"

#include <atomic>

#include "server/api_error.h"
#include "server/store/model.h"
#include "server/wire/names.h"
#include "server/wire/options.h"
#include "server/wire/setup.h"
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

std::shared_ptr<const Domain> Catalog::domain(const std::string& id) {
  return cache_.get("domain " + id, [&] {
    return std::make_shared<Domain>(read_shape(store_.domains.get(id).shape()));
  });
}

std::shared_ptr<const Recipe> Catalog::make_recipe(std::string id, Order order) {
  auto domain = this->domain(order.domain_id);
  std::vector<Place> nodes = read_nodes(*domain, order.options);
  return std::make_shared<Recipe>(Recipe{.id = std::move(id),
                                         .domain_id = std::move(order.domain_id),
                                         .options = std::move(order.options),
                                         .domain = std::move(domain),
                                         .nodes = std::move(nodes)});
}

template <typename Decode>
auto Catalog::load(const Recipe& recipe, const Decode& decode) {
  return cache_.get(fmt::format("operator {} {}", recipe.domain_id, recipe.id), [&] {
    const std::optional<std::string> model = store_.operators.load(recipe.id);
    const std::optional<v1::Operator> summary = store_.operators.find(recipe.id);
    return model && summary ? decode(summary->report(), *model) : nullptr;
  });
}

std::shared_ptr<const LoadedBody> Catalog::find_body(const Recipe& recipe) {
  return load(recipe, [&](const v1::TrainingReport& report, const std::string& model) {
    return std::make_shared<LoadedBody>(
        report, std::make_shared<Body>(
                    recipe.domain, read_electrodes(*recipe.domain, recipe.options.electrodes()),
                    recipe.options.electrode_parts(), decode_model(model).first));
  });
}

std::shared_ptr<const LoadedRbf> Catalog::find_rbf(const Recipe& recipe) {
  return load(recipe, [](const v1::TrainingReport& report, const std::string& model) {
    return std::make_shared<LoadedRbf>(report, decode_rbf(model));
  });
}

std::shared_ptr<const LoadedOperator> Catalog::find(const std::shared_ptr<const Recipe>& recipe) {
  if (recipe->options.method() == v1::METHOD_RBF) {
    throw ApiError(v1::REASON_BAD_OPTIONS,
                   "an RBF network solves one Poisson problem, and answers no other query");
  }
  if (is_body(recipe->options))
    throw ApiError(v1::REASON_BAD_OPTIONS, "an operator with electrodes answers only EIT queries");
  return load(*recipe, [&](const v1::TrainingReport& report, const std::string& model) {
    auto [adaptive, network] = decode_model(model);
    return std::make_shared<LoadedOperator>(
        recipe, report, Operator(recipe->domain, std::move(adaptive)), std::move(network));
  });
}

void Catalog::erase_domain(const std::string& id) {
  store_.domains.erase(id);
  forget(id);
}

void Catalog::forget(const std::string& domain_id) {
  cache_.forget("operator " + domain_id);
  cache_.forget("recipe ");
}

void Catalog::erase_operator(const std::string& id) {
  const std::string domain_id = store_.jobs.order(id).domain_id;
  if (!store_.operators.erase(id)) {
    throw ApiError(v1::REASON_NOT_FOUND, "operator {} has not been trained", id);
  }
  forget(domain_id);
}

}  // namespace dtn::server

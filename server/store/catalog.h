// Turns names into objects that are ready to use, by way of the cache. Names are hashes of content,
// so nothing in the cache can go stale. Safe to share between threads.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/eit/body.h"
#include "core/laplace/operator.h"
#include "core/network/training.h"
#include "core/rbf/network.h"
#include "server/store/cache.h"
#include "server/store/store.h"

namespace dtn::server {

// Tells apart objects that were loaded separately, in the cache keys of what is derived from them.
std::uint64_t next_serial();

// All that is known of an operator before it is trained.
struct Recipe {
  std::string id;
  std::string domain_id;
  v1::TrainingOptions options;
  std::shared_ptr<const Domain> domain;
  std::vector<Place> nodes;

  std::size_t bytes() const;
};

struct LoadedOperator {
  std::shared_ptr<const Recipe> recipe;
  v1::TrainingReport report;
  Operator op;
  // If it has factors, it gives the answers, and `op` only estimates their errors.
  Network network;
  Interpolation from_nodes{*recipe->domain, recipe->nodes};
  std::uint64_t serial = next_serial();

  std::size_t bytes() const { return op.bytes() + network.bytes() + recipe->bytes(); }
  bool has_network() const { return !network.factors.empty(); }
};

struct LoadedRbf {
  v1::TrainingReport report;
  RbfNetwork network;

  std::size_t bytes() const { return network.bytes() + report.ByteSizeLong(); }
};

struct LoadedBody {
  v1::TrainingReport report;
  std::shared_ptr<const Body> body;
  std::uint64_t serial = next_serial();

  std::size_t bytes() const { return body->bytes(); }
};

class Catalog {
 public:
  Catalog(Store& store, Cache& cache) : store_(store), cache_(cache) {}

  // Throws if the domain is unknown, or the options do not suit it.
  std::shared_ptr<const Recipe> recipe(const std::string& domain_name,
                                       const v1::TrainingOptions& options);
  std::shared_ptr<const Recipe> recipe(const std::string& operator_id);
  // Another operator on the same domain.
  std::shared_ptr<const Recipe> sibling(const Recipe& of, const v1::TrainingOptions& options) {
    return with_options(of.domain_id, options);
  }
  // For any request with the fields `operator_name`, `domain` and `options`.
  template <typename Request>
  std::shared_ptr<const Recipe> recipe_for(const Request& request) {
    return select(request.operator_name(), request.domain(), request.options());
  }

  std::shared_ptr<const Domain> domain(const std::string& id);

  // One for each kind of method. They give null if it has not been trained.
  std::shared_ptr<const LoadedBody> find_body(const Recipe& recipe);
  std::shared_ptr<const LoadedRbf> find_rbf(const Recipe& recipe);
  std::shared_ptr<const LoadedOperator> find(const std::shared_ptr<const Recipe>& recipe);

  // Drops a domain's operators from the cache, or all if the id is empty.
  void forget(const std::string& domain_id);
  // These delete from the store as well.
  void erase_domain(const std::string& id);
  void erase_operator(const std::string& id);

 private:
  std::shared_ptr<const Recipe> select(const std::string& operator_name,
                                       const std::string& domain_name,
                                       const v1::TrainingOptions& options);
  std::shared_ptr<const Recipe> with_options(const std::string& domain_id,
                                             const v1::TrainingOptions& options);
  std::shared_ptr<const Recipe> make_recipe(std::string id, Order order);
  template <typename Decode>
  auto load(const Recipe& recipe, const Decode& decode);

  Store& store_;
  Cache& cache_;
};

}  // namespace dtn::server

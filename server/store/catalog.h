// Turns names into objects that are ready to use, by way of the cache. Names are hashes of content,
// so nothing in the cache can go stale. Safe to share between threads.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/cache.h"
#include "server/methods/method.h"
#include "server/store/erasures.h"
#include "server/store/store.h"

namespace dtn::server {

class Catalog {
 public:
  Catalog(Store& store, Cache& cache) : store_(store), cache_(cache) {}

  // Throws if the domain is unknown, or the options do not suit it.
  std::shared_ptr<const OperatorSpec> spec(const std::string& domain_name,
                                           const v1::TrainingOptions& options);
  std::shared_ptr<const OperatorSpec> spec(const std::string& operator_id);
  // Another operator on the same domain.
  std::shared_ptr<const OperatorSpec> sibling(const OperatorSpec& of,
                                              const v1::TrainingOptions& options) {
    return with_options(of.domain_id, options);
  }
  // For any request with the fields `operator_name`, `domain` and `options`.
  template <typename Request>
  std::shared_ptr<const OperatorSpec> spec_for(const Request& request) {
    return select(request.operator_name(), request.domain(), request.options());
  }

  std::shared_ptr<const Body> body(const std::string& id);

  // Null if it has not been trained.
  std::shared_ptr<const Loaded> find(const std::shared_ptr<const OperatorSpec>& spec);
  // Returns whether `save` stored a new operator. A query that comes meanwhile waits for the one
  // that training has left, rather than load another.
  bool adopt(const std::shared_ptr<const OperatorSpec>& spec, const TrainingResult& trained,
             const std::function<bool()>& save);

  // Goes to the store only once for each loading.
  void make_permanent(const Loaded& loaded);

  // Drops operators from the cache.
  void forget(const Erasure& erasure);
  // These delete from the store as well.
  void erase_domain(const std::string& id);
  void erase_operator(const std::string& id);

 private:
  std::shared_ptr<const OperatorSpec> select(const std::string& operator_name,
                                             const std::string& domain_name,
                                             const v1::TrainingOptions& options);
  std::shared_ptr<const OperatorSpec> with_options(const std::string& domain_id,
                                                   const v1::TrainingOptions& options);
  std::shared_ptr<const OperatorSpec> make_spec(std::string id, Order order);

  Store& store_;
  Cache& cache_;
};

}  // namespace dtn::server

// Keeps the most recently used values, up to a budget of bytes. Callers with one key wait for one
// making of it. A value stays alive while someone holds it, even after it has been evicted. Safe to
// share between threads.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "core/memo.h"

namespace dtn::server {

class Cache : public Keeper {
 public:
  struct Usage {
    std::size_t budget = 0;
    std::size_t bytes = 0;
    std::size_t hits = 0;
    std::size_t misses = 0;
    std::size_t evictions = 0;
  };

  explicit Cache(std::size_t budget) : usage_{.budget = budget} {}

  // Drops every entry whose key starts with the prefix.
  void forget(std::string_view prefix);
  Usage usage() const;

 private:
  using Entries = std::list<std::pair<std::string, Sized>>;

  std::shared_ptr<const void> find_or_make(const std::string& key,
                                           const std::function<Sized()>& make) override;
  void insert(const std::string& key, Sized sized);
  void evict(Entries::iterator entry);

  mutable std::mutex mutex_;
  std::condition_variable made_;
  Entries entries_;  // The most recently used comes first.
  std::unordered_map<std::string_view, Entries::iterator> index_;
  std::unordered_set<std::string> in_the_making_;
  std::uint64_t forgettings_ = 0;  // What was in the making during one may be among its losses.
  Usage usage_;
};

}  // namespace dtn::server

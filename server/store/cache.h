// Keeps the most recently used values, up to a budget of bytes. A value stays alive while someone
// holds it, even after it has been evicted. Safe to share between threads.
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

namespace dtn::server {

class Cache {
 public:
  explicit Cache(std::size_t budget) : budget_(budget) {}

  // The value for `key`, from `make` if there is none. Callers with one key wait for one `make`.
  // It returns a shared pointer to something with bytes(); a null result is not kept. A key must
  // always be used with the same type.
  template <typename Make>
  auto get(const std::string& key, const Make& make) {
    using Value = const typename decltype(make())::element_type;
    return std::static_pointer_cast<Value>(find_or_make(key, [&make] {
      std::shared_ptr<Value> value = make();
      const std::size_t bytes = value ? value->bytes() : 0;
      return Sized{.value = std::move(value), .bytes = bytes};
    }));
  }

  // Drops every entry whose key starts with the prefix.
  void forget(std::string_view prefix);
  std::size_t bytes() const;

 private:
  struct Sized {
    std::shared_ptr<const void> value;
    std::size_t bytes = 0;
  };
  using Entries = std::list<std::pair<std::string, Sized>>;

  std::shared_ptr<const void> find_or_make(const std::string& key,
                                           const std::function<Sized()>& make);
  void insert(const std::string& key, Sized sized);
  void evict(Entries::iterator entry);

  const std::size_t budget_;
  mutable std::mutex mutex_;
  std::condition_variable made_;
  Entries entries_;  // The most recently used comes first.
  std::unordered_map<std::string_view, Entries::iterator> index_;
  std::unordered_set<std::string> in_the_making_;
  std::size_t bytes_ = 0;
};

}  // namespace dtn::server

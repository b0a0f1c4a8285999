// Keeps the most recently used values, up to a budget of bytes. A value stays alive while someone
// holds it, even after it has been evicted. Safe to share between threads.
//
// A value's type is part of its key. Its bytes() counts all that it keeps alive, except for any
// trained `operators` that it lists: those are large and shared, and each is counted once.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace dtn::server {

// Names a value of this type by all that it depends on: text, numbers, arrays of them, or messages.
template <typename Value>
class Key {
 public:
  template <typename... Parts>
  explicit Key(const Parts&... parts) : text_(typeid(Value).name()) {
    text_ += ' ';
    (add(parts), ...);
  }

  const std::string& text() const { return text_; }

 private:
  template <typename Part>
  void add(const Part& part) {
    if constexpr (requires { part.SerializeAsString(); }) {
      add(part.SerializeAsString());
    } else if constexpr (requires { part.data(); }) {
      add(part.size());
      text_.append(reinterpret_cast<const char*>(part.data()), part.size() * sizeof(*part.data()));
    } else {
      static_assert(std::is_trivially_copyable_v<Part>);
      text_.append(reinterpret_cast<const char*>(&part), sizeof(part));
    }
  }

  std::string text_;
};

// Something that the cache counts once, however many values keep it alive.
struct SharedPart {
  template <typename Part>
  SharedPart(const std::shared_ptr<const Part>& part)  // NOLINT(google-explicit-constructor)
      : address(part.get()), bytes(part->bytes()) {}

  const void* address;
  std::size_t bytes;
};

class Cache {
 public:
  struct Usage {
    std::size_t budget = 0;
    std::size_t bytes = 0;
    std::size_t hits = 0;
    std::size_t misses = 0;
    std::size_t evictions = 0;
  };

  explicit Cache(std::size_t budget) : usage_{.budget = budget} {}

  // From `make` if there is none; a null result is not kept. Callers with one key wait for one
  // making, and pass checkpoints meanwhile.
  template <typename Value, typename Make>
  std::shared_ptr<const Value> get(const Key<Value>& key, const Make& make) {
    return std::static_pointer_cast<const Value>(
        find_or_make(key.text(), [&] { return measured<Value>(make()); }));
  }

  // Null if there is none.
  template <typename Value>
  std::shared_ptr<const Value> find(const Key<Value>& key) {
    const std::scoped_lock lock(mutex_);
    return std::static_pointer_cast<const Value>(touch(key.text()));
  }

  template <typename Value>
  void put(const Key<Value>& key, Value value) {
    Item item = measured<Value>(std::make_shared<Value>(std::move(value)));
    const std::scoped_lock lock(mutex_);
    insert(key.text(), std::move(item));
  }

  // Drops the values whose keys start with the same parts.
  template <typename Value>
  void forget(const Key<Value>& start) {
    forget_prefix(start.text());
  }

  Usage usage() const;

 private:
  struct Item {
    std::shared_ptr<const void> value;
    std::vector<SharedPart> parts;  // The value, and then its operators.
  };
  using Entries = std::list<std::pair<std::string, Item>>;

  template <typename Value>
  static Item measured(const std::shared_ptr<const Value>& value) {
    if (!value) return {};
    Item item{value, {value}};
    if constexpr (requires { value->operators; })
      item.parts.insert(item.parts.end(), value->operators.begin(), value->operators.end());
    return item;
  }

  std::shared_ptr<const void> find_or_make(const std::string& key,
                                           const std::function<Item()>& make);
  void forget_prefix(std::string_view prefix);
  // These need the mutex.
  std::shared_ptr<const void> touch(const std::string& key);
  void insert(const std::string& key, Item item);
  void evict(Entries::iterator entry);

  mutable std::mutex mutex_;
  std::condition_variable made_;
  Entries entries_;  // The most recently used comes first.
  std::unordered_map<std::string_view, Entries::iterator> index_;
  std::unordered_map<const void*, int> holders_;  // How many entries have each part.
  std::unordered_set<std::string> in_the_making_;
  std::uint64_t forgettings_ = 0;  // What was in the making during one may be among its losses.
  Usage usage_;
};

}  // namespace dtn::server

// Lets the caller keep intermediate results from one computation to the next, without `core`
// knowing how or for how long.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace dtn {

class Keeper {
 public:
  virtual ~Keeper() = default;

  // The value for `key`, from `make` if there is none. That returns a shared pointer to something
  // with bytes(); a null result is not kept. A key must always be used with the same type.
  template <typename Make>
  auto get(const std::string& key, const Make& make) {
    using Value = const typename decltype(make())::element_type;
    return std::static_pointer_cast<Value>(find_or_make(key, [&make] {
      std::shared_ptr<Value> value = make();
      const std::size_t bytes = value ? value->bytes() : 0;
      return Sized{.value = std::move(value), .bytes = bytes};
    }));
  }

 protected:
  struct Sized {
    std::shared_ptr<const void> value;
    std::size_t bytes = 0;
  };

 private:
  virtual std::shared_ptr<const void> find_or_make(const std::string& key,
                                                   const std::function<Sized()>& make) = 0;
};

// One owner's share of a keeper's keys. By default it keeps nothing.
class Memo {
 public:
  Memo() = default;
  Memo(Keeper& keeper, std::string owner) : keeper_(&keeper), owner_(std::move(owner)) {}

  template <typename Make>
  auto get(const std::string& key, const Make& make) const
      -> std::shared_ptr<const typename decltype(make())::element_type> {
    if (keeper_ == nullptr) return make();
    return keeper_->get(owner_ + ' ' + key, make);
  }

  // This memo if it has met the key before, and otherwise one that keeps nothing. What is used only
  // once then pushes nothing out, and its memory is used again at once.
  Memo if_familiar(const std::string& key) const {
    struct Mark {
      std::size_t bytes() const { return 0; }
    };
    bool familiar = true;
    get("met " + key, [&] {
      familiar = false;
      return std::make_shared<Mark>();
    });
    return familiar ? *this : Memo();
  }

  // The share of one of the owner's parts.
  Memo part(const std::string& name) const {
    return keeper_ == nullptr ? Memo() : Memo(*keeper_, owner_ + ' ' + name);
  }

 private:
  Keeper* keeper_ = nullptr;
  std::string owner_;
};

// Numbers as part of a key.
template <typename Numbers>
std::string key_of_numbers(const Numbers& numbers) {
  return std::to_string(numbers.size()) + ':' +
         std::string(reinterpret_cast<const char*>(numbers.data()),
                     numbers.size() * sizeof(*numbers.data()));
}

}  // namespace dtn

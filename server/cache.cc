#include "server/cache.h"

#include <absl/cleanup/cleanup.h>

#include "core/checkpoint.h"

namespace dtn::server {
namespace {

constexpr std::size_t kBookkeeping = 256;
constexpr std::chrono::milliseconds kPatience(100);

}  // namespace

std::shared_ptr<const void> Cache::find_or_make(const std::string& key,
                                                const std::function<Item()>& make) {
  std::unique_lock lock(mutex_);
  while (in_the_making_.contains(key)) {
    lock.unlock();
    checkpoint(Activity::kWaitingForAnother);
    lock.lock();
    made_.wait_for(lock, kPatience, [&] { return !in_the_making_.contains(key); });
  }
  if (auto found = touch(key)) return found;
  in_the_making_.insert(key);
  const std::uint64_t forgettings = forgettings_;
  lock.unlock();

  Item item;
  const absl::Cleanup finish = [&] {
    lock.lock();
    if (item.value && forgettings == forgettings_) insert(key, item);
    in_the_making_.erase(key);
    made_.notify_all();
  };
  item = make();
  return item.value;
}

std::shared_ptr<const void> Cache::touch(const std::string& key) {
  const auto found = index_.find(key);
  ++(found == index_.end() ? usage_.misses : usage_.hits);
  if (found == index_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->second.value;
}

void Cache::insert(const std::string& key, Item item) {
  if (const auto found = index_.find(key); found != index_.end()) evict(found->second);
  std::size_t total = key.size() + kBookkeeping;
  for (const auto& [address, bytes] : item.parts) total += bytes;
  if (total > usage_.budget) return;
  usage_.bytes += key.size() + kBookkeeping;
  for (const auto& [address, bytes] : item.parts)
    usage_.bytes += holders_[address]++ == 0 ? bytes : 0;
  entries_.emplace_front(key, std::move(item));
  index_.emplace(entries_.front().first, entries_.begin());
  for (; usage_.bytes > usage_.budget; ++usage_.evictions) evict(std::prev(entries_.end()));
}

void Cache::evict(Entries::iterator entry) {
  usage_.bytes -= entry->first.size() + kBookkeeping;
  for (const auto& [address, bytes] : entry->second.parts) {
    if (--holders_[address] > 0) continue;
    holders_.erase(address);
    usage_.bytes -= bytes;
  }
  index_.erase(entry->first);
  entries_.erase(entry);
}

void Cache::forget_prefix(std::string_view prefix) {
  const std::scoped_lock lock(mutex_);
  ++forgettings_;
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (entry->first.starts_with(prefix)) evict(entry);
  }
}

Cache::Usage Cache::usage() const {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

}  // namespace dtn::server

#include "server/store/cache.h"

#include <absl/cleanup/cleanup.h>

namespace dtn::server {
namespace {

constexpr std::size_t kBookkeeping = 256;

}  // namespace

std::shared_ptr<const void> Cache::find_or_make(const std::string& key,
                                                const std::function<Sized()>& make) {
  std::unique_lock lock(mutex_);
  made_.wait(lock, [&] { return !in_the_making_.contains(key); });
  if (const auto found = index_.find(key); found != index_.end()) {
    ++usage_.hits;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second.value;
  }
  ++usage_.misses;
  in_the_making_.insert(key);
  const std::uint64_t forgettings = forgettings_;
  lock.unlock();

  Sized sized;
  const absl::Cleanup finish = [&] {
    lock.lock();
    if (sized.value && forgettings == forgettings_) insert(key, sized);
    in_the_making_.erase(key);
    made_.notify_all();
  };
  sized = make();
  return sized.value;
}

void Cache::insert(const std::string& key, Sized sized) {
  sized.bytes += key.size() + kBookkeeping;
  if (sized.bytes > usage_.budget) return;
  usage_.bytes += sized.bytes;
  entries_.emplace_front(key, std::move(sized));
  index_.emplace(entries_.front().first, entries_.begin());
  for (; usage_.bytes > usage_.budget; ++usage_.evictions) evict(std::prev(entries_.end()));
}

void Cache::evict(Entries::iterator entry) {
  usage_.bytes -= entry->second.bytes;
  index_.erase(entry->first);
  entries_.erase(entry);
}

void Cache::forget(std::string_view prefix) {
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

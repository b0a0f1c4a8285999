#include "server/cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <thread>

#include "core/checkpoint.h"

namespace dtn::server {
namespace {

struct Item {
  std::size_t size = 0;
  std::vector<std::shared_ptr<const Item>> operators;
  std::size_t bytes() const { return size; }
};

struct OtherItem : Item {};

TEST(Cache, EvictsTheLeastRecentlyUsedButNotFromItsHolder) {
  Cache cache(25'000);
  std::string made;
  const auto get = [&](const std::string& name) {
    return cache.get(Key<Item>(name), [&] {
      made += name;
      return std::make_shared<Item>(Item{10'000});
    });
  };
  get("a");
  const auto held = get("b");
  for (const char* name : {"a", "c", "a", "b"}) get(name);
  EXPECT_EQ(made, "abcb");
  EXPECT_EQ(held->size, 10'000);
  EXPECT_LE(cache.usage().bytes, 25'000);
}

TEST(Cache, KeepsTypesAndPartsOfKeysApart) {
  Cache cache(1 << 20);
  const std::string a = "a";
  cache.put(Key<Item>(a, a + a), {});
  EXPECT_NE(cache.find(Key<Item>(a, a + a)), nullptr);
  EXPECT_EQ(cache.find(Key<Item>(a + a, a)), nullptr);
  EXPECT_EQ(cache.find(Key<OtherItem>(a, a + a)), nullptr);
}

TEST(Cache, CountsAnOperatorOnceForAsLongAsAnyValueHoldsIt) {
  Cache cache(1 << 20);
  const auto shared = std::make_shared<const Item>(Item{100'000});
  for (const int number : {1, 2}) cache.put(Key<Item>(number), {.operators = {shared}});
  EXPECT_EQ(cache.usage().bytes / 100'000, 1);
  cache.forget(Key<Item>(1));
  EXPECT_EQ(cache.usage().bytes / 100'000, 1);
  cache.forget(Key<Item>(2));
  EXPECT_EQ(cache.usage().bytes, 0);
}

TEST(Cache, MakesAValueOnceForManyCallers) {
  Cache cache(1 << 20);
  std::atomic<int> made = 0;
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      cache.get(Key<Item>(1), [&] {
        ++made;
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        return std::make_shared<Item>();
      });
    });
  }
  callers.clear();
  EXPECT_EQ(made, 1);
}

TEST(Cache, ACallerWhoHasGoneStopsWaiting) {
  Cache cache(1 << 20);
  std::latch started(1);
  std::latch released(1);
  const auto slowly = [&] {
    started.count_down();
    released.wait();
    return std::make_shared<Item>();
  };
  const std::jthread maker([&] { cache.get(Key<Item>(1), slowly); });
  started.wait();
  const Supervisor gone = [](Activity /*activity*/) { throw std::runtime_error("gone"); };
  const Supervision supervision(&gone);
  EXPECT_THROW(cache.get(Key<Item>(1), slowly), std::runtime_error);
  released.count_down();
}

}  // namespace
}  // namespace dtn::server

#include "server/store/store.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "server/api_error.h"
#include "server/store/cache.h"
#include "server/store/sqlite.h"
#include "tests/server/scratch_folder.h"

namespace dtn::server {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr JobTable::Duration kExpired = -1s;

// Two stores on one database, as two servers would have.
class StoreTest : public testing::Test {
 protected:
  StoreTest() {
    add_domain("a1", "");
    store.jobs.enqueue("b1", {.domain_id = "a1"});
  }

  std::unique_ptr<Database> open() const { return open_sqlite(folder.path()); }
  void add_domain(const std::string& id, const std::string& alias) {
    v1::Domain domain;
    domain.set_name("domains/" + id);
    store.domains.put(domain, alias);
  }
  v1::Job::State state() const { return other.jobs.get("b1").state(); }
  static Lease claim(Store& by, JobTable::Duration duration) {
    return by.jobs.claim(duration).value_or(Lease());
  }

  ScratchFolder folder;
  Store store{open()};
  Store other{open()};
};

TEST_F(StoreTest, ATakenAliasStoresNothing) {
  const std::string alias = "x'); DROP TABLE domains; --";
  add_domain("a1", alias);
  EXPECT_THAT([&] { add_domain("a2", alias); },
              ThrowsMessage<ApiError>(HasSubstr("another domain")));
  EXPECT_EQ(other.domains.list({}).size(), 1);
  EXPECT_EQ(other.domains.resolve("domains/" + alias), "a1");
}

TEST_F(StoreTest, AJobGoesToOneServerAtATime) {
  const Lease lease = claim(store, 1min);
  EXPECT_EQ(lease.job_id, "b1");
  other.jobs.enqueue("b1", {.domain_id = "a1"});
  EXPECT_FALSE(other.jobs.claim(1min));
  EXPECT_TRUE(store.jobs.succeed(lease, {}, "model"));
  EXPECT_EQ(state(), v1::Job::STATE_SUCCEEDED);
  EXPECT_EQ(other.operators.load("b1"), "model");
}

TEST_F(StoreTest, AnExpiredLeaseIsTakenOverAndThenChangesNothing) {
  const Lease old = claim(store, kExpired);
  const Lease fresh = claim(other, 1min);
  EXPECT_EQ(fresh.attempt, 2);
  EXPECT_FALSE(store.jobs.renew(old, 1min, {}));
  EXPECT_FALSE(store.jobs.fail(old, {}));
  EXPECT_FALSE(store.jobs.succeed(old, {}, "stale"));
  EXPECT_TRUE(other.jobs.succeed(fresh, {}, "fresh"));
  EXPECT_EQ(store.operators.load("b1"), "fresh");
}

TEST_F(StoreTest, ACancelledJobLeavesNoOperatorAndCanRunAgain) {
  const Lease lease = claim(store, 1min);
  other.jobs.cancel("b1");
  EXPECT_FALSE(store.jobs.succeed(lease, {}, "model"));
  EXPECT_FALSE(store.operators.find("b1"));
  EXPECT_EQ(state(), v1::Job::STATE_CANCELLED);
  store.jobs.enqueue("b1", {.domain_id = "a1"});
  EXPECT_EQ(state(), v1::Job::STATE_QUEUED);
}

TEST_F(StoreTest, DeletingADomainTakesItsJobsAndOperators) {
  store.jobs.succeed(claim(store, 1min), {}, "model");
  other.domains.erase("a1");
  EXPECT_TRUE(store.jobs.list({}).empty());
  EXPECT_FALSE(store.operators.load("b1"));
}

TEST_F(StoreTest, ADamagedOperatorIsQueuedAgain) {
  store.jobs.succeed(claim(store, 1min), {}, "model");
  store.database->write("UPDATE operators SET model = $1", {Bytes{"modem"}});
  EXPECT_FALSE(other.operators.load("b1"));
  EXPECT_EQ(state(), v1::Job::STATE_QUEUED);
}

TEST_F(StoreTest, ANewerFormatIsRefused) {
  store.database->write("INSERT INTO formats VALUES (99)", {});
  EXPECT_THAT([&] { const Store newer(open()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("format 99")));
}

struct Item {
  std::size_t size = 0;
  std::size_t bytes() const { return size; }
};

TEST(Cache, EvictsTheLeastRecentlyUsedButNotFromItsHolder) {
  Cache cache(25'000);
  std::string made;
  const auto get = [&](const std::string& key) {
    return cache.get(key, [&] {
      made += key;
      return std::make_shared<Item>(Item{10'000});
    });
  };
  get("a");
  const auto held = get("b");
  for (const char* key : {"a", "c", "a", "b"}) get(key);
  EXPECT_EQ(made, "abcb");
  EXPECT_EQ(held->size, 10'000);
  EXPECT_LE(cache.usage().bytes, 25'000);
}

TEST(Cache, MakesAValueOnceForManyCallers) {
  Cache cache(1 << 20);
  std::atomic<int> made = 0;
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      cache.get("key", [&] {
        ++made;
        std::this_thread::sleep_for(20ms);
        return std::make_shared<Item>();
      });
    });
  }
  callers.clear();
  EXPECT_EQ(made, 1);
}

}  // namespace
}  // namespace dtn::server

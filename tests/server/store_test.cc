#include "server/store/store.h"

#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <thread>

#include "server/api_error.h"
#include "server/limits.h"
#include "server/store/erasures.h"
#include "server/store/postgres.h"
#include "server/store/sqlite.h"
#include "tests/server/scratch_folder.h"

namespace dtn::server {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr JobTable::Duration kExpired = -1s;

// Two stores on one database, as two servers would have.
class StoreTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "postgres") {
      const char* server = std::getenv("DTN_TEST_POSTGRES");
      if (server == nullptr) GTEST_SKIP() << "run this under scripts/with-postgres";
      const std::string schema = fmt::format("test_{}", std::random_device()());
      open_postgres(server)->write("CREATE SCHEMA " + schema, {});
      url = fmt::format("{}&options=-csearch_path%3D{}", server, schema);
    }
    store = std::make_unique<Store>(open());
    other = std::make_unique<Store>(open());
    add_domain("a1", "");
    store->jobs.enqueue("b1", {.domain_id = "a1"});
  }

  std::unique_ptr<Database> open() const {
    return url.empty() ? open_sqlite(folder.path()) : open_postgres(url);
  }
  void add_domain(const std::string& id, const std::string& alias) {
    v1::Domain domain;
    domain.set_name("domains/" + id);
    store->domains.put(domain, alias);
  }
  v1::Job::State state() const { return other->jobs.get("b1").state(); }
  static Lease claim(Store& by, JobTable::Duration duration) {
    return by.jobs.claim(duration).value_or(Lease());
  }

  ScratchFolder folder;
  std::string url;
  std::unique_ptr<Store> store;
  std::unique_ptr<Store> other;
};

INSTANTIATE_TEST_SUITE_P(On, StoreTest, testing::Values("sqlite", "postgres"),
                         [](const auto& run) { return run.param; });

TEST_P(StoreTest, ATakenAliasStoresNothing) {
  const std::string alias = "x'); DROP TABLE domains; --";
  add_domain("a1", alias);
  EXPECT_THAT([&] { add_domain("a2", alias); },
              ThrowsMessage<ApiError>(HasSubstr("another domain")));
  EXPECT_EQ(other->domains.list({}).size(), 1);
  EXPECT_EQ(other->domains.resolve("domains/" + alias), "a1");
}

TEST_P(StoreTest, AJobGoesToOneServerAtATime) {
  const Lease lease = claim(*store, 1min);
  EXPECT_EQ(lease.job_id, "b1");
  other->jobs.enqueue("b1", {.domain_id = "a1"});
  EXPECT_FALSE(other->jobs.claim(1min));
  EXPECT_TRUE(store->jobs.succeed(lease, {}, "model"));
  EXPECT_EQ(state(), v1::Job::STATE_SUCCEEDED);
  EXPECT_EQ(other->operators.load("b1"), "model");
}

TEST_P(StoreTest, AnExpiredLeaseIsTakenOverAndThenChangesNothing) {
  const Lease old = claim(*store, kExpired);
  const Lease fresh = claim(*other, 1min);
  EXPECT_EQ(fresh.attempt, 2);
  EXPECT_FALSE(store->jobs.renew(old, 1min, {}));
  EXPECT_FALSE(store->jobs.fail(old, {}));
  EXPECT_FALSE(store->jobs.succeed(old, {}, "stale"));
  EXPECT_TRUE(other->jobs.succeed(fresh, {}, "fresh"));
  EXPECT_EQ(store->operators.load("b1"), "fresh");
}

TEST_P(StoreTest, ACancelledJobLeavesNoOperatorAndCanRunAgain) {
  const Lease lease = claim(*store, 1min);
  other->jobs.cancel("b1");
  EXPECT_FALSE(store->jobs.succeed(lease, {}, "model"));
  EXPECT_FALSE(store->operators.find("b1"));
  EXPECT_EQ(state(), v1::Job::STATE_CANCELLED);
  store->jobs.enqueue("b1", {.domain_id = "a1"});
  EXPECT_EQ(state(), v1::Job::STATE_QUEUED);
}

TEST_P(StoreTest, DeletingADomainTakesItsJobsAndOperators) {
  store->jobs.succeed(claim(*store, 1min), {}, "model");
  other->domains.erase("a1");
  EXPECT_TRUE(store->jobs.list({}).empty());
  EXPECT_FALSE(store->operators.load("b1"));
}

TEST_P(StoreTest, ADamagedOperatorIsQueuedAgain) {
  store->jobs.succeed(claim(*store, 1min), {}, "model");
  store->database->write("UPDATE operators SET model = $1", {Bytes{"modem"}});
  EXPECT_FALSE(other->operators.load("b1"));
  EXPECT_EQ(state(), v1::Job::STATE_QUEUED);
}

TEST_P(StoreTest, ANewerFormatIsRefused) {
  store->database->write("INSERT INTO formats VALUES (99)", {});
  EXPECT_THAT([&] { const Store newer(open()); },
              ThrowsMessage<std::runtime_error>(HasSubstr("format 99")));
}

TEST_P(StoreTest, RacingServersRunEachJobOnce) {
  constexpr int kJobs = 30;
  for (int i = 1; i < kJobs; ++i) store->jobs.enqueue(std::to_string(i), {.domain_id = "a1"});
  std::atomic<int> claimed = 0;
  std::vector<std::jthread> workers;
  for (Store* by : {store.get(), store.get(), other.get(), other.get()}) {
    workers.emplace_back([by, &claimed] {
      for (; const auto lease = by->jobs.claim(1min); ++claimed)
        by->jobs.succeed(*lease, {}, lease->job_id);
    });
  }
  workers.clear();
  EXPECT_EQ(claimed, kJobs);
  EXPECT_EQ(other->jobs.count("succeeded"), kJobs);
}

TEST_P(StoreTest, AModelKeepsEveryByte) {
  std::string model(3 << 20, 0);
  std::ranges::generate(model, [random = std::minstd_rand()]() mutable { return random(); });
  store->jobs.succeed(claim(*store, 1min), {}, model);
  EXPECT_TRUE(other->operators.load("b1") == model);
}

TEST_P(StoreTest, AFullQueueRefusesOnlyNewJobs) {
  store->database->write(
      "WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < $1) "
      "INSERT INTO jobs (id, domain, state, created, updated, options) "
      "SELECT 'c' || i, 'a1', 'queued', 0, 0, '' FROM n",
      {kMaxQueuedJobs});
  EXPECT_THAT([&] { other->jobs.enqueue("b2", {.domain_id = "a1"}); },
              ThrowsMessage<ApiError>(HasSubstr("queue")));
  other->jobs.enqueue("b1", {.domain_id = "a1"});
  EXPECT_EQ(store->jobs.count("queued"), kMaxQueuedJobs);
}

TEST_P(StoreTest, OtherServersHearOfEachDeletionOnce) {
  Erasures erasures(*other->database);
  store->jobs.succeed(claim(*store, 1min), {}, "model");
  store->operators.erase("b1");
  store->domains.erase("a2");
  EXPECT_THAT(erasures.news(), testing::ElementsAre(Erasure{"a1", "b1"}, Erasure{"a2", ""}));
  EXPECT_TRUE(erasures.news().empty());
}

class ProvisionalTest : public StoreTest {
 protected:
  static constexpr std::int64_t kSize = 1000;
  // Room for two operators, and none of the usual patience.
  static constexpr ProvisionalTable::Policy kTight{.budget = 5 * kSize / 2, .grace = 0s};

  Lease start(const std::string& id) {
    store->provisional.propose(id, "a1", false);
    store->jobs.enqueue(id, {.domain_id = "a1"});
    return store->jobs.claim(1min, {.id = id}).value_or(Lease());
  }
  void train(const std::string& id, std::int64_t size = kSize) {
    store->jobs.succeed(start(id), {}, std::string(size, 'm'));
  }
  void use(const std::string& id) {
    std::this_thread::sleep_for(3ms);
    store->provisional.record({{id, {.time = ProvisionalTable::Clock::now()}}});
  }
  std::string jobs() const {
    std::string ids;
    for (const v1::Job& job : other->jobs.list({})) ids += job.name().substr(4);
    return ids;
  }
};

INSTANTIATE_TEST_SUITE_P(On, ProvisionalTest, testing::Values("sqlite", "postgres"),
                         [](const auto& run) { return run.param; });

TEST_P(ProvisionalTest, TheLeastRecentlyUsedGoFirstWithTheirJobs) {
  Erasures erasures(*store->database);
  for (const char* id : {"c1", "c2", "c3"}) train(id);
  train("c4", 3 * kSize);
  for (const char* id : {"c2", "c1", "c3", "c4"}) use(id);
  EXPECT_EQ(other->provisional.evict({.budget = 0}), 0);
  EXPECT_EQ(other->provisional.evict(kTight), 2);
  EXPECT_EQ(jobs(), "/b1/c1/c3");
  EXPECT_NEAR(store->provisional.bytes(), 2 * kSize, 200);
  EXPECT_THAT(erasures.news(),
              testing::UnorderedElementsAre(Erasure{"a1", "c2"}, Erasure{"a1", "c4"}));
}

TEST_P(ProvisionalTest, AnOperatorWaitsForItsQueryButNotForGood) {
  const auto before = ProvisionalTable::Clock::now() - 1s;
  train("c1");
  store->provisional.record({{"c1", {.time = before}}});  // Late news from another server.
  EXPECT_EQ(other->provisional.evict({.budget = 0, .grace = 0s}), 0);
  EXPECT_EQ(other->provisional.evict({.budget = 0, .grace = 0s, .hold = 0s}), 1);
}

TEST_P(ProvisionalTest, WhatCameToNothingGoesWhateverTheBudget) {
  store->provisional.propose("c1", "a1", true);
  store->jobs.fail(start("c2"), {});
  start("c3");
  other->provisional.evict(kTight);
  EXPECT_TRUE(store->provisional.is_left_to_client("c1"));
  EXPECT_EQ(jobs(), "/b1/c2/c3");
  other->provisional.evict({.hold = 0s});
  EXPECT_FALSE(store->provisional.is_left_to_client("c1"));
  EXPECT_EQ(jobs(), "/b1/c3");
}

TEST_P(ProvisionalTest, WhatIsPermanentStaysSo) {
  train("b1");
  train("c1");
  other->provisional.make_permanent("c1");
  store->provisional.propose("c1", "a1", true);
  train("c2");
  store->operators.erase("c2");
  EXPECT_EQ(store->provisional.bytes(), 0);
  other->provisional.evict({.budget = 0, .grace = 0s, .hold = 0s});
  EXPECT_EQ(jobs(), "/b1/c1");
}

}  // namespace
}  // namespace dtn::server

#include "server/scheduler.h"
#include "core/checkpoint.h"

#include <gmock/gmock.h>

#include <list>
#include <optional>
#include <thread>

namespace dtn::server {
namespace {

using namespace std::chrono_literals;
using Turn = Scheduler::Turn;

struct WouldWait : std::exception {};

// Whether a turn that has yet to start may run now. The scheduler asks one that waits if it is
// still wanted.
class Work {
 public:
  Work(Scheduler& scheduler, int lane)
      : turn_(scheduler, {.lane = lane, .require_wanted = [this] {
                            if (impatient_) throw WouldWait();
                          }}) {}

  bool starts() {
    try {
      pass(Activity::kComputing);
    } catch (const WouldWait&) {
      return false;
    }
    impatient_ = false;
    return true;
  }
  void pass(Activity activity) const { (*turn_.supervisor())(activity); }

 private:
  bool impatient_ = true;
  Turn turn_;
};

TEST(Scheduler, WorkWaitsOnlyForOthersOfItsOwnSize) {
  Scheduler scheduler({.width = 1, .first_lane = 1h});
  EXPECT_TRUE(Work(scheduler, 3).starts());
  Work large(scheduler, 3);
  Work small(scheduler, 0);
  EXPECT_TRUE(large.starts());
  EXPECT_TRUE(small.starts());
  EXPECT_TRUE(Work(scheduler, 4).starts());
  EXPECT_FALSE(Work(scheduler, 3).starts());
  EXPECT_FALSE(Work(scheduler, 0).starts());
}

TEST(Scheduler, ALineIsServedFromBothEnds) {
  Scheduler scheduler({.width = 1, .first_lane = 1h});
  std::array<std::optional<Work>, 5> works;
  for (std::optional<Work>& work : works) work.emplace(scheduler, 0);
  for (const int next : {0, 4, 1, 3, 2}) {
    std::optional<Work>& work = works.at(next);
    ASSERT_TRUE(work && work->starts()) << next;
    work.reset();
  }
}

TEST(Scheduler, WorkThatWaitsForAnotherLeavesItsPlace) {
  Scheduler scheduler({.width = 1, .first_lane = 1h});
  Work waiting(scheduler, 2);
  ASSERT_TRUE(waiting.starts());
  ASSERT_FALSE(Work(scheduler, 2).starts());
  waiting.pass(Activity::kWaitingForAnother);
  EXPECT_TRUE(Work(scheduler, 2).starts());
}

TEST(Scheduler, WorkThatPassesNoCheckpointStillLeavesItsLane) {
  Scheduler scheduler({.width = 1, .first_lane = 1ms});
  const Work stuck(scheduler, 0);
  std::this_thread::sleep_for(2ms);
  EXPECT_TRUE(Work(scheduler, 0).starts());
}

TEST(Scheduler, TimeOffTheCoresDoesNotMoveWorkOn) {
  Scheduler scheduler({.width = 1, .first_lane = 50ms, .most_resident_bytes = 0});
  Work small(scheduler, 0);
  ASSERT_TRUE(small.starts());
  std::this_thread::sleep_for(60ms);
  const Work large(scheduler, 1);
  EXPECT_NO_THROW(small.pass(Activity::kComputing));
}

TEST(Scheduler, OnlySoMuchRunsAtOnce) {
  Scheduler scheduler({.width = 1, .first_lane = 1us});
  std::list<Work> stuck;
  while (stuck.emplace_back(scheduler, 0).starts() && stuck.size() < 100)
    std::this_thread::sleep_for(1ms);
  EXPECT_EQ(stuck.size() - 1, 2 + Scheduler::kLanes);
}

// With so short a first lane, all work is soon in the last.
TEST(Scheduler, WorkThatMayNotWaitIsDeferred) {
  Scheduler scheduler({.width = 1, .first_lane = 1ns, .most_resident_bytes = 0});
  const Work large(scheduler, Scheduler::kLanes - 1);
  const Turn next(scheduler, {.require_wanted = [] {}});
  std::this_thread::sleep_for(2ms);
  const Supervision supervision(next.supervisor());
  EXPECT_THAT([] { checkpoint(); },
              testing::Throws<Deferred>(testing::Field(&Deferred::lane, Scheduler::kLanes - 1)));
}

TEST(Scheduler, OnlySoManyPauseInALine) {
  Scheduler scheduler({.width = 1, .first_lane = 1ns, .most_paused = 1});
  const Work running(scheduler, Scheduler::kLanes - 1);
  const Work unbegun(scheduler, Scheduler::kLanes - 1);
  Work first(scheduler, 0);
  std::this_thread::sleep_for(2ms);
  EXPECT_FALSE(first.starts());
  Work second(scheduler, 0);
  std::this_thread::sleep_for(2ms);
  EXPECT_THROW(second.starts(), Deferred);
}

TEST(Scheduler, WorkFromElsewhereGetsOnePlaceInALine) {
  Scheduler scheduler({.width = 1, .first_lane = 1ns});
  constexpr int kLast = Scheduler::kLanes - 1;
  EXPECT_TRUE(scheduler.welcomes(kLast));
  const Work running(scheduler, kLast);
  EXPECT_FALSE(scheduler.welcomes(kLast));
  Work grown(scheduler, 0);
  std::this_thread::sleep_for(2ms);
  ASSERT_FALSE(grown.starts());
  EXPECT_TRUE(scheduler.welcomes(kLast));
  const Work from_elsewhere(scheduler, kLast);
  EXPECT_FALSE(scheduler.welcomes(kLast));
}

}  // namespace
}  // namespace dtn::server

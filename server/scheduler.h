// Shares the cores so that small work never waits behind large work, without knowing beforehand
// which is which: a multilevel feedback queue. Safe to share between threads.
//
// Work is in a lane by how long it has computed, and each lane lasts until four times the end of
// the one before. Every lane can run one piece of work at any time, so work waits only for others
// of about its own size, and the largest still ends. Work that outgrows its lane gets in line for
// the next at a checkpoint. A line is served from its two ends in turn, so that neither a newcomer
// behind a burst nor the oldest waits for all the others.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "core/checkpoint.h"

namespace dtn::server {

// Unwinds work that must wait, and may not hold its memory meanwhile. It starts again in this lane.
struct Deferred : std::exception {
  explicit Deferred(int next) : lane(next) {}
  int lane;
};

class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr int kLanes = 10;

  struct Options {
    // How much may run in a lane and those before it, beyond the one that each is sure of.
    int width = 1;
    Clock::duration first_lane;
    // Paused work holds memory. Work is deferred instead if the process holds more, or if this
    // many are paused in its line.
    std::size_t most_resident_bytes = std::numeric_limits<std::size_t>::max();
    int most_paused = std::numeric_limits<int>::max();
    // Hears that work has left a lane.
    std::function<void()> on_room = [] {};
  };

  // One piece of work's place. It gets in line at once, and waits at its checkpoints.
  class Turn {
   public:
    struct Terms {
      int lane = 0;
      bool can_restart = true;
      // Called now and then, running or waiting. It throws to stop the work.
      std::function<void()> require_wanted;
    };

    Turn(Scheduler& scheduler, Terms terms);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    // For the work's Supervision.
    const Supervisor* supervisor() const { return &supervisor_; }
    int first_lane() const { return terms_.lane; }
    // Once the work has ended.
    double seconds_waited() const { return std::chrono::duration<double>(waited_).count(); }

   private:
    friend class Scheduler;
    enum class State : std::uint8_t { kAside, kInLine, kRunning };

    // Whether it has begun, and could give up what it has done.
    bool is_deferrable() const { return terms_.can_restart && lane_ > terms_.lane; }
    void supervise(Activity activity);
    void count_processor_time();
    void wait_in_line(std::unique_lock<std::mutex>& lock);

    Scheduler& scheduler_;
    const Terms terms_;
    const Supervisor supervisor_ = [this](Activity activity) { supervise(activity); };
    // Further checkpoints within this tick of the clock return at once.
    std::atomic<std::int64_t> looked_at_ = 0;
    std::mutex one_thread_;          // The work's other threads wait here.
    std::thread::id owner_;          // The first to pass a checkpoint.
    Clock::duration used_before_{};  // The owner's processor time then.
    Clock::duration waited_{};

    // These need the scheduler's mutex.
    State state_ = State::kAside;
    int lane_;
    Clock::duration ran_;  // Before `since_`.
    Clock::time_point since_;
    std::condition_variable admitted_;
  };

  explicit Scheduler(Options options) : options_(std::move(options)) {}

  // Whether work from elsewhere should get in this lane's line now: because it would run at once,
  // or because it would otherwise never pass those that wait here.
  bool welcomes(int lane);

 private:
  struct Line {
    std::deque<Turn*> turns;
    bool newest_next = true;
  };

  Clock::duration start_of(int lane) const;
  int lane_of(const Turn& turn, Clock::time_point now) const;
  // These need the mutex.
  bool has_room(int lane, Clock::time_point now) const;
  bool has_too_many_paused(int lane) const;
  void get_in_line(Turn& turn);
  void step_aside(Turn& turn);
  void admit();

  const Options options_;
  std::mutex mutex_;
  std::vector<Turn*> running_;
  std::array<Line, kLanes> lines_;
};

}  // namespace dtn::server

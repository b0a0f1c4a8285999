#include "server/scheduler.h"

#include <algorithm>
#include <ctime>

#include "core/numerics/parallel.h"
#include "server/cgroup.h"

namespace dtn::server {
namespace {

constexpr std::chrono::milliseconds kLongestSleep(100);

std::chrono::nanoseconds time_by(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

// Changes every few milliseconds, and is several times cheaper to read than the exact clock.
std::int64_t tick() { return time_by(CLOCK_MONOTONIC_COARSE).count(); }

}  // namespace

Scheduler::Turn::Turn(Scheduler& scheduler, Terms terms)
    : scheduler_(scheduler),
      terms_(std::move(terms)),
      lane_(terms_.lane),
      ran_(scheduler.start_of(lane_)) {
  const std::scoped_lock lock(scheduler_.mutex_);
  scheduler_.get_in_line(*this);
  scheduler_.admit();
}

Scheduler::Turn::~Turn() {
  const std::scoped_lock lock(scheduler_.mutex_);
  scheduler_.step_aside(*this);
  scheduler_.admit();
}

void Scheduler::Turn::supervise(Activity activity) {
  const bool computing = activity == Activity::kComputing;
  if (computing && tick() == looked_at_.load(std::memory_order_relaxed)) return;
  const std::scoped_lock alone(one_thread_);
  looked_at_ = 0;
  if (owner_ != std::thread::id()) terms_.require_wanted();

  std::unique_lock lock(scheduler_.mutex_);
  count_processor_time();
  if (!computing || scheduler_.lane_of(*this, Clock::now()) > lane_) scheduler_.step_aside(*this);
  if (computing && state_ == State::kAside) scheduler_.get_in_line(*this);
  scheduler_.admit();
  if (!computing) return;
  if (state_ == State::kInLine) wait_in_line(lock);
  looked_at_ = tick();
}

// Between checkpoints work ages by the clock, in case it is stuck. That would count against it
// the time that it was kept from a core, so its own thread puts that right.
void Scheduler::Turn::count_processor_time() {
  const Clock::duration used = time_by(CLOCK_THREAD_CPUTIME_ID);
  if (owner_ == std::thread::id()) {
    owner_ = std::this_thread::get_id();
    used_before_ = used;
  } else if (owner_ == std::this_thread::get_id()) {
    ran_ = scheduler_.start_of(terms_.lane) + used - used_before_;
    since_ = Clock::now();
  }
}

// It also looks for room itself, since running work leaves a lane by the clock alone.
void Scheduler::Turn::wait_in_line(std::unique_lock<std::mutex>& lock) {
  if (is_deferrable() && scheduler_.has_too_many_paused(lane_)) throw Deferred(lane_);
  const IdleScope idle;
  const Clock::time_point start = Clock::now();
  for (Clock::duration sleep = scheduler_.start_of(lane_ + 1); state_ == State::kInLine;) {
    lock.unlock();
    if (is_deferrable() && resident_bytes() > scheduler_.options_.most_resident_bytes)
      throw Deferred(lane_);
    lock.lock();
    sleep = std::min<Clock::duration>(sleep, kLongestSleep);
    if (admitted_.wait_for(lock, sleep, [this] { return state_ == State::kRunning; })) break;
    sleep *= 2;
    lock.unlock();
    terms_.require_wanted();
    lock.lock();
    scheduler_.admit();
  }
  waited_ += Clock::now() - start;
}

bool Scheduler::welcomes(int lane) {
  const std::scoped_lock lock(mutex_);
  const std::deque<Turn*>& line = lines_.at(lane).turns;
  if (line.empty()) return has_room(lane, Clock::now());
  return std::ranges::none_of(line, [&](const Turn* turn) { return turn->terms_.lane == lane; });
}

Scheduler::Clock::duration Scheduler::start_of(int lane) const {
  return lane == 0 ? Clock::duration() : options_.first_lane * (std::int64_t{1} << 2 * (lane - 1));
}

int Scheduler::lane_of(const Turn& turn, Clock::time_point now) const {
  const Clock::duration ran =
      turn.ran_ + (turn.state_ == Turn::State::kRunning ? now - turn.since_ : Clock::duration());
  int lane = turn.lane_;
  while (lane + 1 < kLanes && ran >= start_of(lane + 1)) ++lane;
  return lane;
}

// The limit on the total bounds working memory, and OpenBLAS has buffers for only so many threads.
bool Scheduler::has_room(int lane, Clock::time_point now) const {
  int within = 0;
  int up_to = 0;
  for (const Turn* turn : running_) {
    const int its = lane_of(*turn, now);
    within += its == lane ? 1 : 0;
    up_to += its <= lane ? 1 : 0;
  }
  const auto beyond = std::ssize(running_) - 2 * std::ptrdiff_t{options_.width};
  return within == 0 ? beyond < kLanes : up_to < options_.width && beyond < 0;
}

bool Scheduler::has_too_many_paused(int lane) const {
  return std::ranges::count_if(lines_.at(lane).turns, &Turn::is_deferrable) > options_.most_paused;
}

void Scheduler::get_in_line(Turn& turn) {
  turn.lane_ = lane_of(turn, Clock::now());
  turn.state_ = Turn::State::kInLine;
  lines_.at(turn.lane_).turns.push_back(&turn);
}

void Scheduler::step_aside(Turn& turn) {
  if (turn.state_ == Turn::State::kInLine) std::erase(lines_.at(turn.lane_).turns, &turn);
  if (turn.state_ == Turn::State::kRunning) {
    turn.ran_ += Clock::now() - turn.since_;
    std::erase(running_, &turn);
    options_.on_room();
  }
  turn.state_ = Turn::State::kAside;
}

void Scheduler::admit() {
  const Clock::time_point now = Clock::now();
  for (int lane = 0; lane < kLanes; ++lane) {
    auto& [line, newest_next] = lines_.at(lane);
    while (!line.empty() && has_room(lane, now)) {
      const auto next = newest_next ? std::prev(line.end()) : line.begin();
      Turn& turn = **next;
      newest_next = line.size() == 1 || !newest_next;
      line.erase(next);
      turn.state_ = Turn::State::kRunning;
      turn.since_ = now;
      running_.push_back(&turn);
      turn.admitted_.notify_one();
    }
  }
}

}  // namespace dtn::server

// While it lives, repeats a task from a thread of its own.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <thread>

namespace dtn::server {

// Logs a failure that repeats only once, so that a store which is down or full floods no log.
class FailureLog {
 public:
  // `purpose` follows "cannot".
  explicit FailureLog(std::string purpose) : purpose_(std::move(purpose)) {}

  void attempt(const std::function<void()>& task);

 private:
  std::string purpose_;
  std::string last_;
};

class Ticker {
 public:
  Ticker(std::chrono::milliseconds interval, std::string purpose, std::function<void()> task);

 private:
  std::jthread thread_;
};

}  // namespace dtn::server

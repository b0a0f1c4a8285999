// The measurements that need C++. Each gives named figures, with times in seconds, and
// experiments/bench.py makes the table.
#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/stopwatch.h"

namespace dtn::bench {

using Figures = std::map<std::string, double>;
using Work = std::function<void()>;

struct Servers {
  std::string dtn;
  std::string echo;
};

// Prints its address, and serves until standard input closes.
void serve_echo();
// Sends the request in each file, and prints its time.
void replay(const std::string& address, const std::string& method,
            std::span<const std::string> files);

Figures batches_in_core();
// These expect the domain "ell" and the setups "chest" and "disk".
Figures apply_dtn(const Servers& servers);
Figures beside_training(const Servers& servers);
Figures forward(const Servers& servers);
Figures sensitivity(const Servers& servers);
Figures imaging(const Servers& servers);

inline double quantile(std::vector<double> times, double share) {
  std::ranges::sort(times);
  return times[static_cast<std::size_t>(share * static_cast<double>(times.size()))];
}

inline void add_times(const Work& work, int count, std::vector<double>& times) {
  for (int i = 0; i < count; ++i) {
    const Stopwatch stopwatch;
    work();
    times.push_back(stopwatch.seconds());
  }
}

// The median time of each. They take turns, so that a change in the machine's pace hits all alike.
inline Figures race(const std::map<std::string, Work>& entrants, int rounds, int each) {
  std::map<std::string, std::vector<double>> times;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& [name, work] : entrants) add_times(work, each, times[name]);
  }
  Figures medians;
  for (const auto& [name, all] : times) medians[name] = quantile(all, 0.5);
  return medians;
}

}  // namespace dtn::bench

// The promise on accuracy, and the one loop that keeps it for every query: solve, compare the
// estimate with the tolerance, and then accept, refine or fail.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace dtn {

// Without an explicit tolerance, anything up to this is an answer, and anything worse an error.
inline constexpr double kWorstAcceptable = 1e-4;

// Both are relative errors.
struct Tolerance {
  double aim = 0;    // Refinement goes on until this is met, or nothing finer would help.
  double limit = 0;  // An answer that is then worse than this is an error.
  bool demanded = false;

  // One that the user gives is both the aim and the limit.
  static Tolerance of(std::optional<double> given, double default_aim) {
    return {.aim = given.value_or(default_aim),
            .limit = given.value_or(kWorstAcceptable),
            .demanded = given.has_value()};
  }
};

struct RefinementSteps {
  // Makes an answer, and returns its estimated error on the scale of the tolerance.
  std::function<double()> solve;
  // Makes the next answer finer than the last, which had this error. False if nothing would help.
  std::function<bool(double)> refine;
  // Where the last answer is worst, and what the user can do about it.
  std::function<std::string()> advice;
};

// When this returns, the last answer made is the one to give. Otherwise it throws.
void refine_to(const Tolerance& tolerance, const RefinementSteps& steps);

}  // namespace dtn

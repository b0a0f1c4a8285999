#include "core/data/branches.h"

#include <algorithm>

#include "core/data/enclosure.h"

namespace dtn {
namespace {

constexpr double kMostStairs = 16;

// Without the steps that `result` does not need.
Program pruned(const Program& program, int result) {
  std::vector<bool> needed(result + 1);
  needed[result] = true;
  for (int i = result; i > 0; --i) {
    for (const int operand : program[i].operands) needed[operand] = needed[operand] || needed[i];
  }
  Program kept;
  std::vector<int> moved(result + 1);
  for (int i = 0; i <= result; ++i) {
    if (!needed[i]) continue;
    moved[i] = static_cast<int>(kept.size());
    for (int& operand : kept.emplace_back(program[i]).operands) operand = moved[operand];
  }
  return kept;
}

// Adds steps to a program. Each call returns the step that holds its value.
class Rewriter {
 public:
  explicit Rewriter(Program start = {}) : program_(std::move(start)) {}

  int constant(double value) { return add({.constant = value}); }

  // What a constant decides is worked out, so that the switches which it masks disappear.
  int emit(const Instruction& step) {
    if (step.op <= Op::kZ) return add(step);
    const auto [a, b, c] = step.operands;
    if (step.op == Op::kSelect && fixed(a)) return value(a) != 0 ? b : c;
    if ((step.op == Op::kMultiply || step.op == Op::kDivide) && zero(a)) return a;
    if (step.op == Op::kMultiply && zero(b)) return b;
    if (step.op == Op::kAdd && (zero(a) || zero(b))) return zero(a) ? b : a;
    if (step.op != Op::kSelect && fixed(a) && (step.op < Op::kAdd || fixed(b)))
      return constant(calculate(step.op, value(a), value(b)));
    return add(step);
  }

  int emit_frozen(const Instruction& step, const Switch& at, bool positive) {
    const auto [a, b, c] = step.operands;
    // clang-format off
    switch (step.op) {
      case Op::kAbs:   return positive ? a : emit({Op::kNegate, {a}});
      case Op::kSign:  return constant(positive ? 1 : -1);
      case Op::kFloor: return positive ? stairs(a, at, at.threshold) : constant(at.threshold - 1);
      case Op::kCeil:  return positive ? stairs(a, at, at.threshold + 1) : constant(at.threshold);
      case Op::kMin:   return positive ? b : a;
      case Op::kMax:   return positive ? a : b;
      case Op::kAtan2: return emit({Op::kAdd, {constant(positive ? kPi : -kPi),
                                               emit({Op::kAtan, {emit({Op::kDivide, {a, b}})}})}});
      default:         return constant(positive ? 0 : 1);
    }
    // clang-format on
  }

  Program finish(int result) const { return pruned(program_, result); }

 private:
  // Rises from `lowest` by one at each further threshold.
  int stairs(int level, const Switch& at, double lowest) {
    int sum = constant(lowest);
    for (int k = 1; k <= at.further; ++k) {
      const int threshold = constant(at.threshold + k);
      const int gap = emit({Op::kSubtract, {threshold, level}});
      sum = emit({Op::kAdd, {sum, emit({Op::kLess, {threshold, level, gap}})}});
    }
    return sum;
  }

  bool fixed(int step) const { return program_[step].op == Op::kConstant; }
  double value(int step) const { return program_[step].constant; }
  bool zero(int step) const { return fixed(step) && value(step) == 0; }
  int add(const Instruction& step) {
    program_.push_back(step);
    return static_cast<int>(program_.size()) - 1;
  }

  Program program_;
};

// `emit` is given each step's index, and the step with its operands in their new places.
Program rewritten(const Program& program, const auto& emit) {
  Rewriter rewriter;
  std::vector<int> moved(program.size());
  for (int i = 0; i < std::ssize(program); ++i) {
    Instruction step = program[i];
    for (int& operand : step.operands) operand = moved[operand];
    moved[i] = emit(rewriter, i, step);
  }
  return rewriter.finish(moved.back());
}

struct Trigger {
  int level = 0;
  double threshold = 0;
  int further = 0;
};

std::optional<Trigger> trigger_of(const Instruction& step, std::span<const Interval> ranges) {
  const auto [a, b, c] = step.operands;
  // clang-format off
  switch (step.op) {
    case Op::kAbs: case Op::kSign:
      return Trigger{a};
    case Op::kMin: case Op::kMax: case Op::kLess: case Op::kLessOrEqual:
      return Trigger{c};
    case Op::kFloor: case Op::kCeil: {
      const double whole = std::floor(ranges[a].low) + 1;
      const double further = std::floor(ranges[a].high) - whole;
      if (!(further < kMostStairs)) return std::nullopt;
      return Trigger{a, whole, static_cast<int>(further)};
    }
    case Op::kAtan2:
      return ranges[b].high < 0 ? std::optional(Trigger{a}) : std::nullopt;
    default:
      return std::nullopt;
  }
  // clang-format on
}

}  // namespace

Program confined(const Program& program, const Bounds& box) {
  const std::vector<Interval> ranges = step_ranges(program, box);
  return rewritten(program, [&](Rewriter& rewriter, int i, const Instruction& step) {
    const auto [low, high, defined] = ranges[i];
    return defined && low == high ? rewriter.constant(low) : rewriter.emit(step);
  });
}

std::optional<Switch> first_switch(const Program& program, const Bounds& box) {
  const std::vector<Interval> ranges = step_ranges(program, box);
  for (int i = 0; i < std::ssize(program); ++i) {
    const std::optional<Trigger> trigger = trigger_of(program[i], ranges);
    if (!trigger) continue;
    const auto [level, threshold, further] = *trigger;
    if (threshold <= ranges[level].low || threshold >= ranges[level].high) continue;
    Rewriter rewriter(program);
    const int gap = rewriter.emit({Op::kSubtract, {level, rewriter.constant(threshold)}});
    return Switch{
        .step = i, .level = rewriter.finish(gap), .threshold = threshold, .further = further};
  }
  return std::nullopt;
}

Program freeze(const Program& program, const Switch& at, bool positive) {
  return rewritten(program, [&](Rewriter& rewriter, int i, const Instruction& step) {
    return i == at.step ? rewriter.emit_frozen(step, at, positive) : rewriter.emit(step);
  });
}

}  // namespace dtn

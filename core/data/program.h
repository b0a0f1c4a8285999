// An expression as a straight line of instructions, each of which refers to earlier ones.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/geometry/position.h"
#include "core/numerics/matrix.h"

namespace dtn {

// clang-format off
enum class Op : std::uint8_t {
  kConstant, kX, kY, kZ,
  // With one operand.
  kNegate, kSquare, kAbs, kSign, kFloor, kCeil, kSqrt, kExp, kLog, kLog2, kLog10, kErf,
  kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh,
  // With two.
  kAdd, kSubtract, kMultiply, kDivide, kPower, kHypot, kAtan2,
  // With two, and their difference as a third, since that can be bounded more tightly than they can.
  kMin, kMax, kLess, kLessOrEqual, kEqual, kUnequal,
  // The second operand where the first is not zero, and the third elsewhere.
  kSelect,
};
// clang-format on

struct Instruction {
  Op op = Op::kConstant;
  std::array<int, 3> operands{};  // Those that it has no use for are 0.
  double constant = 0;
};

// The last instruction gives the result.
using Program = std::vector<Instruction>;

// For an operation with operands.
double calculate(Op op, double a, double b = 0, double c = 0);

// Gives `values` a row for each point and a column for each instruction.
void execute(const Program& program, std::span<const Position> points, Matrix& values);

}  // namespace dtn

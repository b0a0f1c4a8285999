#include "core/data/program.h"

namespace dtn {
namespace {

// Each operation has a loop of its own, so that it is chosen once for a whole column.
void calculate(Op op, const double* a, const double* b, const double* c, std::span<double> result) {
  const auto each = [&](auto formula) {
    for (std::size_t i = 0; i < result.size(); ++i) result[i] = formula(i);
  };
  // clang-format off
  switch (op) {
    case Op::kConstant: case Op::kX: case Op::kY: case Op::kZ: break;
    case Op::kNegate:   each([&](auto i) { return -a[i]; }); break;
    case Op::kSquare:   each([&](auto i) { return a[i] * a[i]; }); break;
    case Op::kAbs:      each([&](auto i) { return std::abs(a[i]); }); break;
    case Op::kSign:     each([&](auto i) { return a[i] > 0 ? 1 : a[i] < 0 ? -1 : a[i]; }); break;
    case Op::kFloor:    each([&](auto i) { return std::floor(a[i]); }); break;
    case Op::kCeil:     each([&](auto i) { return std::ceil(a[i]); }); break;
    case Op::kSqrt:     each([&](auto i) { return std::sqrt(a[i]); }); break;
    case Op::kExp:      each([&](auto i) { return std::exp(a[i]); }); break;
    case Op::kLog:      each([&](auto i) { return std::log(a[i]); }); break;
    case Op::kLog2:     each([&](auto i) { return std::log2(a[i]); }); break;
    case Op::kLog10:    each([&](auto i) { return std::log10(a[i]); }); break;
    case Op::kErf:      each([&](auto i) { return std::erf(a[i]); }); break;
    case Op::kSin:      each([&](auto i) { return std::sin(a[i]); }); break;
    case Op::kCos:      each([&](auto i) { return std::cos(a[i]); }); break;
    case Op::kTan:      each([&](auto i) { return std::tan(a[i]); }); break;
    case Op::kAsin:     each([&](auto i) { return std::asin(a[i]); }); break;
    case Op::kAcos:     each([&](auto i) { return std::acos(a[i]); }); break;
    case Op::kAtan:     each([&](auto i) { return std::atan(a[i]); }); break;
    case Op::kSinh:     each([&](auto i) { return std::sinh(a[i]); }); break;
    case Op::kCosh:     each([&](auto i) { return std::cosh(a[i]); }); break;
    case Op::kTanh:     each([&](auto i) { return std::tanh(a[i]); }); break;
    case Op::kAsinh:    each([&](auto i) { return std::asinh(a[i]); }); break;
    case Op::kAcosh:    each([&](auto i) { return std::acosh(a[i]); }); break;
    case Op::kAtanh:    each([&](auto i) { return std::atanh(a[i]); }); break;
    case Op::kAdd:      each([&](auto i) { return a[i] + b[i]; }); break;
    case Op::kSubtract: each([&](auto i) { return a[i] - b[i]; }); break;
    case Op::kMultiply: each([&](auto i) { return a[i] * b[i]; }); break;
    case Op::kDivide:   each([&](auto i) { return a[i] / b[i]; }); break;
    case Op::kPower:    each([&](auto i) { return std::pow(a[i], b[i]); }); break;
    case Op::kHypot:    each([&](auto i) { return std::hypot(a[i], b[i]); }); break;
    case Op::kAtan2:    each([&](auto i) { return std::atan2(a[i], b[i]); }); break;
    case Op::kMin:      each([&](auto i) { return std::min(a[i], b[i]); }); break;
    case Op::kMax:      each([&](auto i) { return std::max(a[i], b[i]); }); break;
    case Op::kLess:     each([&](auto i) { return a[i] < b[i] ? 1 : 0; }); break;
    case Op::kLessOrEqual: each([&](auto i) { return a[i] <= b[i] ? 1 : 0; }); break;
    case Op::kEqual:    each([&](auto i) { return a[i] == b[i] ? 1 : 0; }); break;
    case Op::kUnequal:  each([&](auto i) { return a[i] != b[i] ? 1 : 0; }); break;
    case Op::kSelect:   each([&](auto i) { return a[i] != 0 ? b[i] : c[i]; }); break;
  }
  // clang-format on
}

}  // namespace

double calculate(Op op, double a, double b, double c) {
  double result = kNaN;
  calculate(op, &a, &b, &c, {&result, 1});
  return result;
}

void execute(const Program& program, std::span<const Position> points, Matrix& values) {
  values.resize(std::ssize(points), std::ssize(program));
  for (Index j = 0; const auto& [op, operands, constant] : program) {
    auto result = values.col(j++);
    if (op == Op::kConstant) {
      result.setConstant(constant);
    } else if (op <= Op::kZ) {
      const int axis = static_cast<int>(op) - static_cast<int>(Op::kX);
      for (Index i = 0; const Position& point : points) result[i++] = point[axis];
    } else {
      const auto [a, b, c] = operands;
      calculate(op, &values(0, a), &values(0, b), &values(0, c), {result.data(), points.size()});
    }
  }
}

}  // namespace dtn
